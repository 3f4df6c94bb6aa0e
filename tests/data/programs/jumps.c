// Control flow that no loop statement makes.
int step(int);
_Noreturn void stop(void);

// The block that comes first in the text is the last to run.
int backwards(int n) {
  goto second;
first:
  if (step(n--))
    goto first;
  return n;
second:
  if (step(n++))
    goto second;
  goto first;
}

// Two ways into one cycle, so it is no loop.
int irreducible(int n) {
  if (n & 1)
    goto odd;
even:
  n = step(n);
odd:
  if (step(n + 1))
    goto even;
  return n;
}

int machine(int state) {
  for (;;)
    switch (step(state)) {
    case 0:
      return state;
    case 1:
    case 2:
      state++;
    case 3:
      while (step(state))
        state--;
      break;
    case 4:
      stop();
    default:
      continue;
    }
}

void serve(int mode) {
  if (mode)
    for (;;) {
      if (step(1))
        step(2);
      else
        while (step(3))
          step(4);
    }
  for (;;)
    step(5);
}

int unreached(int n) {
  return step(n);
again:
  if (step(n))
    goto again;
  return 0;
}

int threaded(const char *code) {
  static void *const table[] = {&&add, &&done};
  int total = 0;
add:
  total = step(total);
  goto *table[*code++ & 1];
done:
  __asm__ goto("" : : : : add);
  return total;
}
