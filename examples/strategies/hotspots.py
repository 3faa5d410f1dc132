"""D-1: the outermost loops that take over a share of the run, by a timer around each. `hotloop.hot_loops` samples."""

import re

import hotloop

TIMERS = r"""#include <stdio.h>
#include <time.h>
static double spent[COUNT + 1];
static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + 1e-9 * t.tv_nsec; }
int timer_start(int loop) { spent[loop] -= now(); return loop; }
void timer_stop(int *loop) { spent[*loop] += now(); }
__attribute__((destructor)) static void show(void) { for (int i = 0; i < COUNT; i++) printf("\n@%.9f\n", spent[i]); }
"""
DECLARATIONS = 'int timer_start(int) __asm__("timer_start");\nvoid timer_stop(int *) __asm__("timer_stop");'


def hotspots(app: hotloop.Model, workload: hotloop.Workload, threshold: float = 0.5) -> list[hotloop.Node]:
    loops = app.query("l:Loop", where=lambda l: l.is_outermost() and l.is_editable)["l"]
    timed = app.clone()
    timed.add_file("timers.c", TIMERS.replace("COUNT", str(len(loops))))
    for file in timed.files:
        file.instrument("begin", DECLARATIONS)
    for number, loop in enumerate(map(timed.find, loops)):
        # The attribute stops the timer however the loop is left.
        loop.instrument("before", f"{{ int timer __attribute__((cleanup(timer_stop))) = timer_start({number});")
        loop.instrument("after", "}")
    timed.commit("time loops")
    run = hotloop.build(timed).run(workload)
    seconds = dict(zip(loops, map(float, re.findall(r"^@(\S+)$", run.stdout, re.MULTILINE)), strict=True))
    return sorted((loop for loop in loops if seconds[loop] > threshold * run.seconds), key=lambda l: -seconds[l])
