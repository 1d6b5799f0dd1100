// The integer built-ins on vectors of several widths.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 1024 = 0x80007fff 0xffff0001 0x12345678 0 0x7f80ff01 0x80000000 0x00ffffff
// ARG 1: buffer 4096

#include "common.h"

kernel void integer_vectors(global const uint4 *in, global uint4 *out) {
  uint id = get_global_id(0);
  uint4 a = in[id], b = in[63 - id] ^ scramble(id);
  out[4 * id] = as_uint4(add_sat(as_short8(a), as_short8(b))) ^ as_uint4(sub_sat(as_uchar16(a), as_uchar16(b)));
  out[4 * id + 1] = mul_hi(a, b) + mad24(a & 0xffffff, b >> 8, a) + hadd(a, b);
  out[4 * id + 2] = clz(a) + (popcount(b) << 8) + (abs_diff(as_int4(a), as_int4(b)) << 16);
  out[4 * id + 3] = select(shuffle(a, b), as_uint4(max(as_long2(a), as_long2(b))), a < b);
}
