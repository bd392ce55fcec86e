target triple = "stored"

define i32 @accumulate(ptr %p, i32 %a) {
  %field = getelementptr i32, ptr %p, i32 2
  %sum = load i32, ptr %field
  %product = mul i32 %a, 5
  %result = add i32 %sum, %product
  ret i32 %result
}
