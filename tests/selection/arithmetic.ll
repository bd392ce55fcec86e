; Operations that fold into one instruction, and constants that need more.

define i32 @shifted_operand(i32 %a, i32 %b) {
  %scaled = shl i32 %b, 3
  %sum = add i32 %a, %scaled
  ret i32 %sum
}

define i32 @multiply_add(i32 %a, i32 %b, i32 %c) {
  %product = mul i32 %a, %b
  %sum = add i32 %product, %c
  ret i32 %sum
}

define i64 @widening_multiply(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul nsw i64 %x, %y
  ret i64 %product
}

define i64 @wide_add(i64 %a, i64 %b) {
  %sum = add i64 %a, %b
  ret i64 %sum
}

define i32 @divide_by_ten(i32 %a) {
  %quotient = udiv i32 %a, 10
  ret i32 %quotient
}

define i32 @and_not(i32 %a, i32 %b) {
  %complement = xor i32 %b, -1
  %kept = and i32 %a, %complement
  ret i32 %kept
}

define i32 @bit_field(i32 %a) {
  %low = lshr i32 %a, 5
  %field = and i32 %low, 127
  ret i32 %field
}

define i32 @sign_extend_in_place(i32 %a) {
  %high = shl i32 %a, 16
  %extended = ashr exact i32 %high, 16
  ret i32 %extended
}

define i32 @rotate(i32 %a) {
  %rotated = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 7)
  ret i32 %rotated
}

define i32 @leading_zeros(i32 %a) {
  %count = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  ret i32 %count
}

define i32 @large_constant(i32 %a) {
  %mixed = xor i32 %a, 305419896
  ret i32 %mixed
}

define i32 @halve_signed(i32 %a) {
  %half = sdiv i32 %a, 2
  ret i32 %half
}

define i64 @accumulate_loaded_words(ptr %p, ptr %q, i64 %sum) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %wide_a = zext i32 %a to i64
  %wide_b = zext i32 %b to i64
  %product = mul i64 %wide_a, %wide_b
  %total = add i64 %sum, %product
  ret i64 %total
}
