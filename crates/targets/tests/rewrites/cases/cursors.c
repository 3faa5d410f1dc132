/* A variable that is private to the outer loop, and that an inner loop advances. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int n = atoi(argv[argc - 1]), m = argc + 3, k, *grid = calloc(n * m + 1, sizeof(int)), *ends = calloc(n + 1, sizeof(int));
    for (int i = 0; i < n; i++) { // random
        k = i * m;
        for (int j = 0; j < m; j++) {
            grid[k] += j;
            k++;
        }
        int sum = k;
        for (int j = 0; j < n; j++)
            sum += j ^ i;
        ends[i] = sum;
    }
    for (int i = 0; i < n; i++)
        printf("%d %d\n", grid[i * m + i % m], ends[i]);
    free(grid), free(ends);
}
