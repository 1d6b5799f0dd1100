// Escape times, so that the lanes leave a loop one by one.
// LAUNCH: groups=2,1 size=8,8
// ARG 0: buffer 256
// ARG 1: -2.0 -1.0
// ARG 2: 0.1875

#include "common.h"

#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global ushort *times, float2 corner, float pitch) {
  uint x = get_global_id(0), y = get_global_id(1), time = 0;
  float2 c = corner + (float2)(x, y) * pitch, z = 0;
  for (; time < 40 && z.x * z.x + z.y * z.y <= 4; time++)
    z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  times[y * get_global_size(0) + x] = time;
}
