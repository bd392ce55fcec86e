; Strength reduction. Where the counter is as wide as an address, it ends at zero and no multiply
; stays in the loop.

define i32 @row_i32(ptr %p, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %address = getelementptr inbounds i32, ptr %p, i32 %i
  %value = load i32, ptr %address
  %total = add i32 %sum, %value
  %next = add nuw nsw i32 %i, 1
  %is_last = icmp eq i32 %next, %count
  br i1 %is_last, label %done, label %loop
done:
  ret i32 %total
}

define i32 @column_i32(ptr %p, i32 %count, i32 %stride) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %index = mul nsw i32 %i, %stride
  %address = getelementptr inbounds i32, ptr %p, i32 %index
  %value = load i32, ptr %address
  %total = add i32 %sum, %value
  %next = add nuw nsw i32 %i, 1
  %is_last = icmp eq i32 %next, %count
  br i1 %is_last, label %done, label %loop
done:
  ret i32 %total
}

define i32 @column_i64(ptr %p, i64 %count, i64 %stride) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %index = mul nsw i64 %i, %stride
  %address = getelementptr inbounds i32, ptr %p, i64 %index
  %value = load i32, ptr %address
  %total = add i32 %sum, %value
  %next = add nuw nsw i64 %i, 1
  %is_last = icmp eq i64 %next, %count
  br i1 %is_last, label %done, label %loop
done:
  ret i32 %total
}
