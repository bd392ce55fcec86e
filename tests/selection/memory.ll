; Addressing modes, and accesses that extend or truncate.

@counter = dso_local global i32 0

define i32 @offset(ptr %p) {
  %address = getelementptr inbounds i8, ptr %p, i32 40
  %value = load i32, ptr %address
  ret i32 %value
}

define i32 @scaled_index(ptr %p, i32 %i) {
  %address = getelementptr inbounds i32, ptr %p, i32 %i
  %value = load i32, ptr %address
  ret i32 %value
}

define i32 @extending_load(ptr %p) {
  %half = load i16, ptr %p
  %value = sext i16 %half to i32
  ret i32 %value
}

define void @truncating_store(ptr %p, i32 %value) {
  %byte = trunc i32 %value to i8
  store i8 %byte, ptr %p
  ret void
}

define void @store_zero(ptr %p) {
  store i32 0, ptr %p
  ret void
}

define void @increment_global() {
  %old = load i32, ptr @counter
  %new = add i32 %old, 1
  store i32 %new, ptr @counter
  ret void
}
