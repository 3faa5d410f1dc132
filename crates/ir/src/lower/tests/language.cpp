#include <algorithm>
#include <complex>
#include <iostream>
#include <memory>
#include <random>
#include <vector>

struct Grid { int n; int size() const { return n; } };
void accessor(const Grid &grid) { for (int i = 0; i < grid.size(); i++); }
//= for (i32 i = 0; < (*grid).n; += 1) {}
void range(std::vector<int> &v) { for (int &x : v) x++; }
//= for (i64 %i = 0; < (i64)size((*v)); += 1) { i32* x; x = data((*v)) + %i; (*x) = (*x) + 1; }
void moving_range(int (*rows)[2], int k) { int &alias = k; for (int x : rows[k]) alias++; }
//~ %first = &rows[k][0];
void local_vector(int n) { std::vector<double> v(n), w = v; w.resize(2); v = std::move(w); }
//~ std::vector::vector<wv>(&v, (u64)n); vector<f64> w; std::vector::vector<wr>(&w, &v);
//~ std::vector::resize<uv>(&w, 2); std::vector::operator=<uu>(&v, &w);
void kept_pointer(std::vector<int *> &v, int *p) { v.push_back(p); }
//= std::vector::push_back<unknown>(v, &p);
int born; struct Counted { Counted() { born++; } };
void counting_elements() { std::vector<Counted> v(2); }
//~ std::vector::vector<unknown>
void checked(std::vector<int> &v) { v.at(3) = 0; }
//= if (3 >= size((*v))) { std::out_of_range<terminates>(); } data((*v))[3] = 0;
void packed(std::vector<bool> &v) { v[1] = true; }
//= std::vector<bool>::operator[]<uvv>(v, 1, 1);
double least(double a, double b) { return std::min(a, b); }
//= return (b < a) ? b : a;
void engines(std::mt19937 &engine, std::normal_distribution<> &normal, std::uniform_int_distribution<> &die) { normal(engine); die(engine); }
//= std::normal_distribution::operator()<uu>(normal, engine); std::uniform_int_distribution::operator()<ru>(die, engine);
void square(std::complex<double> &z) { z = z * z; }
//~ = std::operator*<rr>(z, z); (*z) = %result_value;
void print(int k) { std::cout << k; }
//= std::basic_ostream::operator<<<ordered uv>(&cout, k);
struct Guard { ~Guard() { born--; } };
void destructors(int k) { while (k) { Guard guard; if (k--) break; } }
//~ { ~Guard(&guard); exit L0; } ~Guard(&guard); }
void owner(int n) { auto p = std::make_unique<float[]>(n); }
//~ p.get() = std::make_unique<allocates>((u64)n, 4); operator delete<frees>(p.get());
void sizes(int n) { new int(n); new int[n]; }
//~ operator new<allocates>(4); (*%memory) = n;
//~ operator new[]<allocates>((u64)n, 4);
struct Shape { virtual int sides() { return 0; } };
void dispatch(Shape &any) { Shape exact; any.sides(); exact.sides(); }
//~ Shape::sides<unknown>(any); sides(&exact);
void casts(float x) { int value = (int)x; int &bits = (int &)x; }
//= i32 value; value = (i32)x; i32* bits; bits = (i32*)&x;
void handled(int k) { try { int own = 0; for (int i = 0; i < k; i++) throw 1; } catch (...) { k = 0; } }
//~ opaque<a try block>(k); i32 own; own = 0; for (i32 i = 0; < k; += 1) {
//~ if (?) { opaque<an exception handler>(k); k = 0; }
void escaping(int *a, int compared) { std::sort(a, a + 2, [&](int, int) { return compared++; }); }
//~ std::sort<unknown>(a, a + 2, %object, &compared);
auto adder(int k) { return [k](int x) { return x + k; }; }
void returned() { adder(1)(2); }
//~ operator()<unknown>
void stateful(int k) { auto next = [k]() mutable { return k++; }; next(); }
//~ operator()<unknown>
int once(int k) { static const int first = k, fixed = 2; return first + fixed; }
//= if (?) { first = k; } return first + fixed;
void hidden_clause(int k, int (&a)[2]) { for (k++; int x : a) born += x; }
//~ while (?) { opaque<an unusual loop header>(
void clauses(int k) { if (k++; k) k = 1; if (k) k = 2; else k = 3; }
//= k = k + 1; if (k != 0) { k = 1; } if (k != 0) { k = 2; } else { k = 3; }
template <class T> struct Base { T value; };
template <class T> struct Derived : Base<T> { void clear() { this->value = 0; } };
//= (*this).0.value = 0;
void instantiates(Derived<int> &derived) { derived.clear(); }
struct Made { Made(int) { born++; } }; struct Heir : Made { using Made::Made; };
void inherited() { Heir heir(1); }
//= Heir heir; Made<unknown>(&heir, 1);
struct Ticket { operator int() { return born++; } }; struct Holder { const double &value; };
void conversions_in_lists(Ticket ticket, float x) { int numbers[] = {ticket}; Holder holder{x}; }
//~ opaque<an initialiser of another type>(ticket
//~ %value = (f64)x; holder.value = &%value;
void captures(int before, int after) { before++; auto f = [=] { return before + after; }; after++; }
//= before = before + 1; lambda f; i32 after; after = after; after = after + 1;
