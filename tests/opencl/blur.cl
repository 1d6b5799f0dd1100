// A 3 by 3 stencil over pixels, with clamped edges and weights in constant memory.
// LAUNCH: groups=2,2 size=8,4
// ARG 0: buffer 512 = 0xff000080 0x10e0a0ff 0x00000000 0xffffffff 0x7f80817e
// ARG 1: buffer 512

#include "common.h"

constant int weights[3][3] = {{-1, 2, -1}, {2, 12, 2}, {-1, 2, -1}};

kernel void blur(global const uchar4 *in, global uchar4 *out) {
  int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
  int4 sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) {
      uchar4 pixel = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
      sum += convert_int4(pixel) * weights[dy + 1][dx + 1];
    }
  out[y * width + x] = convert_uchar4_sat(sum >> 4);
}
