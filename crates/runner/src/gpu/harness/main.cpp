// Written by hotloop: what `make check`, `make tune` and `make sanitize` run, from the design's folder.
// Usage: harness check|tune|sanitize [-- ARGUMENTS]
#include "tune.h"

namespace {

// compute-sanitizer also logs its name, the program's exit status, and a count.
bool is_finding(const Text &line) {
    for (const char *routine : {"COMPUTE-SANITIZER", "SUMMARY: 0 ", "Target application returned an error"})
        if (line.find(routine) != Text::npos) return false;
    return line.find_first_not_of("= \t\n") != Text::npos;
}

int sanitize(const Checker &checker) {
    const char *tool = std::getenv("HOTLOOP_SANITIZER");
    const Text log = checker.sandbox.mailbox + "/log";
    Texts passes = {"--target-processes application-only --tool memcheck --report-api-errors no --log-file",
                    "--target-processes application-only --tool racecheck --log-file"};
    if (checker.plan.value("model") == "opencl") {
        std::puts("Oclgrind is about a thousand times slower than a CPU, so give it a small problem with ARGS.");
        passes = {"--data-races --max-errors 4 --log"};
    }
    // Under a cap, however high, buffers are not rounded up, so the sanitizer sees their true ends.
    setenv("HOTLOOP_GPU_MEMORY", "1000000000000000", 0);
    for (const Text &pass : passes) {
        Sandbox::Options options;
        options.launcher = Text(tool ? tool : "") + " " + pass + " \"$HOTLOOP_LOG\"";
        options.wants_report = true;
        remove_all(log);
        Outcome outcome = checker.sandbox.run(checker.design, options);
        // Oclgrind can't run all that its own optimiser makes.
        if (outcome.texts["stderr"].find("Undefined external function: llvm.") != Text::npos) {
            options.launcher.insert(options.launcher.find(pass), "--build-options -cl-opt-disable ");
            outcome = checker.sandbox.run(checker.design, options);
        }
        // Oclgrind's exit status is the program's, whatever it finds.
        Texts lines = lines_of(exists(log) ? read_file(log) : "");
        Text why = fault_in(outcome.report);
        if (why.empty() && std::any_of(lines.begin(), lines.end(), is_finding)) why = "the sanitizer's log is above";
        if (why.empty()) continue;
        std::fputs((outcome.texts["stderr"] + join(lines, "")).c_str(), stderr);
        throw Failure{why};
    }
    std::puts("PASSED: the sanitizer found nothing.");
    return 0;
}

double budget() {
    const char *text = std::getenv("TUNE_SECONDS");
    if (!text || !*text) return HUGE_VAL;
    char *end;
    double seconds = std::strtod(text, &end);
    if (*end || !(seconds >= 0)) throw Failure{Text("TUNE_SECONDS must be a number of seconds, not ") + text};
    return seconds;
}

int run(const Text &goal, bool has_arguments, Texts arguments) {
    const Table plan = read_plan();
    Texts recorded;
    for (const Texts &row : plan.all("argument")) recorded.push_back(row[1]);
    if (!has_arguments) arguments = recorded;
    const Sandbox sandbox(plan, arguments, goal);
    Checker checker(plan, sandbox);
    if (goal == "sanitize") return sanitize(checker);

    double seconds = budget();
    // An earlier verdict must not outlive a check that is cut short.
    remove_all(RESULTS_FILE);
    checker.notes.rows = {{"hotloop-gpu-results", "1"},
                          {"design", plan.value("design")},
                          {"sources", fingerprint(plan)},
                          {"model", plan.value("model")}};
    if (arguments != recorded) checker.notes.rows.push_back({"arguments", join(arguments, " ")});
    checker.run_original();
    return goal == "tune" ? Tuner(checker).tune(seconds) : checker.check();
}

}  // namespace

int main(int count, char **words) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        return run(count > 1 ? words[1] : "check", count > 2, Texts(words + std::min(count, 3), words + count));
    } catch (const Failure &failure) {
        std::fprintf(stderr, "FAILED: %s\n", failure.why.c_str());
        return 1;
    }
}
