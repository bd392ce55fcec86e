; Floating point. A multiply and an add fuse only where the program allows it.

define float @separate(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %sum = fadd float %product, %c
  ret float %sum
}

define float @contracted(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %sum = fadd contract float %product, %c
  ret float %sum
}

define float @halve(float %a) {
  %half = fdiv float %a, 2.0
  ret float %half
}

define i32 @convert(double %a) {
  %integer = fptosi double %a to i32
  ret i32 %integer
}

define double @lesser(double %a, double %b) {
  %less = fcmp olt double %a, %b
  %chosen = select i1 %less, double %a, double %b
  ret double %chosen
}
