/* Gaussian blur of a grey image, with coordinates clamped at the borders, applied several times.
 * Usage: blur WIDTH HEIGHT RADIUS PASSES */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int clamp(int value, int low, int high) {
    if (value < low)
        return low;
    if (value > high)
        return high;
    return value;
}

/* The kernel is any square of side 2 radius + 1. */
static void convolve(const float *in, float *out, int width, int height, const float *kernel, int radius) {
    int side = 2 * radius + 1;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            float sum = 0;
            for (int dy = -radius; dy <= radius; dy++) {
                for (int dx = -radius; dx <= radius; dx++) {
                    int row = clamp(y + dy, 0, height - 1);
                    int column = clamp(x + dx, 0, width - 1);
                    sum += kernel[(dy + radius) * side + dx + radius] * in[row * width + column];
                }
            }
            out[y * width + x] = sum;
        }
    }
}

static float *gaussian(int radius) {
    int side = 2 * radius + 1;
    float *kernel = malloc(sizeof(float) * side * side);
    double sigma = 0.5 * radius, total = 0;
    for (int i = 0; i < side * side; i++) {
        int dx = i % side - radius, dy = i / side - radius;
        kernel[i] = exp(-(dx * dx + dy * dy) / (2 * sigma * sigma));
        total += kernel[i];
    }
    for (int i = 0; i < side * side; i++)
        kernel[i] /= total;
    return kernel;
}

int main(int argc, char **argv) {
    if (argc != 5 || atoi(argv[1]) < 1 || atoi(argv[2]) < 1 || atoi(argv[3]) < 1) {
        fprintf(stderr, "usage: %s WIDTH HEIGHT RADIUS PASSES\n", argv[0]);
        return 2;
    }
    int width = atoi(argv[1]), height = atoi(argv[2]), radius = atoi(argv[3]), passes = atoi(argv[4]);
    float *image = malloc(sizeof(float) * width * height);
    float *blurred = malloc(sizeof(float) * width * height);
    float *kernel = gaussian(radius);

    /* A chessboard under a fine texture. */
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            image[y * width + x] = 0.75f * ((x / 40 + y / 40) % 2) + ((x ^ y) & 15) / 60.0f;

    for (int pass = 0; pass < passes; pass++) {
        convolve(image, blurred, width, height, kernel, radius);
        float *previous = image;
        image = blurred;
        blurred = previous;
    }

    double sum = 0, squares = 0;
    for (int i = 0; i < width * height; i++) {
        sum += image[i];
        squares += image[i] * image[i];
    }
    double mean = sum / (width * height);
    printf("mean %.4f, contrast %.4f\n", mean, sqrt(squares / (width * height) - mean * mean));

    free(image);
    free(blurred);
    free(kernel);
    return 0;
}
