// What all the OpenCL kernels share.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// libclc's get_global_id adds an offset from Mesa's implicit arguments, where amdhsa has a count of groups.
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))

// libclc's barrier has a fence before it alone. LLVM's memory model also wants one after it.
#define barrier(flags) (barrier(flags), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))

// Spreads an index over 32 bits, so that lanes differ although a buffer repeats a few words.
static inline uint scramble(uint x) {
  x = (x ^ (x >> 15)) * 0x2c1b3c6du;
  x = (x ^ (x >> 12)) * 0x297a2d39u;
  return x ^ (x >> 15);
}
