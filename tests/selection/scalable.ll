; targets: aarch64

define void @tail_folded(ptr %to, ptr %from, i64 %i, i64 %n) #0 {
  %active = call <vscale x 4 x i1> @llvm.get.active.lane.mask.nxv4i1.i64(i64 %i, i64 %n)
  %source = getelementptr i16, ptr %from, i64 %i
  %narrow = call <vscale x 4 x i16> @llvm.masked.load.nxv4i16.p0(ptr align 2 %source, <vscale x 4 x i1> %active, <vscale x 4 x i16> poison)
  %wide = sext <vscale x 4 x i16> %narrow to <vscale x 4 x i32>
  %scaled = mul <vscale x 4 x i32> %wide, splat (i32 100)
  %target = getelementptr i32, ptr %to, i64 %i
  call void @llvm.masked.store.nxv4i32.p0(<vscale x 4 x i32> %scaled, ptr align 4 %target, <vscale x 4 x i1> %active)
  ret void
}

define <vscale x 4 x float> @merging(<vscale x 4 x float> %a, <vscale x 4 x float> %b) #0 {
  %less = fcmp olt <vscale x 4 x float> %a, zeroinitializer
  %sum = fadd <vscale x 4 x float> %a, %b
  %merged = select <vscale x 4 x i1> %less, <vscale x 4 x float> %sum, <vscale x 4 x float> %a
  ret <vscale x 4 x float> %merged
}

define <vscale x 2 x double> @unpacked(ptr %p) #0 {
  %next = getelementptr <vscale x 2 x float>, ptr %p, i64 3
  %singles = load <vscale x 2 x float>, ptr %next, align 4
  %doubles = fpext <vscale x 2 x float> %singles to <vscale x 2 x double>
  ret <vscale x 2 x double> %doubles
}

define i64 @gathered(ptr %table, <vscale x 2 x i64> %indices, <vscale x 2 x i1> %active) #0 {
  %addresses = getelementptr i64, ptr %table, <vscale x 2 x i64> %indices
  %lanes = call <vscale x 2 x i64> @llvm.masked.gather.nxv2i64.nxv2p0(<vscale x 2 x ptr> align 8 %addresses, <vscale x 2 x i1> %active, <vscale x 2 x i64> zeroinitializer)
  %sum = call i64 @llvm.vector.reduce.add.nxv2i64(<vscale x 2 x i64> %lanes)
  ret i64 %sum
}

define <vscale x 8 x i16> @two_fields(ptr %p) #0 {
  %both = load <vscale x 16 x i16>, ptr %p, align 2
  %fields = call { <vscale x 8 x i16>, <vscale x 8 x i16> } @llvm.vector.deinterleave2.nxv16i16(<vscale x 16 x i16> %both)
  %even = extractvalue { <vscale x 8 x i16>, <vscale x 8 x i16> } %fields, 0
  %odd = extractvalue { <vscale x 8 x i16>, <vscale x 8 x i16> } %fields, 1
  %difference = sub <vscale x 8 x i16> %even, %odd
  ret <vscale x 8 x i16> %difference
}

define i32 @last_lane(<vscale x 4 x i32> %v) #0 {
  %scale = call i32 @llvm.vscale.i32()
  %count = shl i32 %scale, 2
  %last = add i32 %count, -1
  %lane = extractelement <vscale x 4 x i32> %v, i32 %last
  ret i32 %lane
}

attributes #0 = { "target-features"="+sve" }
