#include <cub/block/block_radix_sort.cuh>

#include "sorters.hpp"

#define TEXT_OF(name) #name
#define NAME_OF(macro) TEXT_OF(macro)

namespace {

constexpr int kThreads = 128;
using Sort = cub::BlockRadixSort<KEY, kThreads, ITEMS>;

__global__ void sort_tiles(KEY* keys) {
  __shared__ Sort::TempStorage storage;
  KEY* own = keys + (blockIdx.x * kThreads + threadIdx.x) * ITEMS;
  KEY held[ITEMS];
  for (int item = 0; item < ITEMS; ++item) held[item] = own[item];
  Sort(storage).Sort(held);
  for (int item = 0; item < ITEMS; ++item) own[item] = held[item];
}

const Sorter& listed = sorters().emplace_back(
    Sorter{NAME_OF(KEY), ITEMS, sizeof(Sort::TempStorage), reinterpret_cast<const void*>(sort_tiles)});

}  // namespace
