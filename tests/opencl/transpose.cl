// Transposes a matrix through a padded tile.
// LAUNCH: groups=2,1 size=16,16
// ARG 0: buffer 2048 = 1 2 3 4 5 6 7 8 9 10 11 12 13
// ARG 1: buffer 2048

#include "common.h"

kernel void transpose(global const uint *in, global uint *out) {
  local uint tile[16][17];
  uint x = get_local_id(0), y = get_local_id(1);
  tile[y][x] = in[get_global_id(1) * get_global_size(0) + get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(get_group_id(0) * 16 + y) * get_global_size(1) + get_group_id(1) * 16 + x] = tile[x][y];
}
