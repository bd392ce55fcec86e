; Guards hardware-loop trip counts: start at or past the bound, uneven step, wrap through zero, a callee with its own loop, a pointer chase,
; and a bound that is the start, in a loop that leaves another way.

@text = global [5 x i8] c"abcd\00"
@n2 = global ptr null
@n1 = global ptr @n2
@n0 = global ptr @n1

define i32 @up_by_four(i32 %from, i32 %to) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %i1, %loop ]
  %h = phi i32 [ 1, %entry ], [ %h1, %loop ]
  %m = mul i32 %h, 31
  %h1 = add i32 %m, %i
  %i1 = add nsw i32 %i, 4
  %go = icmp slt i32 %i1, %to
  br i1 %go, label %loop, label %done
done:
  ret i32 %h1
}

define i32 @through_zero(i32 %from, i32 %to) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %i1, %loop ]
  %h = phi i32 [ 1, %entry ], [ %h1, %loop ]
  %m = mul i32 %h, 31
  %h1 = add i32 %m, %i
  %i1 = add i32 %i, 1
  %go = icmp ne i32 %i1, %to
  br i1 %go, label %loop, label %done
done:
  ret i32 %h1
}

define i32 @calls_a_loop(i32 %n) noinline {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %k1, %loop ]
  %h = phi i32 [ 0, %entry ], [ %h1, %loop ]
  %x = call i32 @up_by_four(i32 %k, i32 20)
  %m = mul i32 %h, 31
  %h1 = add i32 %m, %x
  %k1 = add nsw i32 %k, 1
  %go = icmp slt i32 %k1, %n
  br i1 %go, label %loop, label %done
done:
  ret i32 %h1
}

define i32 @chain_length(ptr %head) noinline {
entry:
  br label %loop
loop:
  %p = phi ptr [ %head, %entry ], [ %link, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %link = load ptr, ptr %p
  %n1 = add i32 %n, 1
  %go = icmp ne ptr %link, null
  br i1 %go, label %loop, label %done
done:
  ret i32 %n1
}

define i32 @bounded_length(ptr %text, i32 %bound) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
  %p = getelementptr i8, ptr %text, i32 %i
  %c = load i8, ptr %p
  %end = icmp eq i8 %c, 0
  br i1 %end, label %done, label %latch
latch:
  %i1 = add nuw nsw i32 %i, 1
  %go = icmp ne i32 %i1, %bound
  br i1 %go, label %loop, label %done
done:
  %length = phi i32 [ %i, %loop ], [ %bound, %latch ]
  ret i32 %length
}

; Returns 0, or the number of the last check that failed.
define i32 @main() {
  %r1 = call i32 @up_by_four(i32 0, i32 10)
  %c1 = icmp eq i32 %r1, 29923
  %e1 = select i1 %c1, i32 0, i32 1
  %r2 = call i32 @up_by_four(i32 0, i32 8)
  %c2 = icmp eq i32 %r2, 965
  %e2 = select i1 %c2, i32 %e1, i32 2
  %r3 = call i32 @up_by_four(i32 50, i32 10)
  %c3 = icmp eq i32 %r3, 81
  %e3 = select i1 %c3, i32 %e2, i32 3
  %r4 = call i32 @up_by_four(i32 7, i32 7)
  %c4 = icmp eq i32 %r4, 38
  %e4 = select i1 %c4, i32 %e3, i32 4
  %r5 = call i32 @up_by_four(i32 -9, i32 3)
  %c5 = icmp eq i32 %r5, 20986
  %e5 = select i1 %c5, i32 %e4, i32 5
  %r6 = call i32 @through_zero(i32 -3, i32 2)
  %c6 = icmp eq i32 %r6, 25798046
  %e6 = select i1 %c6, i32 %e5, i32 6
  %r7 = call i32 @calls_a_loop(i32 3)
  %c7 = icmp eq i32 %r7, -1478182744
  %e7 = select i1 %c7, i32 %e6, i32 7
  %r8 = call i32 @chain_length(ptr @n0)
  %c8 = icmp eq i32 %r8, 3
  %e8 = select i1 %c8, i32 %e7, i32 8
  %r9 = call i32 @bounded_length(ptr @text, i32 0)
  %c9 = icmp eq i32 %r9, 4
  %e9 = select i1 %c9, i32 %e8, i32 9
  ret i32 %e9
}
