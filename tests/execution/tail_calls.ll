; A required tail call takes no stack: ten million frames of either function would overflow it.

define i32 @even(i32 %n, i32 %steps) noinline {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %stop, label %more
stop:
  ret i32 %steps
more:
  %less = sub i32 %n, 1
  %next = add i32 %steps, 1
  %result = musttail call i32 @odd(i32 %less, i32 %next)
  ret i32 %result
}

@callee = global ptr @even

define i32 @odd(i32 %n, i32 %steps) noinline {
  %local = alloca i32
  store volatile i32 %n, ptr %local
  %again = load volatile i32, ptr %local
  %less = sub i32 %again, 1
  %next = add i32 %steps, 2
  %target = load volatile ptr, ptr @callee
  %result = musttail call i32 %target(i32 %less, i32 %next)
  ret i32 %result
}

define i32 @main() {
  %steps = call i32 @even(i32 10000000, i32 0)
  %wrong = icmp ne i32 %steps, 15000000
  %status = zext i1 %wrong to i32
  ret i32 %status
}
