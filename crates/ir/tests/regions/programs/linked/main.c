/* Names that mean one thing in a callee and another at the loop. */
#include <stdio.h>

#include "shared.h"

#define FACTOR 100
#define width 7
#define STEP 2
static int stepped(int v) { return v + STEP; }
#undef STEP
#define STEP 50

enum { BIAS = 1000 };
static double table[4] = {9, 9, 9, 9};
static int level = 3;
static int raised(int v) { return v + level++; }
static int remembered(void) { static int last; return ++last; }
static int from_below(void);

int main(void)
{
    double sum = 0, weight = 2;
    for (int i = 0; i < 5; i++)
        sum += shifted(i) + scaled(i) * weight + FACTOR + BIAS + width + stepped(i) + STEP;
    for (int i = 0; i < 5; i++) {
        int level = i * i;
        level += raised(level);
        sum += level;
    }
    for (int i = 0; i < 5; i++) // unprintable: `table` is static in another file
        sum += looked_up(i) + table[i % 4];
    for (int i = 0; i < 5; i++) // unprintable: `tally`
        sum += counted() + tally;
    for (int i = 0; i < 5; i++) // unprintable: `last` is not in scope
        sum += remembered();
    for (int i = 0; i < 5; i++) // unprintable: `below` is not declared ahead
        sum += from_below();
    {
        double offset = 100;
        for (int i = 0; i < 5; i++) // unprintable: `offset` means something else
            sum += shifted(offset);
    }
    printf("%a %d %d\n", sum, tally, their_tally());
    return 0;
}

static int below;
static int from_below(void) { return ++below; }
