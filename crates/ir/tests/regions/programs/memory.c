/* Pointers, records and arrays, some of which overlap. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 12
typedef struct { double x, y, z; } vec;
struct body { vec pos, vel; int tag[2]; };
struct node { struct node *next; int value; };
static double grid[N][N];

static vec make(double x, double y, double z) { vec v = {x, y, z}; return v; }
static vec minus(vec a, vec b) { return make(a.x - b.x, a.y - b.y, a.z - b.z); }
static vec cross(vec a, vec b) { return make(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x); }
static double dot(const vec *a, const vec *b) { return a->x * b->x + a->y * b->y + a->z * b->z; }
static void swap(double *a, double *b) { double t = *a; *a = *b; *b = t; }
static void turn(vec *to, const vec *from) { to->x = from->y; to->y = from->x; to->z = from->x + from->z; }
static void bump(int *index, int *cell) { ++*index; *cell += 10; }
static double late(double early, double *cell) { *cell = 4; return early; }
static int scribble(int before, unsigned char *bytes) { bytes[0] ^= 1; return before; }

static double total(const double *values, int count)
{
    double sum = 0;
    for (const double *p = values; p != values + count; p++)
        sum += *p;
    return sum;
}

static void scale(int n, double *restrict to, const double *restrict from)
{
    while (n--)
        *to++ = 0.5 * *from++;
}

static double trace(int n, double m[n][n])
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        const double *row = m[i];
        double scratch[n];
        scratch[i] = row[i];
        sum += scratch[i];
    }
    return sum;
}

static double flat_corner(const void *cells, int width)
{
    const double (*m)[width] = (const double (*)[width])cells;
    return m[1][width - 1];
}

static double corners(const double *const *rows, const struct body *bodies)
{
    double sum = 0;
    for (int i = 0; i < N; i++) {
        const double *const *at = rows + i;
        const struct body *b = &bodies[i];
        const vec *chosen = i % 2 ? &b->pos : &b->vel;
        sum += (*at)[0] + at[0][N - 1] + dot(chosen, &b->pos);
    }
    return sum;
}

int main(void)
{
    struct body *b = calloc(N, sizeof *b);
    struct node nodes[N];
    const double *rows[N];
    int cells[N + 1] = {0};
    double sum = 0;

    for (int i = 0; i < N; i++) {
        b[i].pos = make(i, i * 0.3, 1.0 / (i + 1));
        b[i].vel = (vec){.y = i};
        nodes[i].next = &nodes[(i + 1) % N];
        nodes[i].value = i;
        rows[i] = grid[i];
        for (int j = 0; j < N; j++)
            grid[i][j] = i - 0.7 * j;
    }
    for (int i = 1; i < N; i++) {
        vec d = minus(b[i].pos, b[i - 1].pos);
        d = cross(d, b[i].pos);
        b[i].pos = cross(b[i].pos, d);
        turn(&b[i].vel, &b[i].vel);
        turn(&d, &d);
        swap(&d.x, &b[i].vel.z);
        struct body copy = b[i];
        copy.tag[1] = i;
        b[i - 1] = i % 3 ? copy : b[0];
        sum += dot(&d, &d) + late(grid[i][0], &grid[i][0]);
    }
    for (int i = 0; i < N; i += 2) {
        int k = i;
        bump(&k, &cells[k]);
        bump(&cells[0], &cells[cells[0] % N]);
        cells[k] += scribble(cells[i], (unsigned char *)&cells[i]);
        nodes[i] = *nodes[i].next;
        struct node *p = &nodes[i];
        *p = *p->next;
    }
    for (int i = 1; i < N; i++) {
        double d[3], weights[4] = {1, 2}, *copy = malloc(N * sizeof(double));
        for (int k = 0; k < 3; k++)
            d[k] = grid[i][k] - grid[i - 1][k + 1];
        memcpy(copy, grid[i], N * sizeof(double));
        scale(N, grid[i - 1], copy);
        sum += d[0] * d[1] + d[2] + weights[i % 4] + total(copy, i) + total(grid[i], N) + trace(N, grid);
        sum += flat_corner(grid, i);
        free(copy);
    }
    for (int i = 0; i < N; i++)
        printf("%a %a %d %d %d\n", b[i].pos.x, b[i].vel.z, b[i].tag[1], cells[i], nodes[i].value);
    printf("%a %a\n", sum, corners(rows, b));
    free(b);
    return 0;
}
