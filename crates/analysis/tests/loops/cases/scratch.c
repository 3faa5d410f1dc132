#include <stdio.h>
#include <stdlib.h>

double out[64][64], in[64][64], table[64];
int verbose, width, limit;

static void fill(double (*rows)[4], int n, double value) {
    for (int i = 0; i < n; i++)
        for (int m = 0; m < 4; m++)
            rows[i][m] = value + m;
}

void sizes(int n, int filled, int used) {
    double (*rows)[4] = malloc(sizeof *rows * 64);
    for (int k = 0; k < n; k++) { // => guarded last(rows[]) if(filled>used)
        fill(rows, filled, in[k][0]);
        for (int i = 0; i < used; i++)
            out[k][i] = rows[i][1] + rows[i + 1][3];
    }
    for (int k = 0; k < n; k++) { // => serial flow
        fill(rows, filled, in[k][0]);
        for (int i = 0; i < filled; i++)
            out[k][i] = rows[i + 1][3];
        rows[filled][3] = k;
    }
    for (int k = 0; k < n; k++) { // => serial flow
        for (int i = 0; i < filled; i++)
            rows[i][0] = rows[i][2] = in[k][i];
        for (int i = 0; i < used; i++)
            rows[i][1] += rows[i][0] * rows[i][1];
    }
    table[0] = rows[0][0];
}

void butterflies(int n, int levels, double *restrict work) {
    for (int k = 0; k < n; k++) { // => guarded last(work[]) rehearsed(work) assumed
        for (int i = 0; i < width; i++)
            work[i] = in[k][i];
        for (int level = 0; level < levels; level++)
            for (int i = 0; i < width; i++)
                work[i] += work[i ^ (1 << level)];
        out[k][0] = work[0];
    }
    for (int k = 0; k < n; k++) { // => unknown
        for (int i = 0; i < width; i++)
            work[i] = in[k][i];
        out[k][0] = work[width ^ k];
    }
    for (int k = 0; k < n; k++) { // => unknown
        for (int i = 0; i < width; i++)
            if (in[k][i] > 0)
                work[i ^ 1] = in[k][i];
        out[k][0] = work[0];
    }
    int turn = 0;
    for (int k = 0; k < n; k++) { // => unknown
        for (int i = 0; i < width; i++)
            work[i ^ turn] = in[k][i];
        out[k][0] = work[0];
        turn += 8;
    }
}

void flags(int n) {
    for (int k = 0; k < n; k++) { // => guarded if(verbose==0)
        if (k % 10 == 0 && verbose)
            printf("%d\n", k);
        out[k][0] = in[k][0];
    }
    for (int k = 0; k < n; k++) { // => guarded if(width<=limit)
        if (width <= limit)
            out[k][0] = in[k][0];
        else
            exit(1);
    }
    for (int k = 0; k < n; k++) { // => serial
        if (k % 10 == 0 || verbose)
            printf("%d\n", k);
        out[k][0] = in[k][0];
    }
    for (int k = 0; k < n; k++) { // => serial
        if (verbose)
            printf("%d\n", k);
        verbose = in[k][0] > 0;
        out[k][0] = 1;
    }
    for (int k = 0; k < n; k++) { // => serial
        if (table[3] > 0)
            printf("%d\n", k);
        table[k] = 1;
    }
    for (int k = 0; k < n; k++) // => serial
        if (verbose)
            printf("%d\n", k);
}

void doubled_rows(int n, int m, int count, void *data) {
    double (*fine)[n][m] = data;
    for (int k = 0; k < count; k++) // => parallel
        for (int j = 0; j < count; j++)
            for (int i = 0; i < count; i++) {
                fine[2 * k][2 * j + 1][2 * i] += 1;
                fine[2 * k + 1][2 * j][2 * i + 1] += 1;
            }
}
