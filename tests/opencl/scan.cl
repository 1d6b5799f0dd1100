// An inclusive prefix sum over each group, with two halves of the LDS in turn.
// LAUNCH: groups=2 size=128
// ARG 0: buffer 1024 = 1 20 300 4000 -5 0x80000000 7
// ARG 1: buffer 1024

#include "common.h"

kernel void scan(global const uint *in, global uint *out) {
  local uint sums[2][128];
  uint lane = get_local_id(0), side = 0;
  sums[0][lane] = in[get_global_id(0)];
  for (uint distance = 1; distance < 128; distance *= 2, side ^= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[side ^ 1][lane] = sums[side][lane] + (lane >= distance ? sums[side][lane - distance] : 0);
  }
  out[get_global_id(0)] = sums[side][lane];
}
