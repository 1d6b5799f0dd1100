// A dot product through dynamic LDS, a lambda and an atomic sum.
// LAUNCH: groups=2 size=128 lds=1024
// ARG 0: buffer 1200 = 3 -4 100000 0x7fffffff 9
// ARG 1: buffer 1200 = -1 70000 5
// ARG 2: 300
// ARG 3: buffer 8

#include "common.hip.h"

template <typename T, typename Combine> static __device__ T reduce(T *cells, T value, Combine combine) {
  unsigned lane = lane_in_group();
  cells[lane] = value;
  for (unsigned stride = __builtin_amdgcn_workgroup_size_x() / 2; stride > 0; stride /= 2) {
    synchronize();
    if (lane < stride)
      cells[lane] = combine(cells[lane], cells[lane + stride]);
  }
  synchronize();
  return cells[0];
}

__global__ void dot_product(const int *a, const int *b, unsigned count, unsigned long *total) {
  extern __shared__ unsigned long cells[];
  unsigned long sum = 0;
  for (unsigned i = lane_in_grid(); i < count; i += 256)
    sum += (long)a[i] * b[i];
  sum = reduce(cells, sum, [](unsigned long x, unsigned long y) { return x + y; });
  if (lane_in_group() == 0)
    __hip_atomic_fetch_add(total, sum, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
