#include <cstdio>
#include <vector>

struct Log {
  double *lines = new double[8];
  ~Log() { std::printf("%f\n", lines[0]); }
};
static Log log_at_exit;
static double a[8];

static void check(int n) { if (n > 1) throw n; }

static double caught(int n) {
  double t = 0;
  try {
    for (int i = 0; i < 8; i++) t = a[i]; // live(t)
    check(n);
    t = 0;
  } catch (int) {
  }
  return t;
}

int main(int argc, char **) {
  double *lines = log_at_exit.lines, captured = 0;
  for (int i = 0; i < 8; i++) lines[i] = i; // read_elsewhere(lines)
  auto show = [&] { std::printf("%f\n", captured); };
  for (int i = 0; i < 8; i++) captured = i; // live(captured)
  show();
  std::vector<double> viewed(8), scratch(8);
  const double *view = viewed.data();
  for (int i = 0; i < 8; i++) viewed[0] = scratch[0] = i; // live(viewed) dead(scratch) read_only_here(scratch)
  return view[0] + caught(argc);
}
