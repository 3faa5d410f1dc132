/* No declaration may follow a statement. */
#include <math.h>
#include <stdio.h>

#define N 10
struct point { double x, y; };

static double norm(const double *values, int count)
{
    int i;
    double sum = 0;
    for (i = 0; i < count; i++) {
        double square = values[i] * values[i];
        sum += square;
    }
    return sqrt(sum);
}

static struct point rotated(struct point p)
{
    struct point q;
    q.x = -p.y;
    q.y = p.x;
    return q;
}

static int first_above(const double *values, double limit)
{
    int i = 0;
    while (i < N) {
        if (values[i] > limit && limit > 0)
            return i;
        i++;
    }
    return -1;
}

int main(void)
{
    double a[N], sum = 0;
    struct point p = {1, 2};
    int i, j;
    for (i = 0; i < N; i++)
        a[i] = i * 1.5;
    for (i = 0; i < N; i++) {
        sum += 1;
        for (j = 0; j < i; j++) {
            sum += norm(a, j) + norm(a + j, N - j);
            p = rotated(p);
            {
                double t = p.x * sum;
                a[j] += t / (1 + fabs(t));
            }
            sum += first_above(a, sum / 100);
        }
    }
    printf("%.17g %.17g %.17g\n", sum, a[0], p.x);
    return 0;
}
