// The program of the stored results. With -DWITH_MPI, it is a job.
#include <stdlib.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { n = 256 };

static double field[n][n];

static inline double blend(double a, double b) { return 0.5 * a + b; }

__attribute__((noipa)) static void by_rows(const double* weights) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) field[i][j] = blend(field[i][j], weights[j]);
}

__attribute__((noipa)) static void by_columns(const double* weights) {
  for (int j = n - 1; j >= 0; j--)
    for (int i = n - 1; i >= 0; i--) field[i][j] = field[i][j] / 3 + weights[i];
}

__attribute__((noipa)) static void solve(double* weights) {
  for (int step = 0; step < 2000; step++) {
    by_rows(weights);
    by_columns(weights);
#ifdef WITH_MPI
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Sendrecv_replace(weights, n, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, weights, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
#endif
  }
}

int main(void) {
  double* weights = calloc(n, sizeof(double));
#ifdef WITH_MPI
  MPI_Init(NULL, NULL);
  solve(weights);
  MPI_Finalize();
#else
  solve(weights);
#endif
  free(weights);
}
