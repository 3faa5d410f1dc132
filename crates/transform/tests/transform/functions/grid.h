namespace sim {
class Grid {
public:
    Grid();
    int total() const;
    int &find(int key);
    static int count(int n);

private:
    struct Cell { int value; };
    Cell cells[4];
    static constexpr int STEP = 3;
};

template <class T, int N = 4> struct Row {
    T items[N];
    T sum() const;
    template <class F> void each(F f) {
        for (T &item : items) f(item); /*= loop19<F>(f); */
    }
};

int distant(int n);
const int BASE = 5;
}  // namespace sim
