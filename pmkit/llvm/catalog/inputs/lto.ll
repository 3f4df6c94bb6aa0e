; For the module passes of the LTO pipelines: virtual tables, type tests, aliases and value profiles.
target triple = "x86_64-unknown-linux-gnu"

@vtable = internal constant { [1 x ptr], [1 x ptr] } { [1 x ptr] [ptr @method], [1 x ptr] [ptr @method] }, !type !0, !vcall_visibility !1
@member = constant i32 0, !type !2, !type !3
@__typeid_member_global_addr = external global i8
@first_alias = alias void (ptr), ptr @method
@second_alias = alias void (ptr), ptr @first_alias

declare void @strip_dead_prototypes()

define void @method(ptr %this) {
  store volatile i8 0, ptr %this
  ret void
}

define ptr @globalsplit() {
  ret ptr getelementptr inbounds inrange(0, 8) (i8, ptr @vtable, i64 8)
}

define void @wholeprogramdevirt(ptr %object) {
  %table = load ptr, ptr %object
  %is_member = call i1 @llvm.type.test(ptr %table, metadata !"base")
  call void @llvm.assume(i1 %is_member)
  %callee = load ptr, ptr %table
  call void %callee(ptr %object)
  ret void
}

define i1 @lowertypetests(ptr %p) {
  %is_member = call i1 @llvm.type.test(ptr %p, metadata !"member")
  ret i1 %is_member
}

define i1 @fatlto_cleanup(ptr %table) {
  %pair = call { ptr, i1 } @llvm.type.checked.load(ptr %table, i32 0, metadata !"base")
  %is_member = extractvalue { ptr, i1 } %pair, 1
  ret i1 %is_member
}

define i1 @simplify_type_tests() {
  %is_member = icmp eq ptr @member, @__typeid_member_global_addr
  ret i1 %is_member
}

; The value profile has the GUID of @method.
define void @pgo_icall_prom(ptr %callee) !prof !4 {
  call void %callee(ptr null), !prof !5
  ret void
}

!llvm.module.flags = !{!6}
!0 = !{i64 0, !"base"}
!1 = !{i64 2}
!2 = !{i64 0, !"member"}
!3 = !{i64 0, i64 42}
!4 = !{!"function_entry_count", i64 5000}
!5 = !{!"VP", i32 0, i64 5000, i64 -4235475849456214038, i64 5000}
!6 = !{i32 4, !"Cross-DSO CFI", i32 1}
