// libclc's exponentials, logarithms and powers.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 256 = 1.0 0.03125 2.71828 10.0 0.7 80.0 1e-3
// ARG 1: buffer 1024

#include "common.h"

kernel void maths_exponential(global const float *in, global float *out) {
  uint id = get_global_id(0);
  float x = fma(id, 0.0625f, in[id]);
  out[id] = exp(-x);
  out[64 + id] = log(x);
  out[128 + id] = pow(x, 2.5f);
  out[192 + id] = tanh(x);
}
