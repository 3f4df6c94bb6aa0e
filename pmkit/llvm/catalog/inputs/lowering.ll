; Constructs that only some back ends compile. Each function names the pass that expands it.
@shared = external global i32

define i32 @atomic_expand(ptr %p, i32 %x) {
  %old = atomicrmw nand ptr %p, i32 %x seq_cst
  ret i32 %old
}

define <2 x i32> @scalarize_masked_mem_intrin(ptr %p, <2 x i1> %mask) {
  %value = call <2 x i32> @llvm.masked.load(ptr align 4 %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %value
}

declare i32 @memcmp(ptr, ptr, i64)
define i32 @expand_memcmp(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 12)
  ret i32 %order
}

declare double @sqrt(double)
define double @partially_inline_libcalls(double %x) {
  %root = call double @sqrt(double %x)
  ret double %root
}

define void @expand_ir_insts(ptr %p, ptr %q) {
  %x = load i129, ptr %p
  %y = load i129, ptr %q
  %quotient = udiv i129 %x, %y
  store i129 %quotient, ptr %p
  ret void
}

declare void @consume(ptr)
define void @stack_protector() sspreq {
  %buffer = alloca [16 x i8]
  call void @consume(ptr %buffer)
  ret void
}

declare i32 @__gxx_personality_v0(...)
define void @lowerinvoke_and_eh_prepare(ptr %p) personality ptr @__gxx_personality_v0 {
entry:
  invoke void @consume(ptr %p) to label %again unwind label %first
again:
  invoke void @consume(ptr null) to label %exit unwind label %second
first:
  %exception1 = landingpad { ptr, i32 } cleanup
  store volatile i32 1, ptr @shared
  resume { ptr, i32 } %exception1
second:
  %exception2 = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception2
exit:
  ret void
}
