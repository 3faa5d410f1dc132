/* Stops the program at the entries of loops, and runs the trials that hotloop asks for, each in a fork. */
#include <limits.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

enum { MOST_SITES = 256, ANY_THREADS = 1 << 20, MOST_LAPS = 255 };
#define ALL_ITERATIONS (LONG_MAX / 4)

int hl_replay_threads = ANY_THREADS, hl_replay_forces_threads;
long hl_replay_iterations = ALL_ITERATIONS;
volatile int hl_replay_marker;

static struct {
  /* The first entry is always wanted. */
  long entries, next_wanted;
  int variant;
} sites[MOST_SITES];

/* The roles: 'e' sets what is expected, and 'c' is compared with that. 'w' writes the results to a file
   for another build, and 'r' compares them with that file and then sets what is expected. 'm' writes their
   magnitudes to a file. */
static struct {
  char role;
  /* `uses_threads` is 2 to start them however little work there is. */
  int variant, uses_threads, schedule, chunk, threads;
  long iterations;
  double repeat_seconds, limit_seconds, tolerances[2];
} trial;

/* Shared with the child. */
static struct {
  int is_done, was_rewritten;
  double seconds;
  Comparison comparison;
} *report;

static char folder[PATH_MAX];
static FILE *commands, *replies;
static int trial_site, lap_count;
static double laps[MOST_LAPS], lap_start, repeats_start;

static FILE *open_in_folder(const char *name, const char *mode) {
  char path[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, mode);
  if (!file) abort();
  return file;
}

/* The C library's own clock, as the program's is pinned. */
static int (*real_clock)(clockid_t, struct timespec *);

static double now(void) {
  struct timespec time;
  if (real_clock) real_clock(CLOCK_MONOTONIC, &time);
  else syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static pid_t program_id;

__attribute__((constructor(101))) static void start_replay(void) {
  const char *path = getenv("HOTLOOP_REPLAY");
  if (!path) return;
  snprintf(folder, sizeof folder, "%s", path);
  unsetenv("HOTLOOP_REPLAY");
  program_id = syscall(SYS_getpid);
  void *library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
  if (library) real_clock = (int (*)(clockid_t, struct timespec *))dlsym(library, "clock_gettime");
}

int hl_replay_wants(int site) {
  static __thread int is_main_thread = -1;
  if (is_trial || sites[site].next_wanted < 0) return 0;
  if (is_main_thread < 0) is_main_thread = syscall(SYS_gettid) == program_id;
  if (!is_main_thread || ++sites[site].entries < sites[site].next_wanted) return 0;
  if (omp_in_parallel() || syscall(SYS_getpid) != program_id) return 0;
  int error = errno;
  read_mappings();
  read_statics();
  errno = error;
  return 1;
}

static long trips;

void hl_replay_trips(long count) { trips = count; }

int hl_replay_variant(int site) {
  if (is_trial || !sites[site].variant) return 0;
  omp_set_schedule(GUIDED_SCHEDULE, 1);
  return sites[site].variant;
}

/* Zero is never. */
static void die_after(long seconds) { setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {seconds, 0}}, NULL); }

static int team_size(void) {
  int most = trial.uses_threads ? omp_get_max_threads() : 1;
  return most < hl_replay_threads ? most : hl_replay_threads;
}

/* A new thread may share a core for milliseconds before the kernel moves it, so each is sent to its own, and freed. */
static void spread_out(void *unused) {
  cpu_set_t allowed, own;
  (void)unused;
  if (sched_getaffinity(0, sizeof allowed, &allowed)) return;
  CPU_ZERO(&own);
  for (int cpu = 0, skipped = omp_get_thread_num() % CPU_COUNT(&allowed); cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET(cpu, &allowed) && skipped-- == 0) CPU_SET(cpu, &own);
  sched_setaffinity(0, sizeof own, &own);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

static void start_trial(void) {
  is_trial = 1;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  /* What a trial prints is no part of the program's output. */
  int nowhere = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  for (int number = 1; number < SIGRTMIN; number++) sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  if (trial.threads) hl_replay_threads = trial.threads;
  if (trial.iterations) hl_replay_iterations = trial.iterations;
  hl_replay_forces_threads = trial.uses_threads > 1;
  touch_results();
  if (trial.uses_threads) {
    omp_set_schedule(trial.schedule, trial.chunk);
    GOMP_parallel(spread_out, NULL, team_size(), 0);
  }
  hl_replay_marker = 0;
  die_after((long)trial.limit_seconds + 1);
  lap_start = now();
}

static void use_site_file(const char *stem, const char *mode, void (*use)(FILE *)) {
  char name[32];
  snprintf(name, sizeof name, "%s-%d", stem, trial_site);
  FILE *file = open_in_folder(name, mode);
  use(file);
  fclose(file);
}

static void check_first_lap(void) {
  Standard standard = {{trial.tolerances[0], trial.tolerances[1]}, trial.role == 'r'};
  report->was_rewritten = hl_replay_marker;
  if (trial.role == 'm' || trial.role == 'r') expect_results();
  if (trial.role == 'm') use_site_file("magnitudes", "w", write_magnitudes);
  if (trial.role == 'w') use_site_file("results", "w", write_results);
  if (trial.role == 'r') use_site_file("results", "r", read_expected);
  /* This mode reads a file that is not there as an empty one. */
  use_site_file("magnitudes", "a+", read_magnitudes);
  if (trial.role == 'c' || trial.role == 'r') compare_results(standard, &report->comparison);
  if (trial.role == 'e' || trial.role == 'r') expect_results();
}

static int shorter(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

void hl_replay_lap(void) {
  double seconds = laps[lap_count++] = now() - lap_start;
  die_after(0);
  if (lap_count == 1) {
    check_first_lap();
    repeats_start = now() - seconds;
  }
  if (lap_count < MOST_LAPS && now() - repeats_start < trial.repeat_seconds && can_restore() &&
      !*report->comparison.mismatch) {
    die_after((long)trial.limit_seconds + 1);
    GOMP_parallel(restore_share, NULL, team_size(), 0);
    lap_start = now();
    return;
  }
  /* Other work on the machine only ever adds time, so the lower quartile is steadier than the median. */
  qsort(laps, lap_count, sizeof *laps, shorter);
  report->seconds = laps[lap_count / 4];
  report->is_done = 1;
  _exit(0);
}

static int read_trial(const char *line) {
  return sscanf(line, "trial %c %d %d %d %d %d %ld %lf %lf %lf %lf", &trial.role, &trial.variant, &trial.uses_threads,
                &trial.schedule, &trial.chunk, &trial.threads, &trial.iterations, &trial.repeat_seconds,
                &trial.limit_seconds, &trial.tolerances[0], &trial.tolerances[1]) == 11;
}

/* Clang's OpenMP runtime keeps a file for each process, which only an orderly exit removes. */
static void clean_up_after(pid_t process) {
  char path[80];
  snprintf(path, sizeof path, "/dev/shm/__KMP_REGISTERED_LIB_%d_%d", (int)process, (int)getuid());
  syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

static void reply_after(pid_t child) {
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  clean_up_after(child);
  if (report->is_done)
    fprintf(replies, "done %d %.9e %.9e %s\n", report->was_rewritten, report->seconds, report->comparison.error,
            report->comparison.mismatch);
  else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) fprintf(replies, "failed it ran for too long\n");
  else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
    fprintf(replies, "failed it was killed, perhaps as there was no memory left\n");
  else if (WIFSIGNALED(status)) fprintf(replies, "failed it crashed (%s)\n", strsignal(WTERMSIG(status)));
  else fprintf(replies, "failed %s\n", child < 0 ? "there was no memory for a copy of the program" : "it exited");
}

/* GCC's runtime hangs in a fork that was made while it had threads. Clang's starts afresh by itself. */
static void stop_threads(void) {
  if (!dlsym(RTLD_DEFAULT, "__kmpc_fork_call")) omp_pause_resource_all(HARD_PAUSE);
}

int hl_replay_serve(int site) {
  int error = errno;
  /* The program's locale may write a decimal comma. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", 0), own = uselocale(plain);
  if (!report) report = map_zeros(sizeof *report, MAP_SHARED);
  commands = open_in_folder("commands", "r");
  replies = open_in_folder("replies", "w");
  setvbuf(replies, NULL, _IOLBF, 0);
  stop_threads();
  keep_results();
  fprintf(replies, "entry %d %ld %ld\n", trial_site = site, sites[site].entries, trips);
  trips = 0;
  char line[256] = "";
  while (fgets(line, sizeof line, commands) && read_trial(line)) {
    memset(report, 0, sizeof *report);
    pid_t child = fork();
    if (child == 0) {
      start_trial();
      return trial.variant;
    }
    reply_after(child);
  }
  if (sscanf(line, "resume %ld %d", &sites[site].next_wanted, &sites[site].variant) != 2) {
    clean_up_after(program_id);
    _exit(0);
  }
  forget_results();
  fclose(commands);
  fclose(replies);
  uselocale(own);
  freelocale(plain);
  errno = error;
  return -1;
}
