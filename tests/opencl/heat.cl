// One step of a seven-point stencil in three dimensions, in double precision.
// LAUNCH: groups=2,1,2 size=4,8,2
// ARG 0: buffer 2048 = 20f64 100f64 -3.5f64 0.25f64 64f64
// ARG 1: buffer 2048
// ARG 2: 0.125f64

#include "common.h"

kernel void heat(global const double *in, global double *out, double rate) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  int width = get_global_size(0), height = get_global_size(1), depth = get_global_size(2);
  int plane = width * height, i = z * plane + y * width + x;
  if (x == 0 || y == 0 || z == 0 || x == width - 1 || y == height - 1 || z == depth - 1) {
    out[i] = in[i];
    return;
  }
  double around = in[i - 1] + in[i + 1] + in[i - width] + in[i + width] + in[i - plane] + in[i + plane];
  out[i] = fma(rate, fma(-6.0, in[i], around), in[i]);
}
