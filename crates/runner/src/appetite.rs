//! Stops a program before it has used up the machine's memory or disk.

use std::cell::Cell;
use std::path::Path;
use std::time::SystemTime;

use bytesize::ByteSize;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::{Error, Result};

const LIMIT_VARIABLE: &str = "HOTLOOP_MEMORY_LIMIT";

/// Watches one run. Each look reads two totals, and searches further only once one of them has fallen far.
pub struct Appetite<'a> {
    /// All that the run writes is under this folder.
    files: &'a Path,
    start: SystemTime,
    /// The bytes that were free at the start.
    memory: u64,
    disk: u64,
    most_memory: u64,
    most_written: u64,
    has_killed: Cell<bool>,
}

impl<'a> Appetite<'a> {
    pub fn new(files: &'a Path) -> Result<Appetite<'a>> {
        let (memory, disk) = (free_memory(), free_disk(files));
        let given = std::env::var(LIMIT_VARIABLE).ok().filter(|size| !size.is_empty()).map(|size| {
            let refusal = |_| Error::Io(format!("{LIMIT_VARIABLE} is `{size}`; give a size such as 8GB"));
            size.parse::<ByteSize>().map(|size| size.as_u64()).map_err(refusal)
        });
        let most_memory = given.transpose()?.unwrap_or(memory);
        // The files of several runs are held in memory, to be compared.
        let most_written = most_memory.min(memory / 4).min(disk / 10 * 9);
        Ok(Appetite {
            files,
            start: SystemTime::now(),
            memory,
            disk,
            most_memory,
            most_written,
            has_killed: Cell::new(false),
        })
    }

    /// Kills only the process that takes too much, so that a harness outlives its trial.
    pub fn restrain(&self, group: Pid) -> Result<()> {
        let free = free_memory();
        let is_scarce = free < self.memory / 16;
        if is_scarce || self.memory.saturating_sub(free) > self.most_memory / 2 {
            let most = if is_scarce { self.most_memory.min(self.memory / 4) } else { self.most_memory };
            let greedy = members(group).filter(|member| member.resident > most);
            if let Some(newest) = greedy.max_by_key(|member| (member.started, member.id)) {
                self.has_killed.set(kill(newest.id, Signal::SIGKILL).is_ok());
            }
        }
        let has_fallen = self.disk.saturating_sub(free_disk(self.files)) > self.most_written;
        match has_fallen && bytes_written(self.files, self.start) > self.most_written {
            true => Err(Error::TooMuchWritten(ByteSize(self.most_written).display().si().to_string())),
            false => Ok(()),
        }
    }

    /// What a run that ended by `SIGKILL` should be reported as, if that came from here.
    pub fn complaint(&self) -> Option<Error> {
        self.has_killed.get().then(|| Error::TooMuchMemory(ByteSize(self.most_memory).display().si().to_string()))
    }
}

/// Where memory runs out all the same, as under a control group's limit, the kernel is to kill this process and not hotloop.
pub fn offer_as_victim(process: Pid) {
    let _ = std::fs::write(format!("/proc/{process}/oom_score_adj"), "1000");
}

fn free_memory() -> u64 {
    let table = std::fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let kilobytes = table.split_whitespace().skip_while(|word| *word != "MemAvailable:").nth(1);
    kilobytes.and_then(|word| word.parse::<u64>().ok()).map_or(u64::MAX, |kilobytes| kilobytes << 10)
}

fn free_disk(path: &Path) -> u64 {
    nix::sys::statvfs::statvfs(path).map_or(u64::MAX, |it| it.blocks_available().saturating_mul(it.fragment_size()))
}

fn bytes_written(folder: &Path, since: SystemTime) -> u64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let facts = entries.flat_map(|entry| entry.metadata());
    facts.filter(|facts| facts.modified().is_ok_and(|time| time >= since)).map(|facts| facts.len()).sum()
}

struct Member {
    id: Pid,
    started: u64,
    resident: u64,
}

fn members(group: Pid) -> impl Iterator<Item = Member> {
    let page = nix::unistd::sysconf(nix::unistd::SysconfVar::PAGE_SIZE).ok().flatten().unwrap_or(4096) as u64;
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
        let line = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        // Numbered as in proc_pid_stat(5). The second is a name in brackets, which may hold anything.
        let field = |number: usize| line.rsplit_once(") ")?.1.split(' ').nth(number - 3)?.parse::<u64>().ok();
        (field(5)? == group.as_raw() as u64).then_some(Member { id, started: field(22)?, resident: field(24)? * page })
    })
}
