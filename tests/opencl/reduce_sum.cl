// Sums each group's inputs in a tree in the LDS.
// LAUNCH: groups=2 size=128
// ARG 0: buffer 1024 = 3 -7 0x7fffffff 12345 -99999
// ARG 1: buffer 8
// ARG 2: local 512

#include "common.h"

kernel void reduce_sum(global const uint *in, global uint *sums, local uint *partial) {
  uint lane = get_local_id(0);
  partial[lane] = in[get_global_id(0)];
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < stride)
      partial[lane] += partial[lane + stride];
  }
  if (lane == 0)
    sums[get_group_id(0)] = partial[0];
}
