// One step of gravity between all pairs, with the bodies staged in the LDS.
// LAUNCH: groups=1 size=32
// ARG 0: buffer 512 = 1.0 2.0 -3.0 4.0 0.5 -7.25 1.5 2.0 9.0 0.125 6.0 1.0
// ARG 1: buffer 512 = 0.25 -0.5 1.0 0.0
// ARG 2: 0.01

#include "common.h"

#pragma OPENCL FP_CONTRACT OFF

kernel void n_body(global const float4 *bodies, global float4 *velocities, float step) {
  local float4 staged[32];
  uint id = get_local_id(0);
  float4 self = bodies[id] + (float4)(id, 0, 0, 0);
  staged[id] = self;
  barrier(CLK_LOCAL_MEM_FENCE);
  float3 pull = 0;
  for (uint i = 0; i < 32; i++) {
    float3 to = staged[i].xyz - self.xyz;
    float squared = to.x * to.x + to.y * to.y + to.z * to.z + 0.5f;
    pull += to * (staged[i].w / (squared * sqrt(squared)));
  }
  velocities[id].xyz += pull * step;
}
