// A ChaCha block with eight rounds, on rows of four words.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 4096
// ARG 1: 0x03020100 0x07060504 0x0b0a0908 0x0f0e0d0c 0x13121110 0x17161514 0x1b1a1918 0x1f1e1d1c

#include "common.h"

static void mix_rows(uint4 *a, uint4 *b, uint4 *c, uint4 *d) {
  *a += *b, *d = rotate(*d ^ *a, (uint4)16);
  *c += *d, *b = rotate(*b ^ *c, (uint4)12);
  *a += *b, *d = rotate(*d ^ *a, (uint4)8);
  *c += *d, *b = rotate(*b ^ *c, (uint4)7);
}

kernel void chacha(global uint16 *stream, uint8 key) {
  uint id = get_global_id(0);
  uint16 start = (uint16)(0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, key, id, 0, 0, 0);
  uint4 a = start.s0123, b = start.s4567, c = start.s89ab, d = start.scdef;
  for (int round = 0; round < 8; round += 2) {
    mix_rows(&a, &b, &c, &d);
    b = b.yzwx, c = c.zwxy, d = d.wxyz;
    mix_rows(&a, &b, &c, &d);
    b = b.wxyz, c = c.zwxy, d = d.yzwx;
  }
  stream[id] = start + (uint16)(a, b, c, d);
}
