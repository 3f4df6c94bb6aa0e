; Each pass of function(mem2reg,early-cse<memssa>,loop-mssa(licm),simplifycfg,gvn) changes @f.
declare void @use(i32) memory(inaccessiblemem: readwrite) nounwind

define i32 @f(i32 %x, ptr %p) {
entry:
  %slot = alloca i32
  store i32 %x, ptr %slot
  br label %loop
loop:
  %value = load i32, ptr %slot
  %first = mul i32 %value, 3
  %second = mul i32 %value, 3
  call void @use(i32 %first)
  call void @use(i32 %second)
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %forward
forward:
  br label %exit
exit:
  %is_seven = icmp eq i32 %x, 7
  br i1 %is_seven, label %seven, label %other
seven:
  call void @use(i32 %x)
  ret i32 %x
other:
  ret i32 0
}
