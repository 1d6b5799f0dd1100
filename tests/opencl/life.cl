// Four generations of Conway's Life on a torus, with one row of 64 cells in each lane.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 512 = 0x1c00e007 0x80000301 0x04488a21 0xf00f0ff0 0x08000400 0x13579bdf 0x00700000

#include "common.h"

kernel void life(global ulong *board) {
  local ulong rows[64];
  uint y = get_local_id(0);
  ulong row = board[y];
  for (int generation = 0; generation < 4; generation++) {
    rows[y] = row;
    barrier(CLK_LOCAL_MEM_FENCE);
    ulong ones = 0, twos = 0, many = 0;
    for (int i = 0; i < 9; i++) {
      ulong neighbour = i == 4 ? 0 : rotate(rows[(y + i / 3 - 1) % 64], (ulong)(i % 3 + 63));
      ulong carry = ones & neighbour;
      ones ^= neighbour;
      many |= twos & carry;
      twos ^= carry;
    }
    row = twos & ~many & (ones | row);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  board[y] = row;
}
