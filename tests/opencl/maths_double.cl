// libclc's functions in double precision.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 512 = 0.1f64 1f64 7.5f64 300f64 1e-4f64
// ARG 1: buffer 2048

#include "common.h"

kernel void maths_double(global const double *in, global double *out) {
  uint id = get_global_id(0);
  double x = fma(id, 0.03125, in[id]);
  out[id] = exp(x);
  out[64 + id] = log(x);
  out[128 + id] = sin(x);
  out[192 + id] = fmod(x, 0.3);
}
