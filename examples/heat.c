/* The heat equation on a square plate with one hot edge, by explicit finite differences.
 * It stops early if the plate reaches a steady state.
 * Usage: heat SIZE STEPS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FOURIER 0.2 /* diffusivity * dt / dx^2, stable up to 0.25 */
#define STEADY 1e-9

static double **new_plate(int n) {
    double **plate = malloc(sizeof(double *) * n);
    for (int i = 0; i < n; i++) {
        plate[i] = malloc(sizeof(double) * n);
        for (int j = 0; j < n; j++)
            plate[i][j] = i == 0 ? 100 : 20;
    }
    return plate;
}

static void free_plate(double **plate, int n) {
    for (int i = 0; i < n; i++)
        free(plate[i]);
    free(plate);
}

/* Returns the largest change of temperature. */
static double step(double **u, double **next, int n) {
    double largest = 0;
    for (int i = 1; i < n - 1; i++) {
        for (int j = 1; j < n - 1; j++) {
            double change = FOURIER * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - 4 * u[i][j]);
            next[i][j] = u[i][j] + change;
            if (fabs(change) > largest)
                largest = fabs(change);
        }
    }
    return largest;
}

int main(int argc, char **argv) {
    int n = argc == 3 ? atoi(argv[1]) : 0;
    if (n < 3) {
        fprintf(stderr, "usage: %s SIZE STEPS\n", argv[0]);
        return 2;
    }
    int steps = atoi(argv[2]);
    double **u = new_plate(n), **next = new_plate(n);

    double change = 100;
    for (int t = 0; t < steps && change > STEADY; t++) {
        change = step(u, next, n);
        double **previous = u;
        u = next;
        next = previous;
    }

    double sum = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            sum += u[i][j];
    printf("mean temperature %.8f, last change %.6e\n", sum / n / n, change);

    free_plate(u, n);
    free_plate(next, n);
    return 0;
}
