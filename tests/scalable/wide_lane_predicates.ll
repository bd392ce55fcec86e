; A predicate of lanes wider than bytes, passed by reference because the registers have run out.

define i64 @sum_of_active(<vscale x 2 x i1> %p0, <vscale x 2 x i1> %p1, <vscale x 2 x i1> %p2, <vscale x 2 x i1> %p3, <vscale x 2 x i1> %active) noinline {
  %steps = call <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
  %numbers = add <vscale x 2 x i64> %steps, splat (i64 5)
  %chosen = select <vscale x 2 x i1> %active, <vscale x 2 x i64> %numbers, <vscale x 2 x i64> zeroinitializer
  %sum = call i64 @llvm.vector.reduce.add.nxv2i64(<vscale x 2 x i64> %chosen)
  ret i64 %sum
}

define i32 @main() {
  %steps = call <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
  %second = icmp eq <vscale x 2 x i64> %steps, splat (i64 1)
  %sum = call i64 @sum_of_active(<vscale x 2 x i1> zeroinitializer, <vscale x 2 x i1> zeroinitializer, <vscale x 2 x i1> zeroinitializer, <vscale x 2 x i1> zeroinitializer, <vscale x 2 x i1> %second)
  %wrong = icmp ne i64 %sum, 6
  %status = zext i1 %wrong to i32
  ret i32 %status
}
