// Follows flat pointers from a buffer, with a class, a structure as an argument, and a constant table.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 48 = &arg0+32 7 0 &buffer2 -2 1 &arg0+16 1000 2
// ARG 1: buffer 256
// ARG 2: 31 5
// BUFFER 2: 16 = 0i64 55 3

#include "common.hip.h"

struct Node {
  const Node *next;
  unsigned value, kind;
};

struct Hasher {
  unsigned factor, state;
  __device__ void add(unsigned value) { state = state * factor + value; }
};

static __constant__ const unsigned salts[4] = {0x9e3779b9, 17, 0xffff0000, 12345};

__global__ void linked_list(const Node *nodes, unsigned *hashes, Hasher hasher) {
  unsigned id = lane_in_grid();
  for (const Node *node = nodes + id % 3; node; node = node->next)
    hasher.add(node->value ^ salts[(node->kind + id) % 4]);
  hashes[id] = hasher.state;
}
