int count_multiples(int n, int a, int b) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (i % (a * b) == 0)
      count++;
  return count;
}
