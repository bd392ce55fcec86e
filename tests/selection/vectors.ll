; Vectors of 64 and 128 bits: the forms that fold an extension, a shift, a lane or a constant.

define <4 x i32> @multiply_add(<4 x i32> %a, <4 x i32> %b, <4 x i32> %sum) {
  %product = mul <4 x i32> %a, %b
  %result = add <4 x i32> %product, %sum
  ret <4 x i32> %result
}

define <4 x i32> @long_multiply_add(<4 x i32> %sum, <4 x i16> %a, <4 x i16> %b) {
  %long_a = sext <4 x i16> %a to <4 x i32>
  %long_b = sext <4 x i16> %b to <4 x i32>
  %product = mul <4 x i32> %long_a, %long_b
  %result = add <4 x i32> %sum, %product
  ret <4 x i32> %result
}

define <16 x i8> @scale_bytes(<16 x i8> %a) {
  %long = zext <16 x i8> %a to <16 x i16>
  %product = mul <16 x i16> %long, splat (i16 77)
  %high = lshr <16 x i16> %product, splat (i16 7)
  %result = trunc <16 x i16> %high to <16 x i8>
  ret <16 x i8> %result
}

define <8 x i8> @rounded_average(<8 x i8> %a, <8 x i8> %b) {
  %long_a = zext <8 x i8> %a to <8 x i16>
  %long_b = zext <8 x i8> %b to <8 x i16>
  %sum = add <8 x i16> %long_a, %long_b
  %rounded = add <8 x i16> %sum, splat (i16 1)
  %half = lshr <8 x i16> %rounded, splat (i16 1)
  %result = trunc <8 x i16> %half to <8 x i8>
  ret <8 x i8> %result
}

define <4 x i16> @clamp(<4 x i32> %a) {
  %below = call <4 x i32> @llvm.smin.v4i32(<4 x i32> %a, <4 x i32> splat (i32 32767))
  %within = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %below, <4 x i32> splat (i32 -32768))
  %result = trunc <4 x i32> %within to <4 x i16>
  ret <4 x i16> %result
}

define <4 x float> @multiply_by_lane(<4 x float> %a, <2 x float> %b) {
  %lane = shufflevector <2 x float> %b, <2 x float> poison, <4 x i32> splat (i32 1)
  %result = fmul <4 x float> %a, %lane
  ret <4 x float> %result
}

define <4 x i32> @choose(<4 x i32> %a, <4 x i32> %b) {
  %is_negative = icmp slt <4 x i32> %a, zeroinitializer
  %result = select <4 x i1> %is_negative, <4 x i32> %b, <4 x i32> splat (i32 4096)
  ret <4 x i32> %result
}

define <8 x i16> @transpose(<8 x i16> %a, <8 x i16> %b) {
  %result = shufflevector <8 x i16> %b, <8 x i16> %a,
      <8 x i32> <i32 8, i32 0, i32 poison, i32 2, i32 12, i32 4, i32 14, i32 6>
  ret <8 x i16> %result
}

define i32 @sum_of_lanes(<4 x i32> %a) {
  %result = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %a)
  ret i32 %result
}

define <8 x i16> @load_everywhere(ptr %p) {
  %element = load i16, ptr %p
  %first = insertelement <8 x i16> poison, i16 %element, i64 0
  %result = shufflevector <8 x i16> %first, <8 x i16> poison, <8 x i32> zeroinitializer
  ret <8 x i16> %result
}

define <4 x i32> @add_fields(ptr %p) {
  %both = load <8 x i32>, ptr %p, align 4
  %even = shufflevector <8 x i32> %both, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %both, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %result = add <4 x i32> %even, %odd
  ret <4 x i32> %result
}
