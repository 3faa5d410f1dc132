#include <math.h>
#include <stdio.h>

static double field[5000];

static void advance(int n) {
    int i;
    for (i = 0; i < n; i++) field[i] = sin(field[i] + i) + exp(-field[i]); /* 1000 x 5000 hot under 20 */
}

static int find(int wanted) {
    int i = 0;
    while (1) /* 2 x 7 */
        if (++i == wanted) return i;
}

int main(int argc, char **argv) {
    int step, row, column;
    (void)argv;
    for (step = 0; step < 1000; step++) advance(5000 * argc); /* 1 x 1000 hot under none */
    for (row = 0; row < 20; row++)                            /* 1 x 20 */
        for (column = 0; column < row; column++) {            /* 20 x 9.5 */
            if (column == 3) continue;
            field[row] += field[column];
        }
    do step -= 250; while (step); /* 1 x 4 */
    printf("%g %d\n", field[19], find(4) + find(10));
    return 3;
}
