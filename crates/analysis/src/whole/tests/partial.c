// `main` is here, but `configure` is in a source that is not.
#include <stdlib.h>

double *a, *b;
int n = 8;
void configure(void);

int main(void) {
  a = malloc(64), b = malloc(64);
  configure();
  for (int i = 0; i < n; i++) a[i] = b[i]; // share(a, b) varies(n)
}
