#pragma once

#include <cstddef>
#include <vector>

struct Sorter {
  const char* key;
  int items;
  std::size_t shared_bytes;
  const void* kernel;
};

inline std::vector<Sorter>& sorters() {
  static std::vector<Sorter> all;
  return all;
}
