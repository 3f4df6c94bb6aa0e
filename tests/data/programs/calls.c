// Every way in which one function leads to another.
#define APART __attribute__((noinline))

int report(const char *format, ...);
static int odd(int n);

APART static int even(int n) { return n ? report("%d", odd(n - 1)) : 1; }
APART static int odd(int n) { return n ? report("@even", even(n - 1)) : 0; }
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// Only a table leads to these.
static int twice(int n) { return 2 * n; }
static int thrice(int n) { return 3 * n; }
static int square(int n) { return n * n; }
static int negate(int n) { return -n; }
struct entry {
  const char *name;
  int (*run[2])(int);
} table[] = {{"first", {twice, thrice}}, {"second", {square, twice}}};
int (*fallback)(int) = negate;

// The legacy call graph sees a call here, and the lazy one a reference.
__attribute__((callback(work, data))) void spawn(void (*work)(void *), void *data);
static void worker(void *data) { report(data); }

static int hidden(int n) { return n - 1; }
int alias(int) __attribute__((alias("hidden")));

static int chosen(int n) { return n + 7; }
APART int apply(int (*run)(int), int n) { return run(n); }

// Its call below disagrees with its type.
APART static int old(a, b) int a, b; { return a + b; }

struct page {
  char bytes[256];
};
void copy(struct page *to, struct page *from) { *to = *from; }

__attribute__((optnone, noinline)) int slow(int n) { return __builtin_popcount(n); }
extern inline __attribute__((gnu_inline)) int borrowed(int n) { return report("%d", n); }

int main(void) {
  spawn(worker, "hello");
  return even(10) + apply(chosen, 2) + borrowed(3) + ((int (*)(int))old)(1) + old(1, 2);
}
