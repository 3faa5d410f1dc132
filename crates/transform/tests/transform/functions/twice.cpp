extern "C" int printf(const char *, ...);

class Array {
    int *data;

public:
    explicit Array(int *data) : data(data) {}
    int &operator[](int i) { return data[i]; }
};

void first(Array to, Array from, int n) {
    int i = 0;
    while (i < n) to[i] = from[i] + 1, i++;
}

void second(Array to, Array from, int n) {
    int i = 0;
    while (i < n) to[i] = from[i] * 2, i++;
}

int main(int argc, char **) {
    int a[40] = {1};
    first(Array(a + argc), Array(a), 19);
    second(Array(a + 20), Array(a), 19 + argc);
    printf("%d\n", a[39]);
}
