// Powers and greatest common divisors, which divide in 32 and 64 bits in divergent loops.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 256 = 0xfffffffb 65537 1000000007 3 0x80000000
// ARG 1: buffer 512

#include "common.h"

kernel void modular_power(global const uint *moduli, global uint2 *out) {
  uint id = get_global_id(0), modulus = moduli[id];
  ulong base = scramble(id + 1) % modulus, power = 1;
  for (uint exponent = id * 5; exponent != 0; exponent >>= 1) {
    if (exponent & 1)
      power = power * base % modulus;
    base = base * base % modulus;
  }
  uint a = scramble(id), b = 720720;
  while (b != 0) {
    uint rest = a % b;
    a = b, b = rest;
  }
  out[id] = (uint2)(power, a);
}
