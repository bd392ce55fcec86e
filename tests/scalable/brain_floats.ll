; Each of these would give an even bfloat, just below the right one, if it were rounded twice.

define i1 @all_are(<vscale x 8 x bfloat> %numbers, i16 %wanted) noinline {
  %bits = bitcast <vscale x 8 x bfloat> %numbers to <vscale x 8 x i16>
  %least = call i16 @llvm.vector.reduce.umin(<vscale x 8 x i16> %bits)
  %most = call i16 @llvm.vector.reduce.umax(<vscale x 8 x i16> %bits)
  %low = icmp eq i16 %least, %wanted
  %high = icmp eq i16 %most, %wanted
  %both = and i1 %low, %high
  ret i1 %both
}

define i1 @from_integers(<vscale x 8 x i64> %a) noinline {
  %unsigned = uitofp <vscale x 8 x i64> %a to <vscale x 8 x bfloat>
  %negative = sub <vscale x 8 x i64> zeroinitializer, %a
  %signed = sitofp <vscale x 8 x i64> %negative to <vscale x 8 x bfloat>
  %first = call i1 @all_are(<vscale x 8 x bfloat> %unsigned, i16 u0x5e81)
  %second = call i1 @all_are(<vscale x 8 x bfloat> %signed, i16 u0xde81)
  %both = and i1 %first, %second
  ret i1 %both
}

define i1 @from_doubles(<vscale x 8 x double> %a) noinline {
  %r = fptrunc <vscale x 8 x double> %a to <vscale x 8 x bfloat>
  %right = call i1 @all_are(<vscale x 8 x bfloat> %r, i16 u0x3f81)
  ret i1 %right
}

define i1 @fused(<vscale x 8 x bfloat> %a, <vscale x 8 x bfloat> %c) noinline {
  %r = call <vscale x 8 x bfloat> @llvm.fma(<vscale x 8 x bfloat> %a, <vscale x 8 x bfloat> %a, <vscale x 8 x bfloat> %c)
  %right = call i1 @all_are(<vscale x 8 x bfloat> %r, i16 u0x3f91)
  ret i1 %right
}

define i1 @fused_scalar(bfloat %a, bfloat %c) noinline {
  %r = call bfloat @llvm.fma(bfloat %a, bfloat %a, bfloat %c)
  %bits = bitcast bfloat %r to i16
  %right = icmp eq i16 %bits, u0x3f91
  ret i1 %right
}

define i32 @main() {
  %a = call i1 @from_integers(<vscale x 8 x i64> splat (i64 u0x4040000000000001))
  %b = call i1 @from_doubles(<vscale x 8 x double> splat (double 0x3FF0100000000001))
  %c = call i1 @fused(<vscale x 8 x bfloat> splat (bfloat 0xR3F88), <vscale x 8 x bfloat> splat (bfloat 0xR0D80))
  %d = call i1 @fused_scalar(bfloat 0xR3F88, bfloat 0xR0D80)
  %after_a = select i1 %a, i32 0, i32 1
  %after_b = select i1 %b, i32 %after_a, i32 2
  %after_c = select i1 %c, i32 %after_b, i32 3
  %status = select i1 %d, i32 %after_c, i32 4
  ret i32 %status
}
