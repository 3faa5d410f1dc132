// Samples a tensor-product Bezier surface, S(u, v) = sum over i and j of B(n, i, u) B(n, j, v) P[i][j], and measures it.
// Usage: bezier DEGREE RESOLUTION
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Point {
    double x, y, z;
};

double binomial(int n, int k) {
    double result = 1;
    for (int i = 1; i <= k; i++)
        result = result * (n - k + i) / i;
    return result;
}

double bernstein(int n, int k, double t) { return binomial(n, k) * std::pow(t, k) * std::pow(1 - t, n - k); }

void sample(const std::vector<Point> &control, int degree, std::vector<Point> &surface, int resolution) {
    for (int row = 0; row < resolution; row++) {
        double u = row / (resolution - 1.0);
        for (int column = 0; column < resolution; column++) {
            double v = column / (resolution - 1.0);
            Point sum = {0, 0, 0};
            for (int i = 0; i <= degree; i++) {
                double weight_u = bernstein(degree, i, u);
                for (int j = 0; j <= degree; j++) {
                    double weight = weight_u * bernstein(degree, j, v);
                    const Point &p = control[i * (degree + 1) + j];
                    sum.x += weight * p.x;
                    sum.y += weight * p.y;
                    sum.z += weight * p.z;
                }
            }
            surface[row * resolution + column] = sum;
        }
    }
}

// A small quadrilateral's area is half the length of the cross product of its diagonals.
double area(const std::vector<Point> &surface, int resolution) {
    double total = 0;
    for (int row = 0; row + 1 < resolution; row++) {
        for (int column = 0; column + 1 < resolution; column++) {
            const Point *near = &surface[row * resolution + column], *far = near + resolution;
            Point a = {far[1].x - near[0].x, far[1].y - near[0].y, far[1].z - near[0].z};
            Point b = {far[0].x - near[1].x, far[0].y - near[1].y, far[0].z - near[1].z};
            Point cross = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
            total += 0.5 * std::sqrt(cross.x * cross.x + cross.y * cross.y + cross.z * cross.z);
        }
    }
    return total;
}

int main(int argc, char **argv) {
    if (argc != 3 || std::atoi(argv[1]) < 1 || std::atoi(argv[2]) < 2) {
        std::fprintf(stderr, "usage: %s DEGREE RESOLUTION\n", argv[0]);
        return 2;
    }
    int degree = std::atoi(argv[1]), resolution = std::atoi(argv[2]);

    std::vector<Point> control;
    for (int i = 0; i <= degree; i++) {
        for (int j = 0; j <= degree; j++) {
            double x = double(i) / degree, y = double(j) / degree;
            control.push_back({x, y, std::sin(7 * x) * std::cos(5 * y)});
        }
    }

    std::vector<Point> surface(resolution * resolution);
    sample(control, degree, surface, resolution);
    std::printf("area %.8f\n", area(surface, resolution));
    std::printf("height at the centre %.8f\n", surface[resolution / 2 * (resolution + 1)].z);
    return 0;
}
