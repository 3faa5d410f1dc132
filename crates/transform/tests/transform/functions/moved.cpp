#include "grid.h"
extern "C" int printf(const char *, ...);
using sim::Grid;
struct Local { int bias; };
namespace other { int pick(double) { return 1; } }
int pick(int) { return 2; }

Grid::Grid() {
    Local local{1};
    for (int i = 0; i < 4; i++) cells[i].value = i * STEP + local.bias; /*= local_type &local */
}

int Grid::total() const {
    int s = 0;
    for (const Cell &cell : cells) s += cell.value; /*= int Grid::loop15(int s) const { */
    return s;
}

int &Grid::find(int key) {
    for (auto &cell : cells) /*= if (!finished) return *result; */
        if (cell.value == key) return cell.value;
    return cells[0].value;
}

int Grid::count(int n) {
    while (n < 10) n += STEP; /*= static int loop26(int n); */
    return n;
}

template <class T, int N> T sim::Row<T, N>::sum() const {
    T s{};
    for (int i = 0; i < N; i++) s += items[i]; /*= T sim::Row<T, N>::loop32(T s) const { */
    return s;
}

int sim::distant(int n) {
    do n += BASE; while (n < 20); /*= namespace sim { */
    return n;
}

template <int K, class T, class = void> T power(T x, int extra) {
    auto product = x;
    for (int i = 1; i < K + extra; i++) { product *= x; if (product > 1000) return product; } /*= loop43<K, T>( */
    return product;
}

constexpr int triangle(int n) {
    int s = 0;
    for (int i = 0; i <= n; i++) s += i; /*= static constexpr int */
    return s;
}
static_assert(triangle(3) == 6);

template <class... Terms> int weigh(Terms... terms) {
    int s = 0;
    for (int i = 0; i < 3; i++) s += i * (terms + ...); /*= (Terms &...terms, int s) */
    for (int i = 0; i < 3; i++) { static int calls; s += calls++; } /*! share this static variable */
    return s;
}

struct Noisy { Noisy() {} Noisy(const Noisy &) { printf("copy\n"); } };
Noisy noisy() {
    for (int i = 0; i < 1; i++) return Noisy(); /*! whose copies the program could notice */
    for (;;) return Noisy(); /*= return loop64(); */
}

template <int N> struct Number { static const int value = N; };

struct Counter {
    int count = 0;
    void run(int n) {
        auto add = [this, n](int by) mutable {
            while (n-- > 0) count += by; /*= (int &n, int by) */
        };
        add(2), add(3);
    }
};

[[nodiscard]] int locals(int &out, int &&temporary) {
    using namespace other;
    constexpr int SIZE = 2;
    const int DOUBLE = SIZE * 2;
    struct Pair { int a, b; } pair{1, 2};
    auto &[a, b] = pair;
    int s = 0, shared = 0, list[3] = {1, 2, 3};
    auto bump = [&] { return ++shared; };
    for (int i = 0; i < SIZE; i++) out += Number<DOUBLE>::value + temporary; /*= (int &out, int &temporary) */
    for (int x : list) a += b * x + pair.a + pick(0.5); /*= int (&list)[3] */
    for (int i = 0; i < 3; i++) s += bump(), s += shared; /*= int &shared, bump_type &bump */
    while (int left = s--) { if (left < 5) break; } /*= int &s */
    for (int i = 0; i < 2; i++) { decltype(pair) mine = pair; mine.a++; } /*! `decltype` would see */
    for (int i = 0; i < 2; i++) { decltype(auto) mine = pair; mine.a++; } /*! would mean something else */
    int tries = 0;
    try {
        for (;;) if (++tries == 3) throw 1; /*= int &tries */
    } catch (int) {}
    return a + s + tries;
}

int main() {
    Grid grid;
    grid.find(4) = 50, grid.find(99) = 60;
    sim::Row<double> row{{1, 2, 3, 4}};
    row.each([](double &x) { x *= 2; });
    Counter counter;
    counter.run(3);
    int out = 0, result = locals(out, 1);
    printf("%d %d %g %d %d %g\n", grid.total(), Grid::count(0), row.sum(), sim::distant(1), power<3>(2, 1), power<9>(7.5, 0));
    printf("%d %d %d\n", counter.count, out, result + weigh(1, 2));
}
