/* A convolution layer of a neural network: 3 x 3 filters over all channels of an image, a bias and a rectifier. */
#include "bench.h"

#define TAPS 3

static void convolve(int filters, int channels, int height, int width,
                     float in[channels][height + TAPS - 1][width + TAPS - 1],
                     float weights[filters][channels][TAPS][TAPS], const float *bias,
                     float out[filters][height][width]) {
    for (int f = 0; f < filters; f++) {
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                float sum = bias[f];
                for (int c = 0; c < channels; c++)
                    for (int dy = 0; dy < TAPS; dy++)
                        for (int dx = 0; dx < TAPS; dx++)
                            sum += weights[f][c][dy][dx] * in[c][y + dy][x + dx];
                out[f][y][x] = sum > 0 ? sum : 0;
            }
        }
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 4, "FILTERS CHANNELS HEIGHT WIDTH");
    int filters = atoi(argv[1]), channels = atoi(argv[2]), height = atoi(argv[3]), width = atoi(argv[4]);
    size_t inputs = (size_t)channels * (height + TAPS - 1) * (width + TAPS - 1);
    size_t taps = (size_t)filters * channels * TAPS * TAPS, outputs = (size_t)filters * height * width;
    float *in = new_floats(inputs, 1), *weights = new_floats(taps, 2), *bias = new_floats(filters, 3);
    float *out = new_floats(outputs, 4);
    for (size_t i = 0; i < taps; i++)
        weights[i] -= 0.5f;

    double start = now();
    convolve(filters, channels, height, width, (void *)in, (void *)weights, bias, (void *)out);
    print_time_since(start);

    print_float_checksum("out", out, outputs);
    free(in);
    free(weights);
    free(bias);
    free(out);
    return 0;
}
