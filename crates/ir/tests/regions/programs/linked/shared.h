extern double offset;
static int tally;
double shifted(double v);
double scaled(double v);
double looked_up(int i);
int counted(void);
int their_tally(void);
