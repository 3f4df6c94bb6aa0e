// Loops side by side and inside each other, with every way of leaving one.
int sum(int *cells, int rows, int columns) {
  int total = 0;
  for (int row = 0; row < rows; row++) {
    for (int column = 0; column < columns; column++)
      total += cells[row * columns + column];
    int left = row;
    while (left > 1) {
      do
        total ^= cells[left--];
      while (total & 4);
    }
  }
  while (total > 100)
    total /= 3;
  return total;
}

int find(volatile int *cells, int size, int wanted) {
  if (size < 8) {
    for (int i = 0; i < size; i++)
      if (cells[i] == wanted)
        return i;
  } else {
    for (int i = size; i--;) {
      if (cells[i] < 0)
        continue;
      if (cells[i] == wanted)
        break;
      cells[i] = 0;
    }
  }
  return -1;
}

int straight(int x) { return x + 1; }
