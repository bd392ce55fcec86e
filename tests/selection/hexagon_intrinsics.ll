; targets: hexagon

define i64 @cycles_around_a_prefetch(ptr %p) {
  %before = call i64 @llvm.readcyclecounter()
  call void @llvm.hexagon.prefetch(ptr %p)
  %after = call i64 @llvm.readcyclecounter()
  %spent = sub i64 %after, %before
  ret i64 %spent
}

define i32 @predicate_stays_in_its_register(i32 %a, i32 %b) {
  %p = call i32 @llvm.hexagon.C2.cmpgt(i32 %a, i32 %b)
  %r = call i32 @llvm.hexagon.C2.mux(i32 %p, i32 %a, i32 7)
  ret i32 %r
}

define i32 @constant_beyond_its_field(i32 %a) {
  %r = call i32 @llvm.hexagon.A2.andir(i32 %a, i32 74565)
  ret i32 %r
}

declare i64 @llvm.readcyclecounter()
declare void @llvm.hexagon.prefetch(ptr)
declare i32 @llvm.hexagon.C2.cmpgt(i32, i32)
declare i32 @llvm.hexagon.C2.mux(i32, i32, i32)
declare i32 @llvm.hexagon.A2.andir(i32, i32)
