// Each lane sorts a private array, which it indexes by values known only at run time.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 1536 = 0x7fff8000 0x00010002 0xfff01234 0x43210000 0x00ffff00 0x5a5aa5a5 0x13572468

#include "common.h"

kernel void insertion_sort(global short *rows) {
  global short *row = rows + 12 * get_global_id(0);
  short sorted[12];
  for (int count = 0; count < 12; count++) {
    short key = row[count];
    int place = count;
    for (; place > 0 && sorted[place - 1] > key; place--)
      sorted[place] = sorted[place - 1];
    sorted[place] = key;
  }
  for (int i = 0; i < 12; i++)
    row[i] = sorted[i];
}
