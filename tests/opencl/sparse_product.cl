// A sparse matrix in compressed rows times a vector, then a binary search for the result.
// LAUNCH: groups=1 size=8
// ARG 0: buffer 36 = 0 3 3 4 9 11 12 12 16
// ARG 1: buffer 64 = 0 5 7 2 1 3 4 6 7 0 2
// ARG 2: buffer 64 = 3 -1 4 -1 5 -9 2
// ARG 3: buffer 32 = -20 -3 0 1 8 15 40 90
// ARG 4: buffer 64

#include "common.h"

kernel void sparse_product(global const uint *starts, global const uint *columns, global const int *entries,
                           constant int *sorted, global int2 *out) {
  uint row = get_global_id(0), low = 0, high = 8;
  int sum = 0;
  for (uint i = starts[row]; i < starts[row + 1]; i++)
    sum += entries[i] * sorted[columns[i]];
  while (low < high) {
    uint middle = (low + high) / 2;
    if (sorted[middle] < sum)
      low = middle + 1;
    else
      high = middle;
  }
  out[row] = (int2)(sum, low);
}
