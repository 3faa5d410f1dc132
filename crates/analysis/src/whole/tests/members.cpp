#include <cstdlib>

struct Image {
  int width, height;
  float *pixels;
  Image(int w, int h) : width(w), height(h), pixels(new float[width * height]) {}
};
struct Series { double *values; int length; };
struct Resized { double *values; int length; };
struct Mismatched { double *values; int length; };
struct Abandoned { double *values; int length; };
struct Exposed { double *values; int length; };

static void prepare(Series *s, int n) {
  s->values = (double *)malloc(n * sizeof(double));
  if (!s->values) exit(1);
  s->length = n;
}
static void release(Series *s) { free(s->values); s->values = nullptr; s->length = 0; }
static void prepare(Resized *s, int n) { s->length = n; s->values = new double[n]; }
static void prepare(Mismatched *s, int n) { s->length = n; n /= 2; s->values = new double[n]; }
static void prepare(Abandoned *s, int n) { s->length = n; if (n > 99) return; s->values = new double[n]; }
static void prepare(Exposed *s, int n) { s->length = n; s->values = new double[n]; }

int main(int argc, char **argv) {
  Image image(argc, atoi(argv[1]));
  Series series; Resized resized; Mismatched mismatched; Abandoned abandoned; Exposed exposed;
  prepare(&series, argc), prepare(&resized, argc), prepare(&mismatched, argc), prepare(&exposed, argc);
  prepare(&abandoned, argc), prepare(&abandoned, 100 * argc);
  resized.length++;
  int *length = &exposed.length;
  ++*length;
  for (int i = 0; i < 4; i++) image.pixels[i] = series.values[i]; // count(image.pixels, image.width * image.height) count(series.values, series.length)
  for (int i = 0; i < 4; i++) resized.values[i] = mismatched.values[i]; // no_count(resized.values) no_count(mismatched.values)
  for (int i = 0; i < 4; i++) abandoned.values[i] = exposed.values[i]; // no_count(abandoned.values) no_count(exposed.values)
  release(&series);
  for (int i = 0; i < 4; i++) if (argc < 0) series.values[i] = 0; // no_count(series.values)
}
