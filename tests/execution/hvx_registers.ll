; targets: hexagon
; Guards what HVX does with memory and calls: predicates and vectors outlive a call, a pair is
; aligned among the arguments, and an unaligned or masked store leaves its neighbours alone.

@source = global [512 x i8] zeroinitializer, align 128
@target = global [512 x i8] zeroinitializer, align 128

define void @fill(ptr %p, i32 %step) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %product = mul i32 %i, %step
  %byte = trunc i32 %product to i8
  %at = getelementptr i8, ptr %p, i32 %i
  store volatile i8 %byte, ptr %at
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 512
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define <32 x i32> @third(<32 x i32> %a, <64 x i32> %pair, <32 x i32> %c) noinline {
  ret <32 x i32> %c
}

; Copies the negative bytes, with the mask and the bytes live across a call.
define void @copy_negative(ptr %to, ptr %from) noinline {
  %far = alloca [4096 x i8], align 1
  call void @fill(ptr %far, i32 1)
  %v = load <128 x i8>, ptr %from, align 1
  %negative = icmp slt <128 x i8> %v, zeroinitializer
  %words = bitcast <128 x i8> %v to <32 x i32>
  %same = call <32 x i32> @third(<32 x i32> zeroinitializer, <64 x i32> zeroinitializer, <32 x i32> %words)
  %bytes = bitcast <32 x i32> %same to <128 x i8>
  %kept = and <128 x i8> %bytes, %v
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %kept, ptr %to, i32 1, <128 x i1> %negative)
  ret void
}

; Whether the 128 bytes from `offset` on, and no others, took the source's negative ones.
define i1 @is_copied(i32 %offset) noinline {
entry:
  call void @fill(ptr @target, i32 0)
  %to = getelementptr i8, ptr @target, i32 %offset
  %from = getelementptr i8, ptr @source, i32 %offset
  call void @copy_negative(ptr %to, ptr %from)
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %more]
  %old_at = getelementptr i8, ptr @source, i32 %i
  %new_at = getelementptr i8, ptr @target, i32 %i
  %old = load volatile i8, ptr %old_at
  %new = load volatile i8, ptr %new_at
  %lane = sub i32 %i, %offset
  %inside = icmp ult i32 %lane, 128
  %negative = icmp slt i8 %old, 0
  %copied = and i1 %inside, %negative
  %expected = select i1 %copied, i8 %old, i8 0
  %right = icmp eq i8 %new, %expected
  br i1 %right, label %more, label %exit
more:
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 512
  br i1 %done, label %exit, label %loop
exit:
  ret i1 %right
}

declare void @llvm.masked.store.v128i8.p0(<128 x i8>, ptr, i32, <128 x i1>)

; Returns 0, or the first offset that failed.
define i32 @main() {
entry:
  call void @fill(ptr @source, i32 37)
  br label %loop
loop:
  %offset = phi i32 [100, %entry], [%next, %more]
  %right = call i1 @is_copied(i32 %offset)
  br i1 %right, label %more, label %exit
more:
  %next = add i32 %offset, 1
  %done = icmp eq i32 %next, 240
  br i1 %done, label %exit, label %loop
exit:
  %status = phi i32 [%offset, %loop], [0, %more]
  ret i32 %status
}
