/* The Mandelbrot set by escape time: how many steps z -> z^2 + c takes to leave the disc of radius 2.
 * Usage: mandelbrot WIDTH HEIGHT LIMIT */
#include <stdio.h>
#include <stdlib.h>

static const double LEFT = -2.1, RIGHT = 0.7, BOTTOM = -1.2, TOP = 1.2;

static int escape_time(double cx, double cy, int limit) {
    double x = 0, y = 0;
    int steps = 0;
    while (steps < limit && x * x + y * y <= 4) {
        double next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
        steps++;
    }
    return steps;
}

static void render(int *image, int width, int height, int limit) {
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++) {
            double cx = LEFT + (RIGHT - LEFT) * (column + 0.5) / width;
            double cy = TOP - (TOP - BOTTOM) * (row + 0.5) / height;
            image[row * width + column] = escape_time(cx, cy, limit);
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 4 || atoi(argv[1]) < 1 || atoi(argv[2]) < 1) {
        fprintf(stderr, "usage: %s WIDTH HEIGHT LIMIT\n", argv[0]);
        return 2;
    }
    int width = atoi(argv[1]), height = atoi(argv[2]), limit = atoi(argv[3]);
    int pixels = width * height;
    int *image = malloc(sizeof(int) * pixels);
    render(image, width, height, limit);

    long inside = 0, steps = 0;
    for (int i = 0; i < pixels; i++) {
        inside += image[i] == limit;
        steps += image[i];
    }
    printf("area %.4f, mean steps %.2f\n", (RIGHT - LEFT) * (TOP - BOTTOM) * inside / pixels, (double)steps / pixels);

    free(image);
    return 0;
}
