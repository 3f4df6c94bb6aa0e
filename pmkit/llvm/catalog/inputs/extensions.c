// For the passes that act only on OpenMP, builtins, attributes and pragmas.
int omp_get_level(void);
void report(int code), consume(void *data);
void *malloc(unsigned long size);
double sqrt(double x), sin(double x), log(double x);
int memcmp(const void *a, const void *b, unsigned long size), strcmp(const char *a, const char *b);
struct block { long words[8]; };

void run_parallel(int *a, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] *= 2;
#pragma omp parallel
  {}
}
static void report_level(void) { report(omp_get_level()); }
void report_levels(void) { report_level(); report_level(); }
__attribute__((annotate("checked"))) int annotated(int x) { return x + 1; }
static inline __attribute__((always_inline)) int triple(int x) { return x > 9 ? x : 3 * x; }
int use_triple(int x) { return triple(x) + __builtin_constant_p(x); }
int assume_aligned(int *p, int n) {
  int *q = __builtin_assume_aligned(p, 64), sum = 0;
  __builtin_assume(n > 8);
  for (int i = 0; i < n; i += 16) sum += q[i];
  return sum;
}
void drop_assumption(int *p) { __builtin_assume(*p > 0); }
void set_errno(double x) { sqrt(x); log(x); }
void map_sine(double *restrict y, double *restrict x) { for (int i = 0; i < 256; i++) y[i] = sin(x[i]); }
int round_trip(short x) { return (int)((double)x + 1.0); }
int is_keyword(const char *text) { return strcmp(text, "if") == 0; }
int is_equal(const struct block *a, const struct block *b) { return !memcmp(a, b, 24); }
void forward_copy(struct block *restrict to, struct block *from) {
  struct block temporary = *from;
  *to = temporary;
}
void overwrite(int *p, int *q) { *p = 1; *q = 2; *p = 3; }
void store_either(int *p, int *q, int c) { if (c) { *q = 7; p[1] = c; } else { report(0); p[1] = 2; } }
void initialize_late(int c) { int buffer[16]; if (c) consume(buffer); }
void distribute(int *restrict a, int *restrict b, int *restrict c, int *restrict d, long n) {
#pragma clang loop distribute(enable)
  for (long i = 0; i < n; i++) { a[i + 1] = a[i] * b[i]; c[i] = d[i] * 3; }
}
void forward_store(int *a, int *b, int *c, long n) {
  for (long i = 0; i < n; i++) { a[i + 1] = b[i] + 2; c[i] = a[i] * 2; }
}
void spin(int n) { for (int i = 0; i < n; i++) {} }
int check_twice(unsigned i, unsigned j, unsigned n) { return i < j && j < n ? i < n : 2; }
int select_field(int c, int *p) { int local = 4; *(c ? &local : p) = 5; return local; }
const char *get_name(unsigned code) {
  switch (code) { case 0: return "zero"; case 1: return "one"; case 2: return "two"; case 3: return "three"; }
  return "many";
}
static int total, unused_total;
static __attribute__((noinline)) int accumulate(const int *value, int unused, int step) {
  unused_total = step;
  return total += *value * step;
}
int call_accumulate(int x) { return accumulate(&x, x, 2) + accumulate(&x, 1, 2); }
static int increment(int x) { return x + 1; }
static int decrement(int x) { return x - 1; }
int call_either(int c, int x) { return (c ? increment : decrement)(x); }
void *allocate_block(void) { return malloc(sizeof(struct block)); }
