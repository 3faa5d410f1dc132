use hotloop_observe::kernel_time;
use hotloop_runner::Bench;

use crate::{Project, trips};

#[test]
fn every_way_out_stops_the_clock() {
    let text = "#include <stdlib.h>\n#include <unistd.h>
        template <class T> T fall(T depth) { usleep(5000); if (depth == 0) throw 1; return fall(depth - 1); }
        void leave() { usleep(20000); exit(0); }
        int main() { try { fall(3); } catch (int) {} usleep(100000); leave(); }";
    let project = Project::new("a.cpp", text, &["-O2"]);
    let bench = Bench { recipe: project.bench().recipe.pinned(), ..project.bench() };
    for (function, calls) in [("fall", 4), ("leave", 1)] {
        let time = kernel_time(&bench, project.function(function)).unwrap();
        assert_eq!(time.calls, calls);
        assert!(time.seconds >= 0.02 && time.seconds + 0.1 <= time.program_seconds, "{time:?}");
    }
}

#[test]
fn openmp_stays_in_force() {
    let project = trips::project();
    for (mark, calls) in [("collapsing", 2), ("shared", 2), ("triangle", 5), ("/* threads", 10000)] {
        let time = kernel_time(&project.bench(), project.loop_at(mark)).unwrap();
        assert!(time.calls == calls && time.seconds <= time.program_seconds, "{mark}: {time:?}");
    }
    let refusal = kernel_time(&project.bench(), project.loop_at("collapsed")).unwrap_err().to_string();
    assert!(refusal.contains("OpenMP merges it with the loop at"), "{refusal}");
}
