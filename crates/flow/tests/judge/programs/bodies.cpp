#include <vector>

struct Body { float position[2], speed; char kind; };

class World {
  std::vector<Body> bodies;
  std::vector<double> spare;
  std::vector<std::vector<int>> cells;
  double energy = 0;

public:
  explicit World(int n) : bodies(n, Body{{1, 2}, 3, 'b'}), spare(n), cells(4) {}

  void step(int) {
    for (unsigned k = 0; k < bodies.size(); k++) spare[k] = bodies[k].speed * k;
    for (unsigned k = 0; k < bodies.size(); k++) {
      bodies[k].position[1] += spare[k];
      energy += spare[k];
    }
  }

  void bin() {
    for (int k = 0; k < 20; k++) cells[k % 4].push_back(k);
  }
};

int main() {
  World world(30);
  for (int t = 0; t < 3; t++) world.step(t);
  world.bin();
}
