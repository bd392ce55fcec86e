; A vector whose last half is undefined keeps its first half when it is spilled.

@narrow = global <2 x i32> <i32 5, i32 7>
@wide = global <4 x i32> zeroinitializer
@crowd = global <128 x i32> zeroinitializer

define i32 @main() {
  %half = load volatile <2 x i32>, ptr @narrow
  %whole = shufflevector <2 x i32> %half, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %others = load volatile <128 x i32>, ptr @crowd
  store volatile <128 x i32> %others, ptr @crowd
  store volatile <4 x i32> %whole, ptr @wide
  %second = load volatile i32, ptr getelementptr (i32, ptr @wide, i32 1)
  %status = sub i32 %second, 7
  ret i32 %status
}
