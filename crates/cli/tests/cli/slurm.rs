//! Searches through a real Slurm of one node, which lives in namespaces of its own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::cache::{Desk, SEARCH, SUMS, current_core, tally, verdicts, wait_until};
use crate::{Ran, assert_mentions};

struct Cluster {
    namespace: Child,
    folder: TempDir,
}

impl Drop for Cluster {
    fn drop(&mut self) {
        drop(self.namespace.stdin.take());
        self.namespace.wait().unwrap();
    }
}

impl Cluster {
    fn start() -> Option<Cluster> {
        let needs = "PATH=$PATH:/usr/sbin; for t in slurmctld slurmd sbatch munged ip; do command -v $t || exit; done; \
            [ $(id -u) = 0 ] && unshare --net --pid --mount-proc --fork true";
        if !Command::new("sh").args(["-c", needs]).output().unwrap().status.success() {
            crate::skip("Slurm needs root, namespaces and scripts/setup.sh --dev");
            return None;
        }
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("unshare");
        command.args(["--net", "--pid", "--mount-proc", "--fork", "--kill-child", "sh"]);
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/slurm_cluster.sh")).arg(folder.path());
        let mut namespace = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(namespace.stdout.take().unwrap()).lines().next();
        let cluster = Cluster { namespace, folder };
        assert_eq!(line.expect("Slurm did not start").unwrap(), "ready");
        Some(cluster)
    }

    /// `command` on the login node.
    fn enter(&self, command: &Command) -> Command {
        let mut entered = Command::new("nsenter");
        entered.arg(format!("--net=/proc/{}/ns/net", self.namespace.id())).arg(command.get_program());
        entered.args(command.get_args()).envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        entered.current_dir(command.get_current_dir().unwrap_or(self.folder.path())).stdin(Stdio::null());
        entered.env("SLURM_CONF", self.folder.path().join("slurm.conf"));
        entered
    }

    fn hotloop(&self, desk: &Desk, line: &str) -> Command {
        let mut command = self.enter(&desk.command(line));
        command.args(["--executor", "slurm", "--slurm-scratch"]).arg(desk.path("shared 'scratch' $HOME %j"));
        command
    }

    fn ask(&self, words: &[&str]) -> String {
        Ran::of(&mut self.enter(Command::new(words[0]).args(&words[1..]))).result().trim().into()
    }

    fn jobs(&self, states: &str) -> String {
        self.ask(&["squeue", "--noheader", "--array", "--format=%i", "--states", states])
    }
}

fn in_background(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn ended(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_search_that_loses_its_job_gives_the_designs_of_a_local_one() {
    let Some(cluster) = Cluster::start() else { return };
    let desk = Desk::with(&[("sums.c", SUMS)]);
    desk.folder.hotloop(SEARCH).result();
    let local = verdicts(&desk.folder);

    let name = "a b;$(touch made)'";
    let search = || {
        let mut command =
            cluster.hotloop(&desk, &format!("{SEARCH} --slurm-partition work --slurm-time 10 --slurm-jobs 2"));
        command.arg(format!("--slurm-option=--comment={name}"));
        command
    };
    let running = in_background(search());
    wait_until(|| desk.entries().len() >= 32);
    let job = cluster.jobs("running");
    assert_eq!(cluster.ask(&["squeue", "-h", "--format=%P %l %k", "-j", &job]), format!("work 10:00 {name}"));
    cluster.ask(&["scancel", &job]);
    let ran = ended(running);
    assert_mentions(&ran.stderr, &[&format!("Slurm's job {job} ended")]);
    assert_eq!((tally(&ran)[1], verdicts(&desk.folder)), (0, local));

    // The login node's own cores play no part.
    let mut confined = Command::new("taskset");
    let search = search();
    confined.args(["-c", &current_core()]).arg(search.get_program()).args(search.get_args());
    confined.envs(search.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(&desk.folder.0);
    assert_eq!(tally(&Ran::of(&mut confined))[0], 0);
    wait_until(|| cluster.jobs("pending,running").is_empty());
    assert_eq!(desk.path("shared 'scratch' $HOME %j").read_dir().unwrap().count(), 0);
}

#[test]
fn jobs_that_fail_are_reported_and_ctrl_c_cancels_the_rest() {
    let Some(cluster) = Cluster::start() else { return };
    let doomed = b"#include <stdlib.h>\nint main(void) { return system(\"scancel $SLURM_JOB_ID; sleep 60\"); }";
    let native = b"#ifdef ON_NODE\n#endif\nint main(void) {}";
    let desk = Desk::with(&[("sums.c", SUMS), ("doomed.c", doomed), ("native.c", native)]);
    desk.write("my-gcc", "#!/bin/sh\nexec gcc ${SLURM_JOB_ID:+-DON_NODE} \"$@\"\n");
    for (line, phrases) in [
        (format!("{SEARCH} --slurm-partition none"), &["sbatch failed", "nvalid partition"][..]),
        (format!("{SEARCH} --slurm-gpus a100:1"), &["sbatch failed"]),
        (format!("{SEARCH} --slurm-option=--export=PATH=/nonexistent"), &["did no trial", "FAILED", "--slurm-scratch"]),
        ("optimize doomed.c --cc gcc --cache off".into(), &["a trial was lost 3 times", "--slurm-time"]),
        (format!("optimize native.c --cc {}", desk.path("my-gcc").display()), &["ON_NODE", "-march="]),
    ] {
        let ran = Ran::of(&mut cluster.hotloop(&desk, &line));
        assert_eq!(ran.status, Some(1), "{}", ran.stderr);
        assert_mentions(&ran.stderr, phrases);
    }

    for (options, state) in [("--slurm-partition closed --slurm-jobs 3", "pending"), ("", "running")] {
        wait_until(|| cluster.jobs("pending,running").is_empty());
        let running = in_background(cluster.hotloop(&desk, &format!("{SEARCH} {options}")));
        wait_until(|| !cluster.jobs(state).is_empty());
        cluster.ask(&["sh", "-c", &format!("kill -INT {}", running.id())]);
        assert_eq!(ended(running).status, Some(130));
        assert_eq!(cluster.jobs("pending,running"), "");
    }
}
