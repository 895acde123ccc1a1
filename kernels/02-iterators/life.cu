#include <cuda/std/mdspan>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/universal_vector.h>

void solve(thrust::universal_vector<unsigned char>& cells, int rows, int cols, int generations) {
  for (int generation = 0; generation < generations; generation++) {
    cuda::std::mdspan board(thrust::raw_pointer_cast(cells.data()), rows, cols);

    // TODO: this overwrites cells that their neighbours have yet to read.
    thrust::tabulate(thrust::device, cells.begin(), cells.end(), [=] __host__ __device__ (int i) {
      int row = i / cols, col = i % cols;
      int neighbours = -board(row, col);  // the loops count the cell itself too
      for (int r = row - 1; r <= row + 1; r++)
        for (int c = col - 1; c <= col + 1; c++)
          neighbours += board(r, c);  // TODO: (r, c) may lie beyond an edge.
      return neighbours == 3 || (neighbours == 2 && board(row, col) == 1);
    });
  }
}
