int search_sorted(const int *values, int count, int key) {
  int low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (values[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

int count_digits(unsigned value) {
  int count = 0;
  for (; value; value /= 10)
    count++;
  return count;
}
