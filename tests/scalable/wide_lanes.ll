; Arithmetic in lanes of 128 bits agrees with the same on scalars.

define <vscale x 2 x i64> @on_lanes(<vscale x 2 x i64> %x, <vscale x 2 x i64> %y) noinline {
  %a = sext <vscale x 2 x i64> %x to <vscale x 2 x i128>
  %b = sext <vscale x 2 x i64> %y to <vscale x 2 x i128>
  %u = zext <vscale x 2 x i64> %y to <vscale x 2 x i128>
  %signed = mul <vscale x 2 x i128> %a, %b
  %high = ashr <vscale x 2 x i128> %signed, splat (i128 67)
  %difference = sub <vscale x 2 x i128> %a, %u
  %distance = call <vscale x 2 x i128> @llvm.abs.nxv2i128(<vscale x 2 x i128> %difference, i1 false)
  %mixed = mul <vscale x 2 x i128> %distance, splat (i128 -3)
  %sum = add <vscale x 2 x i128> %high, %mixed
  %shifted = lshr <vscale x 2 x i128> %sum, splat (i128 9)
  %result = trunc <vscale x 2 x i128> %shifted to <vscale x 2 x i64>
  ret <vscale x 2 x i64> %result
}

define i64 @on_scalars(i64 %x, i64 %y) noinline {
  %a = sext i64 %x to i128
  %b = sext i64 %y to i128
  %u = zext i64 %y to i128
  %signed = mul i128 %a, %b
  %high = ashr i128 %signed, 67
  %difference = sub i128 %a, %u
  %distance = call i128 @llvm.abs.i128(i128 %difference, i1 false)
  %mixed = mul i128 %distance, -3
  %sum = add i128 %high, %mixed
  %shifted = lshr i128 %sum, 9
  %result = trunc i128 %shifted to i64
  ret i64 %result
}

define i32 @main() {
entry:
  br label %try
try:
  %count = phi i32 [ 0, %entry ], [ %next, %agreed ]
  %x = phi i64 [ -9223372036854775808, %entry ], [ %y, %agreed ]
  %scaled = mul i64 %x, 6364136223846793005
  %y = add i64 %scaled, 1442695040888963407
  %xs = insertelement <vscale x 2 x i64> zeroinitializer, i64 %x, i64 1
  %ys = insertelement <vscale x 2 x i64> zeroinitializer, i64 %y, i64 1
  %lanes = call <vscale x 2 x i64> @on_lanes(<vscale x 2 x i64> %xs, <vscale x 2 x i64> %ys)
  %found = extractelement <vscale x 2 x i64> %lanes, i64 1
  %wanted = call i64 @on_scalars(i64 %x, i64 %y)
  %is_right = icmp eq i64 %found, %wanted
  br i1 %is_right, label %agreed, label %failed
agreed:
  %next = add i32 %count, 1
  %is_done = icmp eq i32 %next, 100
  br i1 %is_done, label %passed, label %try
passed:
  ret i32 0
failed:
  ret i32 1
}
