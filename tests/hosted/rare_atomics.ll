; The atomic operations that C cannot write, and accesses that are too wide or ill-aligned for
; any instruction.

@bytes = global [64 x i8] zeroinitializer, align 32

define i32 @main() {
  store atomic i8 6, ptr @bytes unordered, align 1
  %up = atomicrmw uinc_wrap ptr @bytes, i8 7 monotonic
  %wrapped = atomicrmw uinc_wrap ptr @bytes, i8 7 acquire
  %down = atomicrmw udec_wrap ptr @bytes, i8 9 release
  %lower = atomicrmw udec_wrap ptr @bytes, i8 9 seq_cst
  %kept = atomicrmw usub_cond ptr @bytes, i8 9 monotonic
  %taken = atomicrmw usub_cond ptr @bytes, i8 3 monotonic
  %cut = atomicrmw usub_sat ptr @bytes, i8 200 monotonic
  %last = load atomic i8, ptr @bytes seq_cst, align 1
  call void @expect8(i8 %up, i8 6)
  call void @expect8(i8 %wrapped, i8 7)
  call void @expect8(i8 %down, i8 0)
  call void @expect8(i8 %lower, i8 9)
  call void @expect8(i8 %kept, i8 8)
  call void @expect8(i8 %taken, i8 8)
  call void @expect8(i8 %cut, i8 5)
  call void @expect8(i8 %last, i8 0)

  store atomic float 1.0, ptr @bytes release, align 4
  %one = atomicrmw fmax ptr @bytes, float 4.0 seq_cst
  %four = atomicrmw fmin ptr @bytes, float 3.0 seq_cst
  %three = atomicrmw xchg ptr @bytes, float %four seq_cst
  %three8 = fptoui float %three to i8
  call void @expect8(i8 %three8, i8 3)

  %odd = getelementptr i8, ptr @bytes, i32 13
  store atomic i32 300, ptr %odd seq_cst, align 1
  %added = atomicrmw add ptr %odd, i32 5 seq_cst, align 1
  %swapped = atomicrmw xchg ptr %odd, i32 77 acquire, align 1
  %difference = sub i32 %swapped, %added
  %difference8 = trunc i32 %difference to i8
  call void @expect8(i8 %difference8, i8 5)
  %pair = cmpxchg ptr %odd, i32 77, i32 78 monotonic seq_cst, align 1
  %done = extractvalue {i32, i1} %pair, 1
  %done8 = zext i1 %done to i8
  call void @expect8(i8 %done8, i8 1)

  %far = getelementptr i8, ptr @bytes, i32 32
  %zero = atomicrmw sub ptr %far, i256 2 seq_cst, align 32
  %huge = load atomic i256, ptr %far acquire, align 32
  %top = lshr i256 %huge, 248
  %top8 = trunc i256 %top to i8
  call void @expect8(i8 %top8, i8 255)
  ret i32 0
}

define void @expect8(i8 %found, i8 %wanted) {
  %same = icmp eq i8 %found, %wanted
  br i1 %same, label %right, label %wrong
right:
  ret void
wrong:
  call void @abort()
  unreachable
}

declare void @abort()
