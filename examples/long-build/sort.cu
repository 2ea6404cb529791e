#include <cub/block/block_radix_sort.cuh>

#include "sorters.hpp"

#define TEXT_OF(name) #name
#define NAME_OF(macro) TEXT_OF(macro)

namespace {

constexpr int kThreads = 128;
using Sort = cub::BlockRadixSort<SORTED_TYPE, kThreads, SORTED_ITEMS>;

__global__ void sort_tiles(SORTED_TYPE* keys) {
  __shared__ Sort::TempStorage storage;
  SORTED_TYPE* own = keys + (blockIdx.x * kThreads + threadIdx.x) * SORTED_ITEMS;
  SORTED_TYPE held[SORTED_ITEMS];
  for (int item = 0; item < SORTED_ITEMS; ++item) held[item] = own[item];
  Sort(storage).Sort(held);
  for (int item = 0; item < SORTED_ITEMS; ++item) own[item] = held[item];
}

const Sorter& listed = sorters().emplace_back(
    Sorter{NAME_OF(SORTED_TYPE), SORTED_ITEMS, sizeof(Sort::TempStorage), reinterpret_cast<const void*>(sort_tiles)});

}  // namespace
