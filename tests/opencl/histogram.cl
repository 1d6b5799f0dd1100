// Counts bytes in the LDS, then adds each group's counts to the total.
// LAUNCH: groups=3 size=64
// ARG 0: buffer 1000 = 0x01fe8033 0x10203040 0xdeadbeef 0x00c0ffee 0x7f7f7f80
// ARG 1: 1000
// ARG 2: buffer 128

#include "common.h"

kernel void histogram(global const uchar *bytes, uint count, global uint *totals) {
  local uint bins[32];
  uint lane = get_local_id(0);
  if (lane < 32)
    bins[lane] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0))
    atomic_inc(&bins[bytes[i] >> 3]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane < 32)
    atomic_add(&totals[lane], bins[lane]);
}
