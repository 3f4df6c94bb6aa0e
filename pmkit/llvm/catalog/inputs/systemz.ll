; The operands are in different register halves, so systemz-post-rewrite needs a branch.
define void @select_halves(i32 %limit) {
  %high = call i32 asm sideeffect "", "=h"()
  %low = call i32 asm sideeffect "", "=r"()
  %is_small = icmp ult i32 %limit, 42
  %chosen = select i1 %is_small, i32 %high, i32 %low
  call void asm sideeffect "", "h"(i32 %chosen)
  call void asm sideeffect "", "h,r"(i32 %high, i32 %low)
  ret void
}
