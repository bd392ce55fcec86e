; So many masks live across a call that the slots of some are out of an offset's reach.
@bytes = global <1024 x i8> splat (i8 3), align 128

define void @touch() noinline {
  store i8 7, ptr @bytes
  ret void
}

define i32 @main() {
  %old = load <1024 x i8>, ptr @bytes, align 128
  %mask = icmp eq <1024 x i8> %old, splat (i8 3)
  call void @touch()
  %new = load <1024 x i8>, ptr @bytes, align 128
  %chosen = select <1024 x i1> %mask, <1024 x i8> %new, <1024 x i8> %old
  %sum = call i8 @llvm.vector.reduce.add(<1024 x i8> %chosen)
  %wrong = icmp ne i8 %sum, 4
  %status = zext i1 %wrong to i32
  ret i32 %status
}
