// The 64-bit FNV-1a hash of strings whose lengths differ between lanes.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 1024 = 0x6c6c6548 0x77202c6f 0x646c726f 0xc3a9ff21 0x80706050
// ARG 1: buffer 512

#include "common.h"

kernel void fnv(global const uchar *text, global ulong *hashes) {
  size_t id = get_global_id(0);
  ulong hash = 0xcbf29ce484222325ul;
  for (uint i = 0; i < id % 17; i++)
    hash = (hash ^ text[id * 15 + i]) * 0x100000001b3ul;
  hashes[id] = hash;
}
