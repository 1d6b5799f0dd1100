// Structures in a buffer, as a kernel's argument, and passed to and from a function that is not inlined.
// LAUNCH: groups=1 size=64
// ARG 0: buffer 1536 = 1.5 -4.0 100 0x00070003 5i64 8.0 2.5 -3 0x00ff0102 -1i64
// ARG 1: 0.5 6.0 3

#include "common.h"

#pragma OPENCL FP_CONTRACT OFF

typedef struct {
  float place, speed;
  int energy;
  uchar kind, bounces;
  short charge;
  long age;
} Particle;

typedef struct {
  float step, wall;
  int steps;
} World;

__attribute__((noinline)) static Particle advance(Particle particle, World world) {
  particle.place += particle.speed * world.step;
  if (fabs(particle.place) > world.wall) {
    particle.speed = -particle.speed;
    particle.bounces++;
    particle.energy -= particle.charge * particle.kind;
  }
  particle.age++;
  return particle;
}

kernel void particles(global Particle *all, World world) {
  uint id = get_global_id(0);
  Particle particle = all[id];
  particle.speed += id * 0.25f;
  for (int i = 0; i < world.steps; i++)
    particle = advance(particle, world);
  all[id] = particle;
}
