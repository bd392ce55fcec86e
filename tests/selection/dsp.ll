; Fixed-point idioms, as clang delivers them.

define i32 @dual_accumulate(ptr align 4 %a, ptr align 4 %b, i32 %sum) {
  %a0 = load i16, ptr %a, align 4
  %b0 = load i16, ptr %b, align 4
  %pa1 = getelementptr i16, ptr %a, i32 1
  %pb1 = getelementptr i16, ptr %b, i32 1
  %a1 = load i16, ptr %pa1, align 2
  %b1 = load i16, ptr %pb1, align 2
  %x0 = sext i16 %a0 to i32
  %y0 = sext i16 %b0 to i32
  %x1 = sext i16 %a1 to i32
  %y1 = sext i16 %b1 to i32
  %p0 = mul nsw i32 %x0, %y1
  %p1 = mul nsw i32 %x1, %y0
  %s0 = add i32 %sum, %p0
  %s1 = add i32 %s0, %p1
  ret i32 %s1
}

define i32 @squares(ptr %a) {
  %a0 = load i16, ptr %a, align 4
  %pa1 = getelementptr i16, ptr %a, i32 1
  %a1 = load i16, ptr %pa1, align 2
  %x0 = sext i16 %a0 to i32
  %x1 = sext i16 %a1 to i32
  %p0 = mul nsw i32 %x0, %x0
  %p1 = mul nsw i32 %x1, %x1
  %s = add i32 %p0, %p1
  ret i32 %s
}

define i32 @top_by_bottom(i32 %a, i32 %b, i32 %sum) {
  %top = ashr i32 %a, 16
  %up = shl i32 %b, 16
  %bottom = ashr exact i32 %up, 16
  %p = mul nsw i32 %top, %bottom
  %s = add i32 %p, %sum
  ret i32 %s
}

define i32 @rounded_fraction(i32 %a, i32 %b) {
  %x = ashr i32 %a, 16
  %y = ashr i32 %b, 16
  %twice = shl nsw i32 %x, 1
  %p = mul i32 %twice, %y
  %r = add i32 %p, 32768
  ret i32 %r
}

define i32 @saturated_accumulate(i32 %a, i32 %b, i32 %sum) {
  %x = ashr i32 %a, 16
  %y = ashr i32 %b, 16
  %p = mul nsw i32 %x, %y
  %s = call i32 @llvm.sadd.sat.i32(i32 %sum, i32 %p)
  ret i32 %s
}

define i32 @word_by_half(i32 %a, i16 signext %b) {
  %x = sext i32 %a to i64
  %y = sext i16 %b to i64
  %p = mul nsw i64 %x, %y
  %high = lshr i64 %p, 16
  %r = trunc i64 %high to i32
  ret i32 %r
}

define i32 @clamp_to_half(i32 %a) {
  %low = call i32 @llvm.smax.i32(i32 %a, i32 -32768)
  %r = call i32 @llvm.smin.i32(i32 %low, i32 32767)
  ret i32 %r
}
