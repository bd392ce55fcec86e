; Lane vscale * N - 1, however the index is spelt, and other lanes by a variable index.

define i32 @shifted(<vscale x 4 x i32> %v) noinline {
  %n = call i32 @llvm.vscale.i32()
  %all = shl i32 %n, 2
  %i = add i32 %all, -1
  %lane = extractelement <vscale x 4 x i32> %v, i32 %i
  ret i32 %lane
}

define i16 @multiplied(<vscale x 8 x i16> %v) noinline {
  %n = call i64 @llvm.vscale.i64()
  %all = mul i64 %n, 8
  %i = sub i64 %all, 1
  %lane = extractelement <vscale x 8 x i16> %v, i64 %i
  ret i16 %lane
}

define double @extended(<vscale x 2 x double> %v) noinline {
  %n = call i32 @llvm.vscale.i32()
  %all = add i32 %n, %n
  %last = add i32 %all, -1
  %i = zext i32 %last to i64
  %lane = extractelement <vscale x 2 x double> %v, i64 %i
  ret double %lane
}

define float @unpacked(<vscale x 2 x float> %v) noinline {
  %n = call i64 @llvm.vscale.i64()
  %all = shl i64 %n, 1
  %i = add i64 %all, -1
  %lane = extractelement <vscale x 2 x float> %v, i64 %i
  ret float %lane
}

define i64 @split(<vscale x 8 x i64> %v) noinline {
  %n = call i64 @llvm.vscale.i64()
  %all = shl i64 %n, 3
  %i = add i64 %all, -1
  %lane = extractelement <vscale x 8 x i64> %v, i64 %i
  ret i64 %lane
}

define i8 @next_to_last(<vscale x 16 x i8> %v) noinline {
  %n = call i64 @llvm.vscale.i64()
  %all = shl i64 %n, 4
  %i = add i64 %all, -2
  %lane = extractelement <vscale x 16 x i8> %v, i64 %i
  ret i8 %lane
}

define i32 @main() {
  %n = call i64 @llvm.vscale.i64()

  %shifted.steps = call <vscale x 4 x i64> @llvm.stepvector.nxv4i64()
  %shifted.lanes = trunc <vscale x 4 x i64> %shifted.steps to <vscale x 4 x i32>
  %shifted.lane = call i32 @shifted(<vscale x 4 x i32> %shifted.lanes)
  %shifted.found = zext i32 %shifted.lane to i64
  %shifted.count = mul i64 %n, 4
  %shifted.wanted = sub i64 %shifted.count, 1
  %shifted.differs = icmp ne i64 %shifted.found, %shifted.wanted
  %shifted.wrong = or i1 false, %shifted.differs

  %multiplied.steps = call <vscale x 8 x i64> @llvm.stepvector.nxv8i64()
  %multiplied.lanes = trunc <vscale x 8 x i64> %multiplied.steps to <vscale x 8 x i16>
  %multiplied.lane = call i16 @multiplied(<vscale x 8 x i16> %multiplied.lanes)
  %multiplied.found = zext i16 %multiplied.lane to i64
  %multiplied.count = mul i64 %n, 8
  %multiplied.wanted = sub i64 %multiplied.count, 1
  %multiplied.differs = icmp ne i64 %multiplied.found, %multiplied.wanted
  %multiplied.wrong = or i1 %shifted.wrong, %multiplied.differs

  %extended.steps = call <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
  %extended.lanes = uitofp <vscale x 2 x i64> %extended.steps to <vscale x 2 x double>
  %extended.lane = call double @extended(<vscale x 2 x double> %extended.lanes)
  %extended.found = fptoui double %extended.lane to i64
  %extended.count = mul i64 %n, 2
  %extended.wanted = sub i64 %extended.count, 1
  %extended.differs = icmp ne i64 %extended.found, %extended.wanted
  %extended.wrong = or i1 %multiplied.wrong, %extended.differs

  %unpacked.steps = call <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
  %unpacked.lanes = uitofp <vscale x 2 x i64> %unpacked.steps to <vscale x 2 x float>
  %unpacked.lane = call float @unpacked(<vscale x 2 x float> %unpacked.lanes)
  %unpacked.found = fptoui float %unpacked.lane to i64
  %unpacked.count = mul i64 %n, 2
  %unpacked.wanted = sub i64 %unpacked.count, 1
  %unpacked.differs = icmp ne i64 %unpacked.found, %unpacked.wanted
  %unpacked.wrong = or i1 %extended.wrong, %unpacked.differs

  %split.steps = call <vscale x 8 x i64> @llvm.stepvector.nxv8i64()
  %split.lanes = bitcast <vscale x 8 x i64> %split.steps to <vscale x 8 x i64>
  %split.lane = call i64 @split(<vscale x 8 x i64> %split.lanes)
  %split.found = bitcast i64 %split.lane to i64
  %split.count = mul i64 %n, 8
  %split.wanted = sub i64 %split.count, 1
  %split.differs = icmp ne i64 %split.found, %split.wanted
  %split.wrong = or i1 %unpacked.wrong, %split.differs

  %next_to_last.steps = call <vscale x 16 x i64> @llvm.stepvector.nxv16i64()
  %next_to_last.lanes = trunc <vscale x 16 x i64> %next_to_last.steps to <vscale x 16 x i8>
  %next_to_last.lane = call i8 @next_to_last(<vscale x 16 x i8> %next_to_last.lanes)
  %next_to_last.found = zext i8 %next_to_last.lane to i64
  %next_to_last.count = mul i64 %n, 16
  %next_to_last.wanted = sub i64 %next_to_last.count, 2
  %next_to_last.differs = icmp ne i64 %next_to_last.found, %next_to_last.wanted
  %next_to_last.wrong = or i1 %split.wrong, %next_to_last.differs

  %status = zext i1 %next_to_last.wrong to i32
  ret i32 %status
}
