; Loops for tests/vectoriser.py, which checks the comments above each.

declare void @opaque()

; aarch64,arm,hvx says: vectorised: \d+ lanes, then \d+ with overlap
; aarch64 has: extractelement <4 x i32> %\d+, i64 3
; sve says: then vscale x 4 under a mask
; sve selects: \blastb\b
define i32 @last_value(ptr noalias %a, ptr noalias %b, ptr noalias %last, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %y = mul i32 %x, 3
  store i32 %y, ptr %to
  store i32 %y, ptr %last
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

; all says: overlap checks: 1
define void @may_overlap(ptr %a, ptr %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; aarch64,sve,arm says: vectorised: 4 lanes$
define void @four_apart(ptr %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %ahead = getelementptr i32, ptr %from, i32 4
  store i32 %x, ptr %ahead
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: declined: .* one iteration apart
define void @one_apart(ptr %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %ahead = getelementptr i32, ptr %from, i32 1
  store i32 %x, ptr %ahead
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: declined: every iteration depends on the last
define void @counts_in_memory(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %old = load i32, ptr %a
  %sum = add i32 %old, %x
  store i32 %sum, ptr %a
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: declined: this address follows no fixed stride
define void @histogram(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %bin = getelementptr i32, ptr %a, i32 %x
  %old = load i32, ptr %bin
  %new = add i32 %old, 1
  store i32 %new, ptr %bin
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: vectorised
; aarch64,sve,arm selects: ld3
define void @third_field(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %pixel = getelementptr [3 x i32], ptr %b, i32 %i, i32 2
  %x = load i32, ptr %pixel
  store i32 %x, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all has: mul <[^>]* x i8>
define void @narrowed(ptr %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i8, ptr %b, i32 %i
  %x = load i8, ptr %from
  %wide = zext i8 %x to i32
  %y = mul nsw i32 %wide, 7
  %low = trunc i32 %y to i8
  store i8 %low, ptr %from
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; sve has: llvm.masked.store
; aarch64,arm says: declined: \d+ iterations would cost
define void @conditional(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %is_odd = trunc i32 %x to i1
  br i1 %is_odd, label %then, label %join
then:
  store i32 %x, ptr %to
  br label %join
join:
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; sve selects: \bfadda\b
; sve has: call float @llvm.vector.reduce.fadd
define float @ordered_sum(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %real = bitcast i32 %x to float
  %new = fadd float %sum, %real
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret float %new
}

; aarch64 has: call reassoc float @llvm.vector.reduce.fadd
; arm says: declined: .* flush subnormal
; hvx says: declined
define float @free_sum(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %real = bitcast i32 %x to float
  %new = fadd reassoc float %sum, %real
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret float %new
}

; all says: declined: without 'reassoc'
define float @ordered_product(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %real = bitcast i32 %x to float
  %new = fmul float %sum, %real
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret float %new
}

; all says: vectorised
; sve has: llvm.vector.splice
define void @difference(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %x, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %y = sub i32 %x, %old
  store i32 %y, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: declined: this value is not an induction
define void @running_sum(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  %new = add i32 %old, %x
  store i32 %new, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: declined: the number of iterations is not known
define void @searches(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %x, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: declined: 'call' has no vector form
define void @calls(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  call void @opaque()
  store i32 %x, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: declined: the access is volatile
define void @is_volatile(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  store volatile i32 %x, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: declined: the function is optimised for size
define void @is_small(ptr noalias %a, ptr noalias %b, i32 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; all says: declined: the loop's hints forbid it
define void @forbidden(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

; all says: vectorised: 16 lanes, then 8 
define void @hinted(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !1
done:
  ret void
}

; sve says: vectorised: vscale x 2 lanes under a mask
; aarch64 says: vectorised: 2 lanes
define void @hinted_scalable(ptr noalias %a, ptr noalias %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %a, i32 %i
  %from = getelementptr i32, ptr %b, i32 %i
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.vectorize.enable", i1 false}}
!1 = distinct !{!1, !{!"llvm.loop.vectorize.width", i32 8}, !{!"llvm.loop.interleave.count", i32 2}}
!2 = distinct !{!2, !3, !{!"llvm.loop.vectorize.scalable.enable", i1 true}}
!3 = !{!"llvm.loop.vectorize.width", i32 2}
