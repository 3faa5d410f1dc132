// Value classes, methods, references and containers.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <vector>

namespace sim {
constexpr double softening = 0.01;
double drag = 0.99;

struct Vec3 {
    double x, y, z;
    Vec3() : x(0), y(0), z(0) {}
    Vec3(double x, double y, double z) : x(x), y(y), z(z) {}
    Vec3 operator-(const Vec3 &o) const { return Vec3(x - o.x, y - o.y, z - o.z); }
    Vec3 operator*(double s) const { return {x * s, y * s, z * s}; }
    Vec3 &operator+=(const Vec3 &o) { x += o.x; y += o.y; z += o.z; return *this; }
    double dot(const Vec3 &o) const { return x * o.x + y * o.y + z * o.z; }
    Vec3 cross(const Vec3 &o) const { return Vec3(y * o.z - z * o.y, z * o.x - x * o.z, x * o.y - y * o.x); }
};
inline Vec3 operator+(Vec3 a, const Vec3 &b) { return a += b; }
inline double damped(double v) { return v * drag; }

struct Tagged { int tag = 1; };
struct Body : Tagged { Vec3 pos, vel; double mass = 1; };
}

class Grid {
public:
    Grid(int rows, int columns) : rows_(rows), columns_(columns), cells(rows * columns, 1.0f) {}
    int rows() const { return rows_; }
    int columns() const { return columns_; }
    float &operator()(int i, int j) { return cells[i * columns_ + j]; }
    const float &operator()(int i, int j) const { return cells[i * columns_ + j]; }
    void smooth(const Grid &from, int columns_)
    {
        for (int i = 1; i < rows() - 1; i++)
            for (int j = 1; j + 1 < columns(); ++j)
                (*this)(i, j) = 0.25f * (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1)) + columns_;
    }

private:
    int rows_, columns_;
    std::vector<float> cells;
};

template <typename T> T square(T v) { return v * v; }
template <typename T> const T &larger(const T &a, const T &b) { return a < b ? b : a; }
template <typename F> double integrate(F f, int steps)
{
    double sum = 0;
    for (int k = 0; k < steps; k++) // unprintable: not in scope
        sum += f(k * 0.5);
    return sum;
}

static double total(const Grid &grid)
{
    double sum = 0;
    for (int i = 0; i < grid.rows(); i++)
        for (int j = 0; j < grid.columns(); j++)
            sum += std::sqrt(std::abs(grid(i, j))) + std::pow(grid(i, j), 2) + std::exp(-j);
    return sum;
}

static void pull(std::vector<sim::Body> &b, const double &dt)
{
    using namespace sim;
    for (std::size_t i = 0; i < b.size(); i++) {
        Vec3 acc;
        for (std::size_t j = 0; j < b.size(); j++) {
            if (i == j)
                continue;
            Vec3 d = b[j].pos - b[i].pos;
            double s = b[j].mass / std::sqrt(d.dot(d) + softening);
            acc += d * s;
        }
        b[i].vel += acc * dt;
    }
    for (auto &body : b) {
        body.pos = body.pos + body.vel * dt;
        body.vel = body.vel.cross(body.pos);
        body.vel += body.vel;
        body.tag += 2;
    }
}

enum class Cell : unsigned char { empty, tree, fire };
enum Phase { solid, liquid };
struct Site { Phase phase; Cell cell; };

static Cell burnt(Cell cell) { return cell == Cell::fire ? Cell::empty : Cell::fire; }

static double enumerations_and_iterators(std::vector<double> values)
{
    std::vector<Cell> cells(8, Cell::tree);
    Site sites[8] = {};
    double sum = 0;
    for (int i = 1; i < 8; i++) {
        Cell before = cells[i - 1];
        cells[i] = burnt(before);
        sites[i].cell = cells[i];
        sites[i].phase = sites[i - 1].phase == solid ? liquid : solid;
        sum += sites[i].phase + static_cast<int>(sites[i].cell);
    }
    auto last = values.begin();
    for (auto it = values.begin(); it != values.end(); ++it)
        for (auto other = it + 1; other < values.end(); other++) {
            *other += *it * it[0];
            last = other - 1;
        }
    while (last != values.begin())
        sum += *last--;
    return sum;
}

int main()
{
    std::vector<sim::Body> bodies(6);
    int n = 0;
    for (sim::Body &body : bodies)
        body.pos = sim::Vec3(n, square(n), square(0.5f * n)), n++;
    for (int step = 0; step < 2; step++)
        pull(bodies, 0.01);

    Grid a(6, 7), b(6, 7);
    for (int i = 0; i < a.rows(); i++)
        for (int j = 0; j < a.columns(); j++)
            a(i, j) = larger(i, j) - std::min(i * 0.5, 2.0) + std::max(a(i, 0), b(i, j));
    b.smooth(a, 2);

    std::array<double, 3> weights = {{0.5, 0.25, 2}};
    std::vector<std::array<double, 3>> points(5);
    std::vector<std::vector<int>> lists(4, std::vector<int>(3, 2));
    double sum = 0, drag = 3;
    auto weigh = [&](double v) { sum += 1; return v * weights[0] + drag; };
    for (std::size_t i = 0, count = points.size(); i < count; i++) {
        std::array<double, 3> p = weights;
        for (int k = 0; k < 3; k++)
            p[k] *= i + k;
        points[i] = p;
        double weighed = weigh(p[1]);
        sum += weighed + sim::damped(drag);
        sum += integrate([&](double x) { return x * p[2] + i; }, 4);
    }
    for (const auto &list : lists)
        for (int v : list)
            sum += v * list.size();
    for (auto it = points.begin(); it != points.end(); ++it)
        sum += (*it)[2];
    for (const sim::Body &body : bodies)
        std::printf("%a %a %d\n", body.pos.x, body.vel.z, body.tag);
    std::printf("%a %a %a\n", sum, total(b), enumerations_and_iterators({1, 2, 3, 4}));
}
