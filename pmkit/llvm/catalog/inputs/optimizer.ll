; Transformations that C rarely provokes, most of them of the CFG. Each function names its pass.
target triple = "x86_64-unknown-linux-gnu"

@first = private unnamed_addr constant [2 x i32] [i32 1, i32 2]
@second = private unnamed_addr constant [2 x i32] [i32 1, i32 2]
@unused = linkonce_odr global i32 0
@shared = external global i32

declare void @consume(ptr)
declare void @report(i32)
declare ptr @_Znwm(i64)
declare void @strip_dead_prototypes()

define available_externally void @elim_avail_extern() noinline {
  call void @report(i32 1)
  ret void
}

define void @constmerge() {
  call void @elim_avail_extern()
  call void @consume(ptr @first)
  call void @consume(ptr @second)
  ret void
}

define void @ee_instrument() "instrument-function-entry"="mcount" "instrument-function-entry-inlined"="mcount" {
  ret void
}

define ptr @memprof_remove_attributes() sanitize_alloc_token {
  %memory = call ptr @_Znwm(i64 8) "memprof"="cold"
  ret ptr %memory
}

define i32 @sccp(i32 %x) {
entry:
  br label %loop
loop:
  %flag = phi i32 [ 1, %entry ], [ %next, %latch ]
  %is_set = icmp eq i32 %flag, 1
  br i1 %is_set, label %latch, label %never
never:
  call void @report(i32 0)
  br label %latch
latch:
  %next = phi i32 [ %flag, %loop ], [ 2, %never ]
  %value = load volatile i32, ptr @shared
  %again = icmp ne i32 %value, %x
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %next
}

define i32 @correlated_propagation(i32 %x) {
entry:
  %is_small = icmp ult i32 %x, 2
  br i1 %is_small, label %choose, label %exit
choose:
  switch i32 %x, label %exit [ i32 0, label %zero  i32 5, label %five ]
zero:
  call void @report(i32 0)
  br label %exit
five:
  call void @report(i32 5)
  br label %exit
exit:
  ret i32 %x
}

define i32 @adce_and_bdce(i32 %x, i32 %y, i1 %c) {
entry:
  br i1 %c, label %dead, label %exit
dead:
  %unused = sdiv i32 %x, 3
  br label %exit
exit:
  %square = mul i32 %y, %y
  %high = shl i32 %square, 8
  %both = or i32 %high, %x
  %low = and i32 %both, 255
  ret i32 %low
}

define i32 @lower_constant_intrinsics(i32 %x) {
entry:
  %is_constant = call i1 @llvm.is.constant.i32(i32 %x)
  br i1 %is_constant, label %fold, label %exit
fold:
  call void @report(i32 %x)
  br label %exit
exit:
  ret i32 %x
}

define void @mldst_motion(ptr %p, i32 %x, i1 %c, i1 %d) {
entry:
  br i1 %d, label %head, label %exit
head:
  br i1 %c, label %left, label %right
left:
  call void @report(i32 1)
  store i32 %x, ptr %p
  br label %exit
right:
  call void @report(i32 2)
  store i32 0, ptr %p
  br label %exit
exit:
  ret void
}

define void @loop_simplifycfg_and_instsimplify(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %same = add i32 %i, 0
  br i1 false, label %dead, label %body
dead:
  call void @report(i32 0)
  br label %body
body:
  call void @report(i32 %same)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define void @loop_idiom_and_deletion(ptr %p, i64 %n) {
entry:
  br label %clear
clear:
  %i = phi i64 [ 0, %entry ], [ %next_i, %clear ]
  %address = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 0, ptr %address
  %next_i = add nuw nsw i64 %i, 1
  %clears_again = icmp slt i64 %next_i, %n
  br i1 %clears_again, label %clear, label %spin
spin:
  %j = phi i64 [ 0, %clear ], [ %next_j, %spin ]
  %next_j = add nuw nsw i64 %j, 1
  %spins_again = icmp slt i64 %next_j, %n
  br i1 %spins_again, label %spin, label %exit
exit:
  ret void
}

define void @loop_sink_and_cg_profile(i32 %x, i32 %n) !prof !0 {
entry:
  %square = mul i32 %x, %x
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %value = load volatile i32, ptr @shared
  %is_rare = icmp eq i32 %value, 77
  br i1 %is_rare, label %rare, label %latch, !prof !1
rare:
  call void @report(i32 %square)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit, !prof !2
exit:
  ret void
}

define <4 x float> @vector_combine(<4 x float> %v, float %x, float %y) {
  %a = insertelement <4 x float> poison, float %x, i32 0
  %b = insertelement <4 x float> poison, float %y, i32 0
  %sum = fadd <4 x float> %a, %b
  ret <4 x float> %sum
}

define i32 @speculative_execution(i32 %x, i1 %c) {
entry:
  br i1 %c, label %then, label %exit
then:
  %sum = add i32 %x, 3
  br label %exit
exit:
  %result = phi i32 [ 0, %entry ], [ %sum, %then ]
  ret i32 %result
}

define internal void @rpo_function_attrs(ptr %p, i32 %x) noinline {
  call void @consume(ptr %p)
  call void @report(i32 %x)
  ret void
}

define void @callsite_splitting(ptr %p, i32 %x) norecurse {
entry:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %call, label %check
check:
  call void @report(i32 %x)
  %is_one = icmp eq i32 %x, 1
  br i1 %is_one, label %call, label %exit
call:
  call void @rpo_function_attrs(ptr %p, i32 %x)
  br label %exit
exit:
  ret void
}

define i32 @div_rem_pairs(i32 %x, i32 %y) {
entry:
  %quotient = sdiv i32 %x, %y
  %is_one = icmp eq i32 %quotient, 1
  br i1 %is_one, label %then, label %exit
then:
  %remainder = srem i32 %x, %y
  call void @report(i32 %remainder)
  br label %exit
exit:
  ret i32 %quotient
}

define void @nary_reassociate_and_slsr(i32 %a, i32 %b, i32 %c) {
  %ac = add i32 %a, %c
  call void @report(i32 %ac)
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  call void @report(i32 %abc)
  %first = mul i32 %a, %b
  call void @report(i32 %first)
  %next = add i32 %a, 1
  %second = mul i32 %next, %b
  call void @report(i32 %second)
  ret void
}

define void @fix_irreducible(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @report(i32 0)
  br label %right
right:
  %again = load volatile i1, ptr @shared
  br i1 %again, label %left, label %exit
exit:
  ret void
unreachable_block:
  br label %exit
}

!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 1, i32 2000}
!2 = !{!"branch_weights", i32 3, i32 1}
