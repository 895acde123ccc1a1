struct Particle {
  float x, y, z;
  float vx, vy, vz;
  float mass, charge;
};

void solve(Particle* particles, float*, int n, int steps, float dt) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < n; i++) {
      particles[i].vz -= 9.8f * dt;
      particles[i].z += particles[i].vz * dt;
    }
  }
}
