#include "shared.h"

#define FACTOR 3
enum { BIAS = 4 };
static const double weight = 0.25;
static double table[4] = {1, 2, 3, 4};
double offset = 1.5;

double shifted(double v) { return v + offset; }
double scaled(double v) { double width = v * FACTOR; return width * width * weight + BIAS; }
double looked_up(int i) { return table[i % 4]++; }
int counted(void) { return ++tally; }
int their_tally(void) { return tally; }
