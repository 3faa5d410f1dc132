#include <cmath>
#include <cstdio>
template <class T> T most(T a, T b) { return a < b ? b : a; }
template <class T> T half(T x) { return std::sqrt(x) * 0.5; } // template <class T> T half(T x) { return sqrtf(x) * 0.5f; }
int pick(float) { return 1; }
int pick(double) { return 2; }
namespace own { double exp(double x) { return x; } }
struct Vec { Vec(double x) : x(x) {} double x; };
int main() {
    double x = std::exp(1.0); // double x = expf(1.0f);
    auto a = 1.0, b = std::sqrt(2.0);
    auto c = x * 2.0; // auto c = x * 2.0f;
    auto d = [] { return 1.0; };
    x += most(x, 1.0) + most(x, std::sqrt(x)) + pick(1.0) + own::exp(x);
    x += Vec(2.5).x + half(x); // x += Vec(2.5f).x + half(x);
    static_assert(0.1 + 0.2 != 0.3, "in double");
    decltype(1.0) e = x;
    std::printf("%g %zu\n", x, sizeof a + sizeof b + sizeof c + sizeof d() + sizeof e);
}
