// libclc's functions that have one right result.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 256 = 5.5 -1234.75 1e10 0.3 -0.5 2.5 77.0
// ARG 1: buffer 1536

#include "common.h"

kernel void maths_exact(global const float *in, global float *out) {
  int id = get_global_id(0), exponent;
  float x = in[id] * (id + 1);
  out[id] = fmod(x, 3.25f);
  out[64 + id] = sqrt(fabs(x));
  out[128 + id] = frexp(x, &exponent);
  out[192 + id] = ldexp(x, id - 32 - exponent);
  out[256 + id] = round(x) - trunc(x);
  out[320 + id] = nextafter(x, 1.0f);
}
