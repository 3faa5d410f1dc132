/* Sums that wrap in narrow types, and flags that hold no valid value until the loop stores one. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    int n = atoi(argv[argc - 1]), m = argc + 5, *rows = calloc(n + 1, sizeof(int));
    signed char sum = 100;
    short product = 3;
    bool flags[m];
    memset(flags, 7, sizeof flags);
    for (int i = 0; i < n; i++) { // random
        sum += 25 + i;
        product *= 2 * i + 101;
    }
    for (int i = 0; i < n; i++) { // random
        signed char own = 120;
        for (int j = 0; j < n; j++)
            own += 3 + (i ^ j);
        rows[i] = own;
    }
    for (int i = 0; i < n; i++) // random
        for (int j = 0; j < m; j++)
            flags[j] = (rows[i] + j) % 3 != 0;
    bool seen[40], is_clear[40];
    memset(seen, 7, sizeof seen);
    memset(is_clear, 7, sizeof is_clear);
    for (int j = 0; j < 8; j++)
        seen[j] = j == 7, is_clear[j] = j != 6;
    for (int i = 0; i < n; i++) { // random
        seen[rows[i] & 3] = true;
        is_clear[rows[i] & 7] = is_clear[rows[i] & 7] && i % 3;
    }
    for (int j = 0; j < 8; j++)
        printf("%d%d ", seen[j], is_clear[j]);
    printf("%d %d %d %d\n", sum, product, rows[n / 2], n && flags[1]);
    free(rows);
}
