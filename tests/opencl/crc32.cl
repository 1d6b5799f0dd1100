// CRC-32, with a table that the group first builds in the LDS.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 512 = 0x34333231 0x38373635 0x00ff8039
// ARG 1: buffer 256

#include "common.h"

kernel void crc32(global const uchar *bytes, global uint *sums) {
  local uint table[256];
  uint lane = get_local_id(0);
  for (uint i = lane; i < 256; i += 64) {
    uint entry = i;
    for (int bit = 0; bit < 8; bit++)
      entry = entry & 1 ? entry >> 1 ^ 0xedb88320u : entry >> 1;
    table[i] = entry;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint crc = ~lane;
  for (uint i = 0; i < 8; i++)
    crc = table[(crc ^ bytes[lane * 8 + i]) & 255] ^ crc >> 8;
  sums[lane] = ~crc;
}
