// Multiplies square matrices in tiles of 8 by 8.
// LAUNCH: groups=2,2 size=8,8
// ARG 0: buffer 1024 = 1.0 -2.5 0.375 7.0 -0.125
// ARG 1: buffer 1024 = 0.5 3.0 -1.25 9.0 0.0 -6.0 2.0
// ARG 2: buffer 1024
// ARG 3: 16

#include "common.h"

kernel void matrix_product(global const float *a, global const float *b, global float *c, uint side) {
  local float tile_a[8][8], tile_b[8][8];
  uint x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (uint start = 0; start < side; start += 8) {
    tile_a[y][x] = a[row * side + start + x];
    tile_b[y][x] = b[(start + y) * side + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < 8; k++)
      sum += tile_a[y][k] * tile_b[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * side + column] = sum;
}
