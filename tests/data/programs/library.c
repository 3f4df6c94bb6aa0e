// LLVM may turn any code into a call to a library function, so all others count as using abs.
int first(int n) { return n; }
int negative(int n) { return n < 0; }
int abs(int n) { return negative(n) ? -n : n; }

// This one has the name, but not the type.
char strlen(const char *text) { return *text; }
