#include <stdio.h>

struct pair { int a, b; };

static struct pair find(const int *v, int n, int key) {
    struct pair none = {-1, -1};
    int i;
    for (i = 0; i < n; i++) /*= static struct pair nothing; */
        if (v[i] == key) {
            struct pair found;
            found.a = i, found.b = key;
            return found;
        }
    return none;
}

int main(void) {
    int i, j, v[8], k;
    register int low = 99, high = 0;
    int last;
    for (i = 0; i < 8; i++) /*= (int v[8]) */
        for (j = 0, v[i] = 0; j < i; j++) v[i] += j;
    for (k = 0; k < 8; k++) { /*= int *low_inout */
        if (v[k] < low) low = v[k];
        if (v[k] > high) high = v[k], last = k;
    }
    printf("%d %d %d %d %d\n", low, high, last, find(v, 8, 6).a, find(v, 8, 7).a);
    return 0;
}
