; targets: hexagon

define void @alignment_chooses_the_access(ptr %p, ptr %q) #0 {
  %v = load <32 x i32>, ptr %p, align 128
  store <32 x i32> %v, ptr %q, align 4
  ret void
}

define <128 x i16> @both_halves_share_one_product(<128 x i8> %a, <128 x i8> %b) #0 {
  %x = zext <128 x i8> %a to <128 x i16>
  %y = zext <128 x i8> %b to <128 x i16>
  %product = mul <128 x i16> %x, %y
  ret <128 x i16> %product
}

define <64 x i16> @high_halves_are_packed(<64 x i32> %a) #0 {
  %high = lshr <64 x i32> %a, splat (i32 16)
  %narrow = trunc <64 x i32> %high to <64 x i16>
  ret <64 x i16> %narrow
}

define <64 x i16> @opposite_test_exchanges_the_arms(<64 x i16> %a, <64 x i16> %b, <64 x i16> %c) #0 {
  %differs = icmp ne <64 x i16> %a, %b
  %chosen = select <64 x i1> %differs, <64 x i16> %b, <64 x i16> %c
  ret <64 x i16> %chosen
}

define i32 @sum_leaves_the_vector_once(<32 x i32> %a) #0 {
  %sum = call i32 @llvm.vector.reduce.add.v32i32(<32 x i32> %a)
  ret i32 %sum
}

define <4 x i16> @short_vector_stays_in_a_pair(<4 x i8> %a, <4 x i16> %b) #0 {
  %wide = zext <4 x i8> %a to <4 x i16>
  %sum = add <4 x i16> %wide, %b
  ret <4 x i16> %sum
}

define <32 x i32> @predicate_cast_is_free(<32 x i32> %a, <32 x i32> %b) #0 {
  %bytes = call <128 x i1> @llvm.hexagon.V6.vgtw.128B(<32 x i32> %a, <32 x i32> %b)
  %words = call <32 x i1> @llvm.hexagon.V6.pred.typecast.128B.any.ending(<128 x i1> %bytes)
  %chosen = select <32 x i1> %words, <32 x i32> %a, <32 x i32> %b
  ret <32 x i32> %chosen
}

define <32 x i32> @division_stays_in_vectors(<32 x i32> %a) #0 {
  %quotient = udiv <32 x i32> %a, splat (i32 10)
  ret <32 x i32> %quotient
}

declare <128 x i1> @llvm.hexagon.V6.vgtw.128B(<32 x i32>, <32 x i32>)
declare <32 x i1> @llvm.hexagon.V6.pred.typecast.128B.any.ending(<128 x i1>)
declare i32 @llvm.vector.reduce.add.v32i32(<32 x i32>)

attributes #0 = { "target-features"="+hvxv67,+hvx-length128b" }
