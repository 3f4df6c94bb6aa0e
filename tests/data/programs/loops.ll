; ModuleID = 'loops.c'
source_filename = "loops.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @sum(ptr noundef %cells, i32 noundef %rows, i32 noundef %columns) #0 {
entry:
  %cells.addr = alloca ptr, align 8
  %rows.addr = alloca i32, align 4
  %columns.addr = alloca i32, align 4
  %total = alloca i32, align 4
  %row = alloca i32, align 4
  %column = alloca i32, align 4
  %left = alloca i32, align 4
  store ptr %cells, ptr %cells.addr, align 8
  store i32 %rows, ptr %rows.addr, align 4
  store i32 %columns, ptr %columns.addr, align 4
  store i32 0, ptr %total, align 4
  store i32 0, ptr %row, align 4
  br label %for.cond

for.cond:                                         ; preds = %for.inc8, %entry
  %0 = load i32, ptr %row, align 4
  %1 = load i32, ptr %rows.addr, align 4
  %cmp = icmp slt i32 %0, %1
  br i1 %cmp, label %for.body, label %for.end10

for.body:                                         ; preds = %for.cond
  store i32 0, ptr %column, align 4
  br label %for.cond1

for.cond1:                                        ; preds = %for.inc, %for.body
  %2 = load i32, ptr %column, align 4
  %3 = load i32, ptr %columns.addr, align 4
  %cmp2 = icmp slt i32 %2, %3
  br i1 %cmp2, label %for.body3, label %for.end

for.body3:                                        ; preds = %for.cond1
  %4 = load ptr, ptr %cells.addr, align 8
  %5 = load i32, ptr %row, align 4
  %6 = load i32, ptr %columns.addr, align 4
  %mul = mul nsw i32 %5, %6
  %7 = load i32, ptr %column, align 4
  %add = add nsw i32 %mul, %7
  %idxprom = sext i32 %add to i64
  %arrayidx = getelementptr inbounds i32, ptr %4, i64 %idxprom
  %8 = load i32, ptr %arrayidx, align 4
  %9 = load i32, ptr %total, align 4
  %add4 = add nsw i32 %9, %8
  store i32 %add4, ptr %total, align 4
  br label %for.inc

for.inc:                                          ; preds = %for.body3
  %10 = load i32, ptr %column, align 4
  %inc = add nsw i32 %10, 1
  store i32 %inc, ptr %column, align 4
  br label %for.cond1, !llvm.loop !5

for.end:                                          ; preds = %for.cond1
  %11 = load i32, ptr %row, align 4
  store i32 %11, ptr %left, align 4
  br label %while.cond

while.cond:                                       ; preds = %do.end, %for.end
  %12 = load i32, ptr %left, align 4
  %cmp5 = icmp sgt i32 %12, 1
  br i1 %cmp5, label %while.body, label %while.end

while.body:                                       ; preds = %while.cond
  br label %do.body

do.body:                                          ; preds = %do.cond, %while.body
  %13 = load ptr, ptr %cells.addr, align 8
  %14 = load i32, ptr %left, align 4
  %dec = add nsw i32 %14, -1
  store i32 %dec, ptr %left, align 4
  %idxprom6 = sext i32 %14 to i64
  %arrayidx7 = getelementptr inbounds i32, ptr %13, i64 %idxprom6
  %15 = load i32, ptr %arrayidx7, align 4
  %16 = load i32, ptr %total, align 4
  %xor = xor i32 %16, %15
  store i32 %xor, ptr %total, align 4
  br label %do.cond

do.cond:                                          ; preds = %do.body
  %17 = load i32, ptr %total, align 4
  %and = and i32 %17, 4
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %do.body, label %do.end, !llvm.loop !7

do.end:                                           ; preds = %do.cond
  br label %while.cond, !llvm.loop !8

while.end:                                        ; preds = %while.cond
  br label %for.inc8

for.inc8:                                         ; preds = %while.end
  %18 = load i32, ptr %row, align 4
  %inc9 = add nsw i32 %18, 1
  store i32 %inc9, ptr %row, align 4
  br label %for.cond, !llvm.loop !9

for.end10:                                        ; preds = %for.cond
  br label %while.cond11

while.cond11:                                     ; preds = %while.body13, %for.end10
  %19 = load i32, ptr %total, align 4
  %cmp12 = icmp sgt i32 %19, 100
  br i1 %cmp12, label %while.body13, label %while.end14

while.body13:                                     ; preds = %while.cond11
  %20 = load i32, ptr %total, align 4
  %div = sdiv i32 %20, 3
  store i32 %div, ptr %total, align 4
  br label %while.cond11, !llvm.loop !10

while.end14:                                      ; preds = %while.cond11
  %21 = load i32, ptr %total, align 4
  ret i32 %21
}

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @find(ptr noundef %cells, i32 noundef %size, i32 noundef %wanted) #0 {
entry:
  %retval = alloca i32, align 4
  %cells.addr = alloca ptr, align 8
  %size.addr = alloca i32, align 4
  %wanted.addr = alloca i32, align 4
  %i = alloca i32, align 4
  %i4 = alloca i32, align 4
  store ptr %cells, ptr %cells.addr, align 8
  store i32 %size, ptr %size.addr, align 4
  store i32 %wanted, ptr %wanted.addr, align 4
  %0 = load i32, ptr %size.addr, align 4
  %cmp = icmp slt i32 %0, 8
  br i1 %cmp, label %if.then, label %if.else

if.then:                                          ; preds = %entry
  store i32 0, ptr %i, align 4
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %if.then
  %1 = load i32, ptr %i, align 4
  %2 = load i32, ptr %size.addr, align 4
  %cmp1 = icmp slt i32 %1, %2
  br i1 %cmp1, label %for.body, label %for.end

for.body:                                         ; preds = %for.cond
  %3 = load ptr, ptr %cells.addr, align 8
  %4 = load i32, ptr %i, align 4
  %idxprom = sext i32 %4 to i64
  %arrayidx = getelementptr inbounds i32, ptr %3, i64 %idxprom
  %5 = load volatile i32, ptr %arrayidx, align 4
  %6 = load i32, ptr %wanted.addr, align 4
  %cmp2 = icmp eq i32 %5, %6
  br i1 %cmp2, label %if.then3, label %if.end

if.then3:                                         ; preds = %for.body
  %7 = load i32, ptr %i, align 4
  store i32 %7, ptr %retval, align 4
  br label %return

if.end:                                           ; preds = %for.body
  br label %for.inc

for.inc:                                          ; preds = %if.end
  %8 = load i32, ptr %i, align 4
  %inc = add nsw i32 %8, 1
  store i32 %inc, ptr %i, align 4
  br label %for.cond, !llvm.loop !11

for.end:                                          ; preds = %for.cond
  br label %if.end20

if.else:                                          ; preds = %entry
  %9 = load i32, ptr %size.addr, align 4
  store i32 %9, ptr %i4, align 4
  br label %for.cond5

for.cond5:                                        ; preds = %if.end16, %if.then10, %if.else
  %10 = load i32, ptr %i4, align 4
  %dec = add nsw i32 %10, -1
  store i32 %dec, ptr %i4, align 4
  %tobool = icmp ne i32 %10, 0
  br i1 %tobool, label %for.body6, label %for.end19

for.body6:                                        ; preds = %for.cond5
  %11 = load ptr, ptr %cells.addr, align 8
  %12 = load i32, ptr %i4, align 4
  %idxprom7 = sext i32 %12 to i64
  %arrayidx8 = getelementptr inbounds i32, ptr %11, i64 %idxprom7
  %13 = load volatile i32, ptr %arrayidx8, align 4
  %cmp9 = icmp slt i32 %13, 0
  br i1 %cmp9, label %if.then10, label %if.end11

if.then10:                                        ; preds = %for.body6
  br label %for.cond5, !llvm.loop !12

if.end11:                                         ; preds = %for.body6
  %14 = load ptr, ptr %cells.addr, align 8
  %15 = load i32, ptr %i4, align 4
  %idxprom12 = sext i32 %15 to i64
  %arrayidx13 = getelementptr inbounds i32, ptr %14, i64 %idxprom12
  %16 = load volatile i32, ptr %arrayidx13, align 4
  %17 = load i32, ptr %wanted.addr, align 4
  %cmp14 = icmp eq i32 %16, %17
  br i1 %cmp14, label %if.then15, label %if.end16

if.then15:                                        ; preds = %if.end11
  br label %for.end19

if.end16:                                         ; preds = %if.end11
  %18 = load ptr, ptr %cells.addr, align 8
  %19 = load i32, ptr %i4, align 4
  %idxprom17 = sext i32 %19 to i64
  %arrayidx18 = getelementptr inbounds i32, ptr %18, i64 %idxprom17
  store volatile i32 0, ptr %arrayidx18, align 4
  br label %for.cond5, !llvm.loop !12

for.end19:                                        ; preds = %if.then15, %for.cond5
  br label %if.end20

if.end20:                                         ; preds = %for.end19, %for.end
  store i32 -1, ptr %retval, align 4
  br label %return

return:                                           ; preds = %if.end20, %if.then3
  %20 = load i32, ptr %retval, align 4
  ret i32 %20
}

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @straight(i32 noundef %x) #0 {
entry:
  %x.addr = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4
  %0 = load i32, ptr %x.addr, align 4
  %add = add nsw i32 %0, 1
  ret i32 %add
}

attributes #0 = { noinline nounwind optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.module.flags = !{!0, !1, !2, !3, !4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{i32 7, !"frame-pointer", i32 2}
!5 = distinct !{!5, !6}
!6 = !{!"llvm.loop.mustprogress"}
!7 = distinct !{!7, !6}
!8 = distinct !{!8, !6}
!9 = distinct !{!9, !6}
!10 = distinct !{!10, !6}
!11 = distinct !{!11, !6}
!12 = distinct !{!12, !6}
