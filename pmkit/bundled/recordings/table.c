void clear_table(long *keys, int count) {
  for (long *key = keys; key != keys + 2 * count; key += 2)
    *key = -4096;
}
