// default-O2.log is what LLVM 22 logs for this file. To record it again, run this here:
//
//   clang-22 --target=x86_64-linux-gnu -O2 -Xclang -disable-llvm-passes -fno-discard-value-names \
//     -S -emit-llvm default-O2.c -o - |
//     opt-22 -passes='default<O2>' -debug-pass-manager -disable-output 2> default-O2.log

static int square(int x) { return x * x; }

int norm(const int *values, int count) {
  int total = 0;
  for (int i = 0; i < count; i++)
    total += square(values[i]);
  return total;
}
