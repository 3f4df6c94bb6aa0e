int scale(int x, int y, int divisor) {
  int quotient = x * 8 / divisor;
  return quotient + (x + y) * (x + y);
}
