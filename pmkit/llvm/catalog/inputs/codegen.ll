; Unoptimized IR for every back end. Each function names the pass whose CFG change it provokes.
@shared = external global i32

define i1 @mergeicmps(ptr dereferenceable(8) %a, ptr dereferenceable(8) %b) nofree nosync {
entry:
  br label %first
first:
  %a0 = load i32, ptr %a
  %b0 = load i32, ptr %b
  %equal0 = icmp eq i32 %a0, %b0
  br i1 %equal0, label %second, label %latch
second:
  %a1.address = getelementptr inbounds i8, ptr %a, i32 4
  %b1.address = getelementptr inbounds i8, ptr %b, i32 4
  %a1 = load i32, ptr %a1.address
  %b1 = load i32, ptr %b1.address
  %equal1 = icmp eq i32 %a1, %b1
  br label %latch
latch:
  %equal = phi i1 [ false, %first ], [ %equal1, %second ]
  br i1 %equal, label %first, label %exit
exit:
  ret i1 %equal
}

define i32 @cmov_conversion(i32 %n, i32 %limit, ptr %p) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %n, %entry ], [ %chosen, %loop ]
  %is_large = icmp ugt i32 %x, %limit
  %loaded = load i32, ptr %p
  %half = lshr i32 %x, 1
  %chosen = select i1 %is_large, i32 %half, i32 %loaded
  store volatile i32 %chosen, ptr @shared
  %again = icmp ne i32 %chosen, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %x
}

; The loop has one predecessor, whose edge is critical and cannot be split before selection.
define void @machinelicm(i32 %x, i32 %n) {
entry:
  %is_empty = icmp eq i32 %n, 0
  br i1 %is_empty, label %exit, label %loop
loop:
  %value = load volatile i32, ptr @shared
  %square = mul i32 %x, %x
  store volatile i32 %square, ptr @shared
  %again = icmp ne i32 %value, 0
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define i32 @reduce_cr_ops_and_flattencfg(i32 %a, i32 %b, i32 %c, i32 %d) {
entry:
  %first = icmp slt i32 %a, %b
  br i1 %first, label %check, label %join
check:
  %second = icmp slt i32 %c, %d
  br i1 %second, label %then, label %join
then:
  store volatile i32 %a, ptr @shared
  br label %join
join:
  %third = icmp sgt i32 %a, %c
  %fourth = icmp sgt i32 %b, %d
  %either = or i1 %third, %fourth
  br i1 %either, label %store, label %exit, !unpredictable !{}
store:
  store volatile i32 %b, ptr @shared
  ret i32 1
exit:
  ret i32 0
}

define i32 @unreachable_block_elimination(i32 %x) {
entry:
  %is_constant = call i1 @llvm.is.constant.i32(i32 %x)
  br i1 %is_constant, label %fold, label %exit
fold:
  store volatile i32 %x, ptr @shared
  br label %exit
dead:
  br label %exit
exit:
  ret i32 %x
}
