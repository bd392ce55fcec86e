; A mask lives across a call, in a frame so large that its slot is out of an offset's reach.
@bytes = global <128 x i8> splat (i8 3), align 128

define void @touch(ptr %before, ptr %after) noinline {
  store volatile i8 9, ptr %before
  store volatile i8 9, ptr %after
  store i8 7, ptr @bytes
  ret void
}

define i32 @main() {
  %before = alloca [5000 x i8], align 128
  %after = alloca [5000 x i8], align 128
  %old = load <128 x i8>, ptr @bytes
  %mask = icmp eq <128 x i8> %old, splat (i8 3)
  call void @touch(ptr %before, ptr %after)
  %new = load <128 x i8>, ptr @bytes
  %chosen = select <128 x i1> %mask, <128 x i8> %new, <128 x i8> %old
  store volatile <128 x i8> %chosen, ptr %before, align 128
  %first = load volatile i8, ptr %before
  %wrong = icmp ne i8 %first, 7
  %status = zext i1 %wrong to i32
  ret i32 %status
}
