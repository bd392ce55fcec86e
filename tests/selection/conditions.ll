; Comparisons, as values, in selects and in branches.

declare void @act()

define i32 @as_value(i32 %a, i32 %b) {
  %less = icmp ult i32 %a, %b
  %value = zext i1 %less to i32
  ret i32 %value
}

define i32 @choice(i32 %a, i32 %b, i32 %c) {
  %small = icmp slt i32 %a, 100
  %chosen = select i1 %small, i32 %b, i32 %c
  ret i32 %chosen
}

define i32 @maximum(i32 %a, i32 %b) {
  %greater = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  ret i32 %greater
}

define void @bit_and_zero(i32 %a, i32 %b) {
  %bit = and i32 %a, 8
  %is_set = icmp ne i32 %bit, 0
  %is_zero = icmp eq i32 %b, 0
  %both = select i1 %is_set, i1 %is_zero, i1 false
  br i1 %both, label %acting, label %done
acting:
  tail call void @act()
  br label %done
done:
  ret void
}
