/* Jumps, early returns and loops of every form. */
#include <stdio.h>

#define N 20
static int calls;
static int data[N][N];

static int limit(void) { return N - 2; }
static int next(void) { return ++calls; }
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

static int clamp(int v, int low, int high)
{
    if (v < low)
        return low;
    if (v > high)
        return high;
    return v;
}

static int find(int wanted)
{
    for (int row = 0; row < N; row++)
        for (int column = 0; column < N; column++) {
            int here = data[row][column];
            if (here == wanted)
                return row * N + column;
        }
    return -1;
}

static void classify(int v, int *small, int *large)
{
    if (v % 2) {
        if (v % 3)
            return;
        ++*small;
    }
    int twice = 2 * v;
    *large += twice;
}

static int digits(int v)
{
    int count = 0;
    while (v > 0) {
        v /= 10;
        count++;
    }
    return count;
}

static int sum_to(int n)
{
    int k = 0, total = 0;
    while (k < n) {
        total += k;
        k += 2;
    }
    return total + k;
}

int main(void)
{
    int total = 0, small = 0, large = 0, i, k;

    for (i = 0; i < N; i++)
        for (k = 0; k < limit(); k++) {
            if (k == i)
                continue;
            if (k > i + 9)
                break;
            data[i][k] = clamp(i * k - 30, -5, 90);
        }
    total += i + k;
    for (i = 0, k = 3; i < N; i++, k += 2) {
        total += find(i) + digits(k * k * k) + sum_to(i) + factorial(i % 5);
        classify(i, &small, &large);
    }
    for (int j = next(); j < limit() && next() < 40; j++) {
        if (j % 2 && clamp(j, 3, 7) == 7)
            total += 3;
        else if (j == 4 || next() % 2)
            total -= j;
        else
            total ^= 5;
    }
    i = 0;
    while (i < N) {
        switch (i % 5) {
        case 0:
            total += 2;
            break;
        case 1:
        case 2:
            i += 2;
            continue;
        default:
            total *= 3;
            total %= 10007;
        }
        i++;
    }
    k = 0;
    while (k < N) {
        total += data[k][k / 2];
        k++;
    }
    do {
        if (--k % 3 == 0)
            continue;
        total += k++ > 4 ? next() : 1;
        k--;
    } while (k > 0);
    for (i = N - 1; i >= 0; i -= 3) {
        int before = total;
        int old = i;
        total += data[i][0]++;
        if (total > 100000)
            return 1;
        if (i == 10)
            i--;
        large += before + old;
    }
    printf("%d %d %d %d %d %d\n", total, small, large, calls, i, k);
    return 0;
}
