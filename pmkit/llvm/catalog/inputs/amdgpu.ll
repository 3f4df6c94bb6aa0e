; Divergent control flow, for AMDGPU and R600.

; si-wqm splits a block at a kill.
define amdgpu_ps float @kill(float %x) {
  %is_alive = fcmp ogt float %x, 0.0
  call void @llvm.amdgcn.kill(i1 %is_alive)
  %square = fmul float %x, %x
  call void @llvm.amdgcn.wqm.demote(i1 %is_alive)
  ret float %square
}

; The end of a divergent region is a loop header, which si-annotate-control-flow splits.
define void @join_at_header(ptr addrspace(1) %p, i32 %x) {
entry:
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %then, label %loop
then:
  store volatile i32 1, ptr addrspace(1) %p
  br label %loop
loop:
  %value = load volatile i32, ptr addrspace(1) %p
  %again = icmp ne i32 %value, %x
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define void @divergent_exits(ptr addrspace(1) %p, i32 %x) {
entry:
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %check, label %other
check:
  %value = load volatile i32, ptr addrspace(1) %p
  %is_one = icmp eq i32 %value, 1
  br i1 %is_one, label %forever, label %exit
forever:
  store volatile i32 3, ptr addrspace(1) %p
  br label %forever
other:
  store volatile i32 2, ptr addrspace(1) %p
  ret void
exit:
  ret void
}
