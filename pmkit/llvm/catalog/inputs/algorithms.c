// Ordinary freestanding C, for the optimizer and for every back end.
typedef unsigned char u8;
typedef unsigned long long u64;
struct node { int key, weight; struct node *left, *right; };
struct vector { int *items; unsigned count, capacity; };
struct point { float x, y; };

void *allocate(unsigned size);
void report(int code);
int read_byte(void);
_Noreturn void fail(int code);
int error_count, mode;

static int minimum(int a, int b) { return a < b ? a : b; }
static int maximum(int a, int b) { return a > b ? a : b; }
static int is_digit(int c) { return c >= '0' && c <= '9'; }
static int is_space(int c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }
int clamp(int x, int low, int high) { return minimum(maximum(x, low), high); }
unsigned gcd(unsigned a, unsigned b) { return b ? gcd(b, a % b) : a; }
int digit_sum(int x, int base) { int s = 0; while (x) { s += x % base; x /= base; } return s; }
int count_bits(unsigned x) { int n = 0; for (; x; x &= x - 1) n++; return n; }
void fill(int *p, int n) { for (int i = 0; i < n; i++) p[i] = 0; }
void copy(u8 *restrict to, const u8 *restrict from, int n) { while (n-- > 0) *to++ = *from++; }
void scale(float *y, const float *x, float a, int n) { for (int i = 0; i < n; i++) y[i] += a * x[i]; }
int dot(const short *a, const short *b, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}
void prefix_sums(int *a, int n) { for (long i = 0; i < n; i++) a[i + 1] += a[i]; }
void add4(int *restrict a, const int *restrict b) { for (int i = 0; i < 4; i++) a[i] += b[i]; }
u64 hash(const u8 *text) {
  u64 h = 1469598103934665603u;
  while (*text) h = (h << 5) + (h >> 3) ^ *text++;
  return h;
}
unsigned checksum(const u8 *p, unsigned n) {
  unsigned crc = ~0u;
  while (n--) {
    crc ^= *p++;
    for (int k = 0; k < 8; k++) crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
  }
  return ~crc;
}
int search(const int *a, int n, int key) {
  int low = 0, high = n - 1;
  while (low <= high) {
    int middle = (low + high) / 2;
    if (a[middle] == key) return middle;
    if (a[middle] < key) low = middle + 1; else high = middle - 1;
  }
  return -1;
}
void sort(int *a, int low, int high) {
  if (low >= high) return;
  int boundary = low;
  for (int i = low; i < high; i++)
    if (a[i] < a[high]) swap(a + i, a + boundary++);
  swap(a + boundary, a + high);
  sort(a, low, boundary - 1);
  sort(a, boundary + 1, high);
}
void multiply(int n, int *c, const int *a, const int *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] = 0;
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}
void add_columns(int a[restrict 64][64], const int b[64][64]) {
  for (long j = 0; j < 64; j++)
    for (long i = 0; i < 64; i++) a[i][j] += b[i][j];
}
void clear_matrix(int *a, int n) {
  for (int i = 0; i < 20; i++)
    for (int j = 0; j < 30; j++) a[i * 30 + j] = n;
}
void fill_both(int *restrict a, int *restrict b) {
  for (long i = 0; i < 100; i++) a[i] = i;
  for (long i = 0; i < 100; i++) b[i] = -i;
}
int edit_distance(const char *s, int m, const char *t, int n, int *row) {
  for (int j = 0; j <= n; j++) row[j] = j;
  for (int i = 1; i <= m; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= n; j++) {
      int cost = minimum(minimum(row[j], row[j - 1]) + 1, diagonal + (s[i - 1] != t[j - 1]));
      diagonal = row[j];
      row[j] = cost;
    }
  }
  return row[n];
}
struct node *find(struct node *n, int key) {
  while (n && n->key != key) n = key < n->key ? n->left : n->right;
  return n;
}
int height(const struct node *n) { return n ? 1 + maximum(height(n->left), height(n->right)) : 0; }
struct node *insert(struct node *n, int key) {
  if (!n) {
    if (!(n = allocate(sizeof *n))) fail(1);
    *n = (struct node){key};
  } else if (key < n->key) n->left = insert(n->left, key);
  else if (key > n->key) n->right = insert(n->right, key);
  else n->weight++;
  return n;
}
static void grow(struct vector *v) {
  int *items = allocate((v->capacity = v->capacity * 2 + 4) * sizeof *items);
  for (unsigned i = 0; i < v->count; i++) items[i] = v->items[i];
  v->items = items;
}
void push(struct vector *v, int x) {
  if (__builtin_expect(v->count == v->capacity, 0)) grow(v);
  v->items[v->count++] = x;
}
int pop(struct vector *v) { if (!v->count) fail(2); return v->items[--v->count]; }
int parse_number(const char **cursor) {
  const char *p = *cursor;
  int value = 0, sign = 1;
  while (is_space(*p)) p++;
  if (*p == '-') sign = -1, p++;
  if (!is_digit(*p)) { error_count++; return 0; }
  do value = value * 10 + *p++ - '0'; while (is_digit(*p));
  *cursor = p;
  return sign * value;
}
static int parse_sum(const char **cursor);
static int parse_term(const char **cursor) {
  if (**cursor != '(') return parse_number(cursor);
  ++*cursor;
  int value = parse_sum(cursor);
  if (*(*cursor)++ != ')') report(3);
  return value;
}
static int parse_sum(const char **cursor) {
  int value = parse_term(cursor);
  while (**cursor == '+') ++*cursor, value += parse_term(cursor);
  return value;
}
int evaluate(const char *text) { return parse_sum(&text); }
int interpret(const u8 *code, struct vector *stack) {
  for (int pc = 0, a;;) switch (code[pc++]) {
    case 0: return pop(stack);
    case 1: push(stack, code[pc++]); break;
    case 2: push(stack, pop(stack) + pop(stack)); break;
    case 3: a = pop(stack); push(stack, a * a); break;
    case 4: if (pop(stack)) pc = code[pc]; else pc++; break;
    case 5: report(pop(stack)); break;
    default: error_count++;
  }
}
int count_words(void) {
  int state = 0, words = 0;
  for (int c; (c = read_byte()) >= 0;) switch (state) {
    case 0: if (!is_space(c)) words++, state = c == '"' ? 2 : 1; break;
    case 1: if (is_space(c)) state = 0; break;
    case 2: state = c == '\\' ? 3 : c == '"' ? 0 : 2; break;
    case 3: state = 2;
  }
  return words;
}
int month_length(int month) {
  switch (month) { case 2: return 28; case 4: case 6: case 9: case 11: return 30; default: return 31; }
}
void drain(int *p, int n, int is_verbose) {
  for (int i = 0; i < n; i++) {
    if (is_verbose) return;
    if (mode) report(p[i]); else p[i] = -p[i];
  }
}
int acquire(int flags) {
  int status = -1, first = read_byte(), second = 0;
  if (first < 0) goto done;
  if (flags & 1 && (second = read_byte()) < 0) goto release;
  if (flags & 2 || first == second) status = 0;
release:
  report(first);
done:
  if (status) error_count++;
  return status;
}
float area(const struct point *p, int n) {
  float sum = 0;
  for (int i = 0, j = n - 1; i < n; j = i++) sum += p[j].x * p[i].y - p[i].x * p[j].y;
  return sum < 0 ? -sum / 2 : sum / 2;
}
