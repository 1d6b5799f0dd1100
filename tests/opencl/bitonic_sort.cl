// Sorts each group's keys with a bitonic network.
// LAUNCH: groups=1 size=128
// ARG 0: buffer 512 = 9 -1 0x80000000 4 4 1000 0x7fffffff

#include "common.h"

kernel void bitonic_sort(global int *keys) {
  local int shared[128];
  uint lane = get_local_id(0);
  shared[lane] = keys[get_global_id(0)] ^ (scramble(lane) & 0xfff);
  for (uint length = 2; length <= 128; length *= 2) {
    for (uint distance = length / 2; distance > 0; distance /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint partner = lane ^ distance;
      if (partner > lane) {
        int mine = shared[lane], theirs = shared[partner];
        if ((mine > theirs) == ((lane & length) == 0)) {
          shared[lane] = theirs;
          shared[partner] = mine;
        }
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  keys[get_global_id(0)] = shared[lane];
}
