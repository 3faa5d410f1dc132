#include <cstdio>
#include <vector>

struct Hit {
    Hit(int at, double value) : at(at), value(value) {}
    int at;
    double value;
};

Hit first_above(const std::vector<double> &values, double limit) {
    for (auto it = values.begin(); it != values.end(); ++it) /*= std::optional<Hit> */
        if (*it > limit) return {int(it - values.begin()), *it};
    return {-1, 0};
}

std::vector<double> squares(int n) {
    std::vector<double> all;
    auto size = all.size();
    while (n > 0) { /*= (int n, std::vector<double> &all, unsigned long size, */
        all.push_back(std::min(n, 9) * size++);
        if (int(size) == n) return all;
    }
    return {};
}

int main() { std::printf("%d %d\n", first_above(squares(5), 7).at, first_above(squares(2), 7).at); }
