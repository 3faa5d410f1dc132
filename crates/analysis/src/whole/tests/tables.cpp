#include <algorithm>
#include <vector>

int main(int argc, char **) {
  double **rows = new double *[argc];
  std::vector<double *> held(8), filled(8, new double[8]), refilled(8);
  for (int i = 0; i < 8; i++) rows[i] = new double[8], held[i] = new double[8], refilled[i] = new double[8];
  std::fill(refilled.begin(), refilled.end(), new double[8]);
  for (int i = 0; i < 8; i++) rows[i][0] = held[i][0]; // distinct(rows) count(rows, argc) count(held, held.size())
  for (int i = 0; i < 8; i++) filled[i][0] = refilled[i][0]; // repeats(filled) repeats(refilled)
}
