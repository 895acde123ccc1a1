struct Particle {
  float x, y, z;
  float vx, vy, vz;
  float mass, charge;
};

__global__ void fall(Particle* particles, int n, float dt) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  particles[i].vz -= 9.8f * dt;
  particles[i].z += particles[i].vz * dt;
}

void solve(Particle* particles, float* scratch, int n, int steps, float dt) {
  int blocks = (n + 255) / 256;
  // TODO: copy z and vz into two arrays in scratch, take the steps there, and copy them back.
  for (int step = 0; step < steps; step++) fall<<<blocks, 256>>>(particles, n, dt);
}
