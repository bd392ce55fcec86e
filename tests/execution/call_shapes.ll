; What C front ends do not write: the va_arg instruction, results too large for registers, odd
; widths, and required tail calls that overwrite their caller's own arguments.

%wide = type { i8, [10 x i64], double, i1 }
%bytes = type { [9 x i32] }

; Adds up `count` groups of an i32, an i64 and a double.
define i64 @sum(i32 %count, ...) noinline {
entry:
  %list = alloca [4 x i64]
  %copy = alloca [4 x i64]
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %total = phi i64 [ 0, %entry ], [ %with_real, %loop ]
  %small = va_arg ptr %copy, i32
  %large = va_arg ptr %copy, i64
  %real = va_arg ptr %copy, double
  %widened = zext i32 %small to i64
  %whole = fptosi double %real to i64
  %with_small = add i64 %total, %widened
  %with_large = add i64 %with_small, %large
  %with_real = add i64 %with_large, %whole
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  ret i64 %with_real
}

define %wide @make(i64 %last, i1 %flag) noinline {
  %1 = insertvalue %wide zeroinitializer, i64 %last, 1, 9
  %2 = insertvalue %wide %1, i1 %flag, 3
  ret %wide %2
}

define %wide @relay(i64 %last) noinline {
  %made = tail call %wide @make(i64 %last, i1 true)
  ret %wide %made
}

define i200 @odd_widths(i3 signext %a, i200 %b, i65 %c, i1 %d, i17 zeroext %e, i33 %f) noinline {
  %1 = sext i3 %a to i200
  %2 = zext i65 %c to i200
  %3 = zext i1 %d to i200
  %4 = zext i17 %e to i200
  %5 = sext i33 %f to i200
  %6 = add i200 %b, %1
  %7 = add i200 %6, %2
  %8 = add i200 %7, %3
  %9 = add i200 %8, %4
  %10 = add i200 %9, %5
  ret i200 %10
}

define i32 @swap(i32 %turns, ptr byval(%bytes) %a, ptr byval(%bytes) %b) noinline {
  %is_done = icmp eq i32 %turns, 0
  br i1 %is_done, label %done, label %again
again:
  %fewer = sub i32 %turns, 1
  %result = musttail call i32 @swap(i32 %fewer, ptr byval(%bytes) %b, ptr byval(%bytes) %a)
  ret i32 %result
done:
  %first = load i32, ptr %a
  %end = getelementptr i32, ptr %b, i32 8
  %last = load i32, ptr %end
  %difference = sub i32 %first, %last
  ret i32 %difference
}

@low = constant %bytes { [9 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9] }
@high = constant %bytes { [9 x i32] [i32 50, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 70] }

define i32 @main() {
  %sum = call i64 (i32, ...) @sum(i32 9,
      i32 1, i64 4294967296, double 10.0, i32 2, i64 4294967296, double 20.0,
      i32 3, i64 4294967296, double 30.0, i32 4, i64 4294967296, double 40.0,
      i32 5, i64 4294967296, double 50.0, i32 6, i64 4294967296, double 60.0,
      i32 7, i64 4294967296, double 70.0, i32 8, i64 4294967296, double 80.0,
      i32 9, i64 4294967296, double 90.0)
  %sum_wrong = icmp ne i64 %sum, 38654706159

  %made = call %wide @relay(i64 -77)
  %last = extractvalue %wide %made, 1, 9
  %flag = extractvalue %wide %made, 3
  %chosen = select i1 %flag, i64 %last, i64 0
  %made_wrong = icmp ne i64 %chosen, -77

  %odd = call i200 @odd_widths(i3 signext -2, i200 -36893488147419103232, i65 -1, i1 true,
                               i17 zeroext -1, i33 -3)
  %odd_wrong = icmp ne i200 %odd, 131066

  %swapped = call i32 @swap(i32 300001, ptr byval(%bytes) @low, ptr byval(%bytes) @high)
  %swap_wrong = icmp ne i32 %swapped, 41

  %1 = select i1 %sum_wrong, i32 1, i32 0
  %2 = select i1 %made_wrong, i32 2, i32 %1
  %3 = select i1 %odd_wrong, i32 3, i32 %2
  %4 = select i1 %swap_wrong, i32 4, i32 %3
  ret i32 %4
}
