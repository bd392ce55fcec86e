; A half-width vector lives across a call in a register of which only that half is preserved, and is
; then read as part of a whole one.
@words = global <2 x i32> <i32 258, i32 3>
@bytes = global <2 x i8> zeroinitializer

define void @clear() noinline {
  store <2 x i32> zeroinitializer, ptr @words
  ret void
}

define i32 @main() {
  %words = load <2 x i32>, ptr @words
  call void @clear()
  %bytes = trunc <2 x i32> %words to <2 x i8>
  store volatile <2 x i8> %bytes, ptr @bytes
  %both = load volatile i16, ptr @bytes
  %wrong = icmp ne i16 %both, 770
  %status = zext i1 %wrong to i32
  ret i32 %status
}
