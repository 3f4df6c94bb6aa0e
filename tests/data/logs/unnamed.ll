; As clang leaves it: no loop has a name. Nor has the last function.
define void @twice(i1 %again) {
  br label %1
1:
  call void @0()
  br i1 %again, label %1, label %2
2:
  br label %3
3:
  call void @0()
  br i1 %again, label %3, label %4
4:
  ret void
}

define void @0() {
  fence seq_cst
  ret void
}
