/* Prices an Asian call option by simulating geometric Brownian motion. Each path has its own seed.
 * Usage: monte_carlo PATHS STEPS */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define PI 3.14159265358979323846

typedef struct {
    double spot, strike, rate, volatility, years;
} Option;

/* The SplitMix64 generator, as a number in (0, 1). */
static double uniform(uint64_t *state) {
    uint64_t z = (*state += 0x9e3779b97f4a7c15u);
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    z ^= z >> 31;
    return ((z >> 12) + 0.5) / 4503599627370496.0;
}

/* The Box-Muller transform. */
static double normal(uint64_t *state) {
    double radius = sqrt(-2 * log(uniform(state)));
    return radius * cos(2 * PI * uniform(state));
}

static double payoff(const Option *option, int steps, uint64_t seed) {
    double dt = option->years / steps;
    double drift = (option->rate - 0.5 * option->volatility * option->volatility) * dt;
    double spread = option->volatility * sqrt(dt);
    double price = option->spot, total = 0;
    for (int step = 0; step < steps; step++) {
        price *= exp(drift + spread * normal(&seed));
        total += price;
    }
    return fmax(total / steps - option->strike, 0);
}

int main(int argc, char **argv) {
    if (argc != 3 || atol(argv[1]) < 2 || atoi(argv[2]) < 1) {
        fprintf(stderr, "usage: %s PATHS STEPS\n", argv[0]);
        return 2;
    }
    long paths = atol(argv[1]);
    int steps = atoi(argv[2]);
    Option option = {100, 105, 0.03, 0.25, 1};

    double sum = 0, squares = 0;
    for (long path = 0; path < paths; path++) {
        double value = payoff(&option, steps, 2026 + path);
        sum += value;
        squares += value * value;
    }

    double discount = exp(-option.rate * option.years), mean = sum / paths;
    double error = sqrt((squares / paths - mean * mean) / (paths - 1));
    printf("price %.7f, standard error %.7f\n", discount * mean, discount * error);
    return 0;
}
