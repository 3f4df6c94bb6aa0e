// The program of the bundled recordings: it finds the most common value in a range.

static int clamp(int value, int low, int high) {
  if (value < low)
    return low;
  return value > high ? high : value;
}

void count_values(const int *values, int count, int *bins, int bin_count) {
  for (int i = 0; i < count; i++)
    bins[clamp(values[i], 0, bin_count - 1)]++;
}

int find_mode(const int *bins, int bin_count) {
  int mode = 0;
#pragma clang loop unroll(disable)
  for (int i = 1; i < bin_count; i++)
    if (bins[i] > bins[mode])
      mode = i;
  return mode;
}
