// Gravitational N-body simulation: all pairs, softened forces, semi-implicit Euler steps.
// Usage: nbody BODIES STEPS
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

struct Body {
    double x, y, z;
    double vx, vy, vz;
    double mass;
};

const double SOFTENING = 0.05;
const double DT = 0.001;

void accelerate(Body *bodies, int n, double dt) {
    for (int i = 0; i < n; i++) {
        double ax = 0, ay = 0, az = 0;
        for (int j = 0; j < n; j++) {
            double dx = bodies[j].x - bodies[i].x;
            double dy = bodies[j].y - bodies[i].y;
            double dz = bodies[j].z - bodies[i].z;
            double r2 = dx * dx + dy * dy + dz * dz + SOFTENING * SOFTENING;
            double pull = bodies[j].mass / (r2 * std::sqrt(r2));
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        bodies[i].vx += dt * ax;
        bodies[i].vy += dt * ay;
        bodies[i].vz += dt * az;
    }
}

void drift(Body *bodies, int n, double dt) {
    for (int i = 0; i < n; i++) {
        bodies[i].x += dt * bodies[i].vx;
        bodies[i].y += dt * bodies[i].vy;
        bodies[i].z += dt * bodies[i].vz;
    }
}

int main(int argc, char **argv) {
    int n = argc == 3 ? std::atoi(argv[1]) : 0;
    if (n < 1) {
        std::fprintf(stderr, "usage: %s BODIES STEPS\n", argv[0]);
        return 2;
    }
    int steps = std::atoi(argv[2]);

    // A slowly rotating cube of unit mass.
    std::mt19937 generator(1);
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::vector<Body> bodies(n);
    for (Body &b : bodies) {
        b.x = uniform(generator);
        b.y = uniform(generator);
        b.z = uniform(generator);
        b.vx = -0.3 * b.y;
        b.vy = 0.3 * b.x;
        b.vz = 0;
        b.mass = (1 + 0.5 * uniform(generator)) / n;
    }

    for (int step = 0; step < steps; step++) {
        accelerate(bodies.data(), n, DT);
        drift(bodies.data(), n, DT);
    }

    double kinetic = 0;
    for (const Body &b : bodies)
        kinetic += 0.5 * b.mass * (b.vx * b.vx + b.vy * b.vy + b.vz * b.vz);
    std::printf("kinetic energy %.8e\n", kinetic);
    std::printf("first body at %.8f %.8f %.8f\n", bodies[0].x, bodies[0].y, bodies[0].z);
    return 0;
}
