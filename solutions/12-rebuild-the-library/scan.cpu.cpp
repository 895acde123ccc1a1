#include <numeric>

struct alignas(8) Notice { int state, sum; };

void solve(const int* in, int* out, int n, Notice*) { std::exclusive_scan(in, in + n, out, 0); }
