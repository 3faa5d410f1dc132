// Molecular dynamics of a Lennard-Jones fluid in a periodic box, by velocity Verlet steps, in reduced units.
// Usage: molecules ATOMS_PER_SIDE STEPS
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <random>
#include <vector>

class Vec3 {
public:
    Vec3(double x = 0, double y = 0, double z = 0) : x(x), y(y), z(z) {}

    Vec3 operator-(const Vec3 &other) const { return Vec3(x - other.x, y - other.y, z - other.z); }
    Vec3 operator*(double factor) const { return Vec3(x * factor, y * factor, z * factor); }
    Vec3 &operator+=(const Vec3 &other) {
        x += other.x;
        y += other.y;
        z += other.z;
        return *this;
    }
    double norm2() const { return x * x + y * y + z * z; }

    double x, y, z;
};

class Fluid {
public:
    // Atoms start on a cubic lattice, with thermal velocities.
    Fluid(int per_side, double density, double temperature) : box_(per_side / std::cbrt(density)) {
        std::mt19937 generator(1);
        std::normal_distribution<double> thermal(0, std::sqrt(temperature));
        for (int i = 0; i < per_side * per_side * per_side; i++) {
            Vec3 site(i % per_side, i / per_side % per_side, i / (per_side * per_side));
            positions_.push_back(site * (box_ / per_side));
            velocities_.push_back(Vec3{thermal(generator), thermal(generator), thermal(generator)});
        }
        forces_.resize(size());
        compute_forces();
    }

    void step(double dt) {
        kick(dt / 2);
        for (std::size_t i = 0; i < size(); i++)
            positions_[i] += velocities_[i] * dt;
        compute_forces();
        kick(dt / 2);
    }

    std::size_t size() const { return positions_.size(); }
    double potential_energy() const { return potential_; }

    double kinetic_energy() const {
        double energy = 0;
        for (const Vec3 &velocity : velocities_)
            energy += 0.5 * velocity.norm2();
        return energy;
    }

private:
    Vec3 nearest_image(const Vec3 &d) const {
        return d - Vec3(std::round(d.x / box_), std::round(d.y / box_), std::round(d.z / box_)) * box_;
    }

    void compute_forces() {
        potential_ = 0;
        for (std::size_t i = 0; i < size(); i++) {
            Vec3 force;
            for (std::size_t j = 0; j < size(); j++) {
                if (j == i)
                    continue;
                Vec3 d = nearest_image(positions_[i] - positions_[j]);
                double r2 = d.norm2();
                if (r2 < cutoff_ * cutoff_) {
                    double inverse6 = 1 / (r2 * r2 * r2);
                    force += d * (24 * inverse6 * (2 * inverse6 - 1) / r2);
                    potential_ += 2 * inverse6 * (inverse6 - 1);  // half, as each pair is met twice
                }
            }
            forces_[i] = force;
        }
    }

    void kick(double dt) {
        for (std::size_t i = 0; i < size(); i++)
            velocities_[i] += forces_[i] * dt;
    }

    double box_;
    double cutoff_ = 3.0;
    double potential_ = 0;
    std::vector<Vec3> positions_, velocities_, forces_;
};

int main(int argc, char **argv) {
    if (argc != 3 || std::atoi(argv[1]) < 1) {
        std::cerr << "usage: " << argv[0] << " ATOMS_PER_SIDE STEPS\n";
        return 2;
    }
    Fluid fluid(std::atoi(argv[1]), 0.8, 1.2);
    int steps = std::atoi(argv[2]);
    for (int step = 0; step < steps; step++)
        fluid.step(0.004);

    std::cout << std::setprecision(8) << "energy per atom: kinetic " << fluid.kinetic_energy() / fluid.size()
              << ", potential " << fluid.potential_energy() / fluid.size() << '\n';
    return 0;
}
