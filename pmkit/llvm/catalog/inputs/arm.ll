; The constant is out of range of the end of the block, so arm-cp-islands splits the block.
define double @constant_island(double %x) {
  %product = fmul double %x, 3.14159
  call void asm sideeffect "", "w"(double %product)
  %padding = call i32 @llvm.arm.space(i32 8000, i32 poison)
  ret double %product
}

; arm-mla-mls-expansion-pass splits a chain of multiply-accumulates.
define float @accumulate(float %a, float %b, float %c, float %d) {
  %ab = fmul float %a, %b
  %first = fadd float %ab, %c
  %cd = fmul float %c, %d
  %second = fadd float %cd, %first
  %third = fadd float %second, %a
  ret float %third
}
