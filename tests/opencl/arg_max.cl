// Finds the greatest 64-bit value and its first place, with a ragged end.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 1600 = 5i64 -9i64 0x123456789i64 0x7000000000000000i64 77i64
// ARG 1: 200
// ARG 2: buffer 16

#include "common.h"

kernel void arg_max(global const long *in, uint count, global long *out) {
  local long values[64];
  local uint places[64];
  uint lane = get_local_id(0), place = 0;
  long best = LONG_MIN;
  for (uint i = lane; i < count; i += 64) {
    long value = in[i] ^ scramble(i);
    if (value > best)
      best = value, place = i;
  }
  values[lane] = best;
  places[lane] = place;
  for (uint stride = 32; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < stride && values[lane + stride] > values[lane]) {
      values[lane] = values[lane + stride];
      places[lane] = places[lane + stride];
    }
  }
  if (lane == 0) {
    out[0] = values[0];
    out[1] = places[0];
  }
}
