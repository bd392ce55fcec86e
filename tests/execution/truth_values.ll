; A condition that is partly a comparison and partly a phi must pass through a register.

define i32 @choose(i1 %path, i32 %a, i32 %b) noinline {
entry:
  br i1 %path, label %other, label %join
other:
  %small = icmp ult i32 %b, 5
  br label %join
join:
  %carried = phi i1 [ false, %entry ], [ %small, %other ]
  %differs = icmp ne i32 %a, 3
  %large = icmp sgt i32 %b, 8
  %compared = or i1 %large, %differs
  %either = select i1 %compared, i1 true, i1 %carried
  %chosen = select i1 %either, i32 %a, i32 1
  ret i32 %chosen
}

define i32 @main() {
  %first = call i32 @choose(i1 false, i32 3, i32 0)
  %second = call i32 @choose(i1 true, i32 3, i32 0)
  %third = call i32 @choose(i1 true, i32 7, i32 9)
  %low = mul i32 %second, 10
  %high = mul i32 %third, 100
  %part = add i32 %first, %low
  %sum = add i32 %part, %high
  %wrong = icmp ne i32 %sum, 731
  %status = zext i1 %wrong to i32
  ret i32 %status
}
