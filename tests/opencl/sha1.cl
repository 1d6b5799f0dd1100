// SHA-1's compression of one block in each lane.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 4096 = 0x61626380 0 0x12345678 0xffffffff 24
// ARG 1: buffer 1280 = 0x67452301 0xefcdab89 0x98badcfe 0x10325476 0xc3d2e1f0

#include "common.h"

kernel void sha1(global const uint *blocks, global uint *states) {
  uint id = get_global_id(0), window[16];
  global uint *state = states + 5 * id;
  uint a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
  for (uint t = 0; t < 80; t++) {
    uint word = t < 16 ? blocks[16 * id + t]
                       : rotate(window[(t + 13) % 16] ^ window[(t + 8) % 16] ^ window[(t + 2) % 16] ^ window[t % 16], 1u);
    window[t % 16] = word;
    switch (t / 20) {
    case 0: word += bitselect(d, c, b) + 0x5a827999; break;
    case 1: word += (b ^ c ^ d) + 0x6ed9eba1; break;
    case 2: word += (b & c | b & d | c & d) + 0x8f1bbcdc; break;
    default: word += (b ^ c ^ d) + 0xca62c1d6;
    }
    word += rotate(a, 5u) + e;
    e = d, d = c, c = rotate(b, 30u), b = a, a = word;
  }
  state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e;
}
