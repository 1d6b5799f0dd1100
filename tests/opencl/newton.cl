// Cube roots by Newton's method, and rounding, in double precision.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 512 = 2f64 1e9f64 0.001f64 27f64 12345.678f64
// ARG 1: buffer 512
// ARG 2: buffer 512

#include "common.h"

#pragma OPENCL FP_CONTRACT OFF

kernel void newton(global const double *in, global double *roots, global long *rounded) {
  uint id = get_global_id(0);
  double value = in[id] + id, root = __builtin_sqrt(value);
  for (int i = 0; i < 6; i++)
    root = (2 * root + value / (root * root)) / 3;
  roots[id] = root;
  rounded[id] = (long)floor(value * -1000.5) + (long)rint(root);
}
