// libclc's trigonometry, with arguments on both sides of its switch to a long reduction.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 256 = 0.0 0.5 -3.14159 100.25 1e7 -3e20 1e-5
// ARG 1: buffer 768

#include "common.h"

kernel void maths_trigonometry(global const float *in, global float *out) {
  uint id = get_global_id(0);
  float x = in[id] * (id + 1);
  out[id] = sin(x);
  out[64 + id] = cos(x);
  out[128 + id] = atan2(x, 2.0f);
}
