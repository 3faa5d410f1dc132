#include "data.h"

#define N 40
#define STRIDE (N + 2)

static double left[N][N], right[N][N], flat[N * STRIDE];
static int i, j, k;

static void rows_product(double **a, double **b, double **c, int n)
{
    int row, column, inner;
    register double sum;
    for (row = 0; row < n; row++) // shows: operands packed in panels
        for (column = 0; column < n; column++) {
            sum = c[row][column];
            for (inner = 0; inner <= row; inner++)
                sum -= a[inner][row] * b[inner][column];
            c[row][column] = sum;
        }
}

static void fixed_product(void)
{
    for (i = 0; i < N; i++) // shows: operands packed in panels
        for (j = 0; j < N; j++)
            for (k = 0; k < N; k++)
                flat[(i + 1) * STRIDE - 1 - j] += 2 * (left[i][k] * right[k][j]);
}

static void table(int n, long *score)
{
    unsigned x, y;
    for (x = 1; x < (unsigned)n; x++) // shows: wavefronts of tiles
        for (y = 1; y < (unsigned)n; y++) {
            long up = score[(x - 1) * n + y] + 1, back = score[x * n + y - 1] + (x * y) % 3;
            score[x * n + y] = up < back ? up : back;
        }
}

static double **rows(double *all, int n)
{
    double **table = malloc((n + 1) * sizeof *table);
    int row;
    for (row = 0; row < n; row++)
        table[row] = all + (n - 1 - row) * n;
    return table;
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 0, at;
    double *a = values(n * n, 97), *b = values(n * n, 97), *c = values(n * n, 97), *start = values(N * N, 97);
    long *score = calloc(n * n + 1, sizeof *score), total = 0;
    rows_product(rows(a, n), rows(b, n), rows(c, n), n);
    show("rows", c, n * n);
    for (at = 0; at < N * N; at++)
        left[at / N][at % N] = right[at % N][at / N] = start[at];
    fixed_product();
    show("fixed", flat, N * STRIDE);
    table(n, score);
    for (at = 0; at < n * n; at++)
        total += score[at] * (at % 7);
    printf("%ld\n", total);
    return 0;
}
