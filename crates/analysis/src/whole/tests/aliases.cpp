#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

struct Buffer {
  double *data;
  explicit Buffer(int n) : data(new double[n]) {}
};
struct Solver {
  Buffer now{8}, next{8};
  void step() {
    for (int i = 0; i < 8; i++) next.data[i] = now.data[i]; // apart(next.data, now.data)
  }
};
struct Tree { std::vector<Tree> children; std::vector<double> values; };
struct Base { double *p; virtual void aim(double *) {} };
struct Derived : Base { void aim(double *to) override { p = to; } };
struct Small {
  double room[8], *at;
  Small() : at(room) {}
  Small(const Small &) : at(room) {}
};
struct Resetter { double **slot, *to; ~Resetter() { *slot = to; } };

static Small make_small() { Small made; return made; }
static void distinct_vectors(std::vector<double> &a, std::vector<double> &b) {
  for (int i = 0; i < 8; i++) a[i] = b[i]; // apart(a, b)
}
static void same_vector(std::vector<double> &a, std::vector<double> &b) {
  for (int i = 0; i < 8; i++) a[i] = b[i]; // share(a, b)
}

static void vectors() {
  std::vector<double> a(8), b(8), c(8);
  double *before = a.data();
  std::vector<double> copy = a;
  for (int i = 0; i < 8; i++) copy[i] = before[i]; // apart(copy, before)
  a.swap(b);
  for (int i = 0; i < 8; i++) b[i] = before[i] + a[i] + c[i]; // share(b, before) apart(a, b) apart(c, before)
  distinct_vectors(a, b);
  same_vector(c, c);
}

static void moves() {
  std::vector<double> a(8), b(8), c(8), d(8), e(8);
  double *was_a = a.data(), *was_b = b.data(), *was_c = &c.at(0), *was_e = &e.back() - 7;
  std::vector<double> moved = std::move(a);
  for (int i = 0; i < 8; i++) moved[i] = was_a[i]; // share(moved, was_a)
  std::vector<std::vector<double>> rows;
  rows.push_back(std::move(b));
  for (int i = 0; i < 8; i++) rows[0][i] = was_b[i]; // share(rows[0], was_b)
  std::swap(c, d);
  for (int i = 0; i < 8; i++) d[i] = was_c[i]; // share(d, was_c)
  std::vector<double> assigned(8);
  assigned = std::move(e);
  for (int i = 0; i < 8; i++) assigned[i] = was_e[i]; // share(assigned, was_e)
}

static void containers() {
  double *a = new double[8], *b = new double[8], *c = new double[8], *own = new double[8];
  std::vector<double *> rows(1, new double[8]);
  rows.push_back(a);
  for (int i = 0; i < 8; i++) rows[1][i] = a[i] + own[i]; // share(rows[1], a) apart(rows[1], own)
  std::map<int, double *> named;
  named[1] = b;
  double *found = named[1];
  for (int i = 0; i < 8; i++) found[i] = b[i] + own[i]; // share(found, b) apart(found, own)
  std::unique_ptr<double[]> owner(c);
  double *owned = owner.get();
  for (int i = 0; i < 8; i++) owned[i] = c[i]; // share(owned, c)
  Tree tree;
  tree.children.resize(2);
  tree.children[0].values.resize(8);
  double *leaf = tree.children[0].values.data();
  for (int i = 0; i < 8; i++) tree.children[0].values[i] = leaf[i] + own[i]; // share(tree.children[0].values, leaf) apart(leaf, own)
}

static void unwritten_calls() {
  double *a = new double[8], *b = new double[8], *c = new double[8], *d = new double[8], *e = new double[8];
  Derived derived;
  derived.p = new double[8];
  static_cast<Base &>(derived).aim(a);
  for (int i = 0; i < 8; i++) derived.p[i] = a[i]; // share(derived.p, a)
  int once[1] = {};
  std::for_each(once, once + 1, [&](int) { b = c; });
  for (int i = 0; i < 8; i++) b[i] = c[i]; // share(b, c)
  { Resetter resetter{&d, e}; }
  for (int i = 0; i < 8; i++) d[i] = e[i]; // share(d, e)
  Small small = make_small();
  for (int i = 0; i < 8; i++) small.at[i] = small.room[i]; // share(small.at, small.room)
}

int main() {
  Solver solver;
  solver.step();
  vectors(), moves(), containers(), unwritten_calls();
}
