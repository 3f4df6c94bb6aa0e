// Not part of the catalog's corpus.
#include <bitset>
#include <list>

int sum_primes(std::list<int> &numbers) {
  std::bitset<256> is_composite;
  for (int i = 2; i < 16; i++)
    for (int j = i * i; j < 256; j += i) is_composite.set(j);
  numbers.sort();
  numbers.unique();
  int sum = 0;
  for (int number : numbers) sum += is_composite.test(number) ? 0 : number;
  return sum + is_composite.count();
}
