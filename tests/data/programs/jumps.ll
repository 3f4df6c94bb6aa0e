; ModuleID = 'jumps.c'
source_filename = "jumps.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@threaded.table = internal unnamed_addr constant [2 x ptr] [ptr blockaddress(@threaded, %2), ptr blockaddress(@threaded, %12)], align 16

; Function Attrs: nounwind uwtable
define dso_local range(i32 -2147483648, 2147483647) i32 @backwards(i32 noundef %0) local_unnamed_addr #0 {
  br label %8

2:                                                ; preds = %8, %2
  %3 = phi i32 [ %4, %2 ], [ %10, %8 ]
  %4 = add nsw i32 %3, -1
  %5 = tail call i32 @step(i32 noundef %3) #4
  %6 = icmp eq i32 %5, 0
  br i1 %6, label %7, label %2

7:                                                ; preds = %2
  ret i32 %4

8:                                                ; preds = %8, %1
  %9 = phi i32 [ %0, %1 ], [ %10, %8 ]
  %10 = add nsw i32 %9, 1
  %11 = tail call i32 @step(i32 noundef %9) #4
  %12 = icmp eq i32 %11, 0
  br i1 %12, label %2, label %8
}

declare i32 @step(i32 noundef) local_unnamed_addr #1

; Function Attrs: nounwind uwtable
define dso_local i32 @irreducible(i32 noundef %0) local_unnamed_addr #0 {
  %2 = and i32 %0, 1
  %3 = icmp eq i32 %2, 0
  br i1 %3, label %4, label %7

4:                                                ; preds = %7, %1
  %5 = phi i32 [ %8, %7 ], [ %0, %1 ]
  %6 = tail call i32 @step(i32 noundef %5) #4
  br label %7

7:                                                ; preds = %1, %4
  %8 = phi i32 [ %0, %1 ], [ %6, %4 ]
  %9 = add nsw i32 %8, 1
  %10 = tail call i32 @step(i32 noundef %9) #4
  %11 = icmp eq i32 %10, 0
  br i1 %11, label %12, label %4

12:                                               ; preds = %7
  ret i32 %8
}

; Function Attrs: nounwind uwtable
define dso_local noundef i32 @machine(i32 noundef %0) local_unnamed_addr #0 {
  br label %3

2:                                                ; preds = %12
  br label %3, !llvm.loop !8

3:                                                ; preds = %2, %1
  %4 = phi i32 [ %0, %1 ], [ %13, %2 ]
  br label %5

5:                                                ; preds = %3, %5
  %6 = tail call i32 @step(i32 noundef %4) #4
  switch i32 %6, label %5 [
    i32 0, label %7
    i32 1, label %8
    i32 2, label %8
    i32 3, label %10
    i32 4, label %17
  ], !llvm.loop !11

7:                                                ; preds = %5
  ret i32 %4

8:                                                ; preds = %5, %5
  %9 = add nsw i32 %4, 1
  br label %10

10:                                               ; preds = %5, %8
  %11 = phi i32 [ %9, %8 ], [ %4, %5 ]
  br label %12

12:                                               ; preds = %10, %12
  %13 = phi i32 [ %16, %12 ], [ %11, %10 ]
  %14 = tail call i32 @step(i32 noundef %13) #4
  %15 = icmp eq i32 %14, 0
  %16 = add nsw i32 %13, -1
  br i1 %15, label %2, label %12, !llvm.loop !8

17:                                               ; preds = %5
  tail call void @stop() #5
  unreachable
}

; Function Attrs: noreturn
declare void @stop() local_unnamed_addr #2

; Function Attrs: noreturn nounwind uwtable
define dso_local void @serve(i32 noundef %0) local_unnamed_addr #3 {
  %2 = icmp eq i32 %0, 0
  br i1 %2, label %16, label %3

3:                                                ; preds = %1, %15
  %4 = tail call i32 @step(i32 noundef 1) #4
  %5 = icmp eq i32 %4, 0
  br i1 %5, label %6, label %9

6:                                                ; preds = %3
  %7 = tail call i32 @step(i32 noundef 3) #4
  %8 = icmp eq i32 %7, 0
  br i1 %8, label %15, label %11

9:                                                ; preds = %3
  %10 = tail call i32 @step(i32 noundef 2) #4
  br label %15

11:                                               ; preds = %6, %11
  %12 = tail call i32 @step(i32 noundef 4) #4
  %13 = tail call i32 @step(i32 noundef 3) #4
  %14 = icmp eq i32 %13, 0
  br i1 %14, label %15, label %11, !llvm.loop !12

15:                                               ; preds = %11, %6, %9
  br label %3, !llvm.loop !13

16:                                               ; preds = %1, %16
  %17 = tail call i32 @step(i32 noundef 5) #4
  br label %16, !llvm.loop !14
}

; Function Attrs: nounwind uwtable
define dso_local i32 @unreached(i32 noundef %0) local_unnamed_addr #0 {
  %2 = tail call i32 @step(i32 noundef %0) #4
  ret i32 %2
}

; Function Attrs: nounwind uwtable
define dso_local i32 @threaded(ptr noundef readonly captures(none) %0) local_unnamed_addr #0 {
  br label %2

2:                                                ; preds = %12, %1, %2
  %3 = phi ptr [ %0, %1 ], [ %6, %2 ], [ %6, %12 ]
  %4 = phi i32 [ 0, %1 ], [ %5, %2 ], [ %5, %12 ]
  %5 = tail call i32 @step(i32 noundef %4) #4
  %6 = getelementptr inbounds nuw i8, ptr %3, i64 1
  %7 = load i8, ptr %3, align 1, !tbaa !15
  %8 = and i8 %7, 1
  %9 = zext nneg i8 %8 to i64
  %10 = getelementptr inbounds nuw ptr, ptr @threaded.table, i64 %9
  %11 = load ptr, ptr %10, align 8, !tbaa !16
  indirectbr ptr %11, [label %2, label %12]

12:                                               ; preds = %2
  callbr void asm sideeffect "", "!i,~{dirflag},~{fpsr},~{flags}"() #4
          to label %13 [label %2], !srcloc !18

13:                                               ; preds = %12
  ret i32 %5
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { noreturn "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { noreturn nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nounwind }
attributes #5 = { noreturn nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = distinct !{!8, !9, !10}
!9 = !{!"llvm.loop.mustprogress"}
!10 = !{!"llvm.loop.unroll.disable"}
!11 = distinct !{!11, !10}
!12 = distinct !{!12, !9, !10}
!13 = distinct !{!13, !10}
!14 = distinct !{!14, !10}
!15 = !{!6, !6, i64 0}
!16 = !{!17, !17, i64 0}
!17 = !{!"any pointer", !6, i64 0}
!18 = !{i64 1183}
