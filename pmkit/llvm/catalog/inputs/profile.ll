; A module with a profile summary, without which chr does nothing.
target triple = "x86_64-unknown-linux-gnu"

declare void @report(i32)

define void @chr(i32 %flags) !prof !0 {
entry:
  %low = and i32 %flags, 1
  %is_low_clear = icmp eq i32 %low, 0
  br i1 %is_low_clear, label %next, label %first, !prof !1
first:
  call void @report(i32 1)
  br label %next
next:
  %high = and i32 %flags, 2
  %is_high_clear = icmp eq i32 %high, 0
  br i1 %is_high_clear, label %exit, label %second, !prof !1
second:
  call void @report(i32 2)
  br label %exit
exit:
  ret void
}

!llvm.module.flags = !{!2}
!0 = !{!"function_entry_count", i64 5000}
!1 = !{!"branch_weights", i32 1, i32 4999}
!2 = !{i32 1, !"ProfileSummary", !3}
!3 = !{!{!"ProfileFormat", !"InstrProf"}, !{!"TotalCount", i64 20000}, !{!"MaxCount", i64 5000},
       !{!"MaxInternalCount", i64 5000}, !{!"MaxFunctionCount", i64 5000}, !{!"NumCounts", i64 4},
       !{!"NumFunctions", i64 1},
       !{!"DetailedSummary", !{!{i32 990000, i64 4000, i32 3}, !{i32 999999, i64 1, i32 4}}}}
