/* Expressions with effects, unusual conversions and initialisers: each loop runs once or a few times. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SQUARE(x) ((x) * (x))
#define HALF (1.0 / 2)
#define LOOSE 2 + 3
#define SWAP(a, b) do { int held = a; a = b; b = held; } while (0)

enum colour { RED = -1, GREEN = 5, BLUE };
struct flags { unsigned low : 3; int sign : 2; unsigned : 0; unsigned high : 9; };
struct nest { int head; struct { int x, y; } corner[2]; union { int whole; unsigned other; }; double tail; };
struct pair { int first; double second; };

static int calls;
static int next(void) { return ++calls; }
static struct pair make(int first) { struct pair made = {first, first * HALF}; return made; }

static double corner(int rows, int columns, double grid[rows][columns]) {
    double sum = 0;
    for (int i = 0; i < rows; i++) sum += grid[i][columns - 1] + sizeof grid[i];
    return sum;
}

static int rate(int i) {
    int score = 0;
    switch (i) {
        case 0: score++; /* falls through */
        default: score += 10; /* falls through */
        case 2 ... 3: if (i == 3) break; score += 100; return score;
        case GREEN: { int more = 1000; score += more; }
    }
    if (i == 3) goto shown;
    for (int j = 0; j < 3; j++) if (j + i == 6) goto shown; else score--;  // unprintable: jumps out
    score *= 2;
shown:
    return score;
}

int main(void) {
    int a[8] = {2, 0, 1}, n = 3;
    double grid[3][5] = {{1, 2, 3, 4, 5}, {6}, {[4] = 7}};
    for (int i = 0; i < 4; i++) {
        int k = i, j = k++;
        a[k++] = j;
        j = a[a[0] & 1] = k;
        j += (k = next(), k * 2);
        k = i && next() ? j-- : ++j;
        k += i || next();
        SWAP(j, k);
        printf("%d %d %d %d %d\n", j, k, a[0], a[1], calls);
    }
    for (int i = 0; i < 3; i++) {
        unsigned char small = 250;
        short half = -7;
        unsigned wide = 1;
        float single = 0.1f;
        _Bool truth = i * 0.25;
        small += 10 * i;
        half /= wide + 1;
        half >>= 1;
        single *= 0.1;
        single++;
        truth += 2;
        int cut = 7;
        cut *= 1.5;
        cut -= 0.5f;
        printf("%d %d %.9g %d %d %d %d\n", small, half, single, truth, cut, -1 < (int)wide, LOOSE * SQUARE(i + 1));
        printf("%d %g %d %d %d\n", (int)make(i).second, (double)make(i).first, abs(i - 2), (enum colour)i == RED, BLUE);
        printf("%d %d %d\n", !!isnan(single - single), isinf(-1.0 / i) < 0, !!isfinite(1.0 / i));
    }
    for (int i = 0; i < 3; i++) {
        struct flags bits = {7, -1, 300};
        int stored = (bits.low += i);
        bits.sign /= 1u + i;
        bits.high -= 301;
        printf("%d %d %d %d\n", stored, bits.sign, bits.high, bits.low - 8 < 0);
    }
    for (int i = 0; i < 2; i++) {
        struct nest named = {.corner[1].y = i, .tail = 2, .head = 4};
        struct pair list[20] = {[1] = {1, 2}, {3, 4}, [0].second = i};
        int *literal = (int[]){i, 5};
        named.whole = ({ int twice = 2 * i; twice + 1; });
        printf("%d %d %d %g %d\n", named.head, named.corner[1].y, named.corner[1].x, named.tail, named.whole);
        printf("%g %d %g %d\n", list[0].second, list[2].first, list[19].second, literal[0] + 1[literal]);
    }
    for (int i = 0; i < 7; i++) printf("%d\n", rate(i));
    for (int round = 0; round < 2; round++) {
        int i, j, total = 0, *p;
        for (i = 0, p = a; i < n; i++, p++) { if (i == 1) continue; total += *p; }
        for (i = 0, j = 7; i < j; i++, j--) total += i * j;
        for (i = 0, j = 0; i < 5; i++, j += i) total += j;
        for (unsigned u = 6; u-- > 0;) total += u;
        for (unsigned long u = 0; u + 1 < (unsigned long)round; u++) total += 1000;
        for (i = 0; i + 2 <= 7; i += 2) total += i;
        for (i = 0; i < 2.5; i++) total++;
        for (p = a + 7; p > a; p -= 2u) { total += p - a; if (p == a + 1) break; }
        while (i < 9) { total += i; i += round + 1; }
        do { if (--i == 8) continue; total++; } while (i > 6);
        printf("%d %d %d %g\n", total, i, j, corner(n, 5, grid));
    }
    return 0;
}
