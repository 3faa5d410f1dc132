/* The Beeler-Reuter (1977) model of a ventricular cell, for many cells with different conductances.
 * Gates advance by the Rush-Larsen method, and voltage and calcium by Euler's. Units are mV, ms and mol/l.
 * Usage: rush_larsen CELLS STEPS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define DT 0.02

enum { VOLTAGE, CALCIUM, GATE_M, GATE_H, GATE_J, GATE_D, GATE_F, GATE_X, STATES };

/* Solves dy/dt = alpha (1 - y) - beta y over one step, exactly while the rates stay as they are. */
static double advance_gate(double y, double alpha, double beta, double dt) {
    double steady = alpha / (alpha + beta);
    return steady + (y - steady) * exp(-dt * (alpha + beta));
}

/* x / (1 - exp(-k x)), with its limit at 0. */
static double ramp(double x, double k) {
    if (fabs(x) < 1e-6)
        return 1 / k;
    return x / (1 - exp(-k * x));
}

static void step(double *states, const double *g_sodium, const double *g_slow, int cells, double t, double dt) {
    for (int i = 0; i < cells; i++) {
        double *s = &states[i * STATES];
        double v = s[VOLTAGE];

        double stimulus = t >= 1 && t < 3 ? 25 : 0;
        double i_sodium = (g_sodium[i] * pow(s[GATE_M], 3) * s[GATE_H] * s[GATE_J] + 0.003) * (v - 50);
        double i_slow = g_slow[i] * s[GATE_D] * s[GATE_F] * (v + 82.3 + 13.0287 * log(s[CALCIUM]));
        double i_x1 = 0.8 * s[GATE_X] * (exp(0.04 * (v + 77)) - 1) / exp(0.04 * (v + 35));
        double i_k1 = 1.4 * (exp(0.04 * (v + 85)) - 1) / (exp(0.08 * (v + 53)) + exp(0.04 * (v + 53))) +
                      0.07 * ramp(v + 23, 0.04);

        s[GATE_M] = advance_gate(s[GATE_M], ramp(v + 47, 0.1), 40 * exp(-0.056 * (v + 72)), dt);
        s[GATE_H] = advance_gate(s[GATE_H], 0.126 * exp(-0.25 * (v + 77)), 1.7 / (1 + exp(-0.082 * (v + 22.5))), dt);
        s[GATE_J] = advance_gate(s[GATE_J], 0.055 * exp(-0.25 * (v + 78)) / (1 + exp(-0.2 * (v + 78))),
                                 0.3 / (1 + exp(-0.1 * (v + 32))), dt);
        s[GATE_D] = advance_gate(s[GATE_D], 0.095 * exp(-0.01 * (v - 5)) / (1 + exp(-0.072 * (v - 5))),
                                 0.07 * exp(-0.017 * (v + 44)) / (1 + exp(0.05 * (v + 44))), dt);
        s[GATE_F] = advance_gate(s[GATE_F], 0.012 * exp(-0.008 * (v + 28)) / (1 + exp(0.15 * (v + 28))),
                                 0.0065 * exp(-0.02 * (v + 30)) / (1 + exp(-0.2 * (v + 30))), dt);
        s[GATE_X] = advance_gate(s[GATE_X], 0.0005 * exp(0.083 * (v + 50)) / (1 + exp(0.057 * (v + 50))),
                                 0.0013 * exp(-0.06 * (v + 20)) / (1 + exp(-0.04 * (v + 20))), dt);

        s[CALCIUM] += dt * (-1e-7 * i_slow + 0.07 * (1e-7 - s[CALCIUM]));
        s[VOLTAGE] += dt * (stimulus - i_sodium - i_slow - i_x1 - i_k1);
    }
}

int main(int argc, char **argv) {
    int cells = argc == 3 ? atoi(argv[1]) : 0;
    if (cells < 1) {
        fprintf(stderr, "usage: %s CELLS STEPS\n", argv[0]);
        return 2;
    }
    int steps = atoi(argv[2]);
    const double rest[STATES] = {-84.6, 1.8e-7, 0.011, 0.988, 0.975, 0.003, 0.994, 0.0001};
    double *states = malloc(sizeof rest * cells);
    double *g_sodium = malloc(sizeof(double) * cells);
    double *g_slow = malloc(sizeof(double) * cells);
    for (int i = 0; i < cells; i++) {
        for (int k = 0; k < STATES; k++)
            states[i * STATES + k] = rest[k];
        g_sodium[i] = 4 * (1 + 0.2 * sin(i));
        g_slow[i] = 0.09 * (1 + 0.2 * cos(3.0 * i));
    }

    for (int n = 0; n < steps; n++)
        step(states, g_sodium, g_slow, cells, n * DT, DT);

    double voltage = 0, calcium = 0;
    for (int i = 0; i < cells; i++) {
        voltage += states[i * STATES + VOLTAGE];
        calcium += states[i * STATES + CALCIUM];
    }
    printf("after %g ms: mean voltage %.7f mV, mean calcium %.7e mol/l\n", steps * DT, voltage / cells, calcium / cells);

    free(states);
    free(g_sodium);
    free(g_slow);
    return 0;
}
