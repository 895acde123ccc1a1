struct Particle {
  float x, y, z;
  float vx, vy, vz;
  float mass, charge;
};

// A struct of arrays. It holds only pointers, so a kernel takes it by value.
struct Columns {
  float* z;
  float* vz;
};

__global__ void split(const Particle* particles, Columns columns, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float z = particles[i].z, vz = particles[i].vz;
  columns.z[i] = z;
  columns.vz[i] = vz;
}

__global__ void fall(Columns columns, int n, float dt) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float vz = columns.vz[i] - 9.8f * dt;
  columns.z[i] += vz * dt;
  columns.vz[i] = vz;
}

__global__ void merge(Particle* particles, Columns columns, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float z = columns.z[i], vz = columns.vz[i];
  particles[i].z = z;
  particles[i].vz = vz;
}

void solve(Particle* particles, float* scratch, int n, int steps, float dt) {
  int blocks = (n + 255) / 256;
  Columns columns = {scratch, scratch + n};
  // The two wasteful passes are made once, however many steps lie between them.
  split<<<blocks, 256>>>(particles, columns, n);
  for (int step = 0; step < steps; step++) fall<<<blocks, 256>>>(columns, n, dt);
  merge<<<blocks, 256>>>(particles, columns, n);
}
