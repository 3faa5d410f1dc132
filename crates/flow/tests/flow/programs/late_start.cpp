// function: advance
// tune: 30000
// check: 17
// The loop is empty when it is first entered, and its results are fields of records in a vector.
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Ball {
  char colour;
  double height, speed;
};

static void advance(std::vector<Ball> &balls, double dt) {
  for (std::size_t k = 0; k < balls.size(); k++) {
    balls[k].speed -= 9.8 * dt;
    balls[k].height += balls[k].speed * dt;
  }
}

int main(int, char **argv) {
  std::vector<Ball> balls;
  for (int step = 0; step < 6; step++) {
    advance(balls, 0.01);
    balls.resize(std::atoi(argv[1]), Ball{'r', 10, 1});
  }
  std::printf("%.6f %.6f\n", balls[3].height, balls.back().speed);
}
