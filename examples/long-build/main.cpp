// Lists the kernels that were linked in, which needs no GPU.
#include <cstdio>

#include "sorters.hpp"

int main() {
  for (const Sorter& sorter : sorters()) {
    std::printf("%d %s keys for each thread, in %zu bytes\n", sorter.items, sorter.key, sorter.shared_bytes);
  }
  return sorters().size() == 12 ? 0 : 1;
}
