// A leaky activation in packed half precision, and conversions to and from it.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 512 = 1.5f16 -0.25f16 1000f16 -65504f16 0.0001f16 3.140625f16 -7f16 0f16 0.3333f16 42f16
// ARG 1: buffer 512
// ARG 2: buffer 256
// ARG 3: 0.75f16

#include "common.h"

#pragma OPENCL FP_CONTRACT OFF

kernel void half_layer(global const half4 *in, global half4 *out, global float *sums, half scale) {
  uint id = get_global_id(0);
  half4 value = in[id] * scale + (half)((int)id - 32);
  out[id] = value < (half)0 ? value * (half)0.125 : value;
  float4 wide = convert_float4(value);
  sums[id] = wide.x + wide.y + wide.z + (float)(half)(wide.w * 0.1f);
}
