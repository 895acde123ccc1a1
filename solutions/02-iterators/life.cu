#include <cuda/std/mdspan>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/universal_vector.h>

void solve(thrust::universal_vector<unsigned char>& cells, int rows, int cols, int generations) {
  // Allocating costs more than a generation does, so it happens once.
  thrust::universal_vector<unsigned char> next(cells.size());

  for (int generation = 0; generation < generations; generation++) {
    // A view keeps its pointer through a swap, so each generation makes a new one.
    cuda::std::mdspan board(thrust::raw_pointer_cast(cells.data()), rows, cols);

    thrust::tabulate(thrust::device, next.begin(), next.end(), [=] __host__ __device__ (int i) {
      int row = i / cols, col = i % cols;
      int neighbours = -board(row, col);  // the loops count the cell itself too
      for (int r = row - 1; r <= row + 1; r++)
        for (int c = col - 1; c <= col + 1; c++)
          if (r >= 0 && r < rows && c >= 0 && c < cols) neighbours += board(r, c);
      return neighbours == 3 || (neighbours == 2 && board(row, col) == 1);
    });
    cells.swap(next);
  }
}
