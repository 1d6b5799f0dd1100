// Atomics on cells that all lanes share, and on cells that each lane owns.
// LAUNCH: groups=2 size=64
// ARG 0: buffer 24 = 0 0 -1 0 -1 0
// ARG 1: buffer 512 = 5 6 7
// ARG 2: buffer 512

#include "common.h"

kernel void atomics(global uint *shared, global uint *own, global uint *old) {
  uint id = get_global_id(0), value = scramble(id + 1);
  atomic_add(&shared[0], value);
  atomic_max(&shared[1], value);
  atomic_min(&shared[2], value);
  atomic_or(&shared[3], 1u << id % 29);
  atomic_and(&shared[4], value | 0xffff0ff0);
  atomic_xor(&shared[5], value);
  uint swapped = atomic_cmpxchg(&own[id], 6, value);
  old[id] = swapped + atomic_sub(&own[id], id);
}
