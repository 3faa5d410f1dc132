//! One run in a sandbox, or its outcome from the cache.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Duration;

use bstr::ByteSlice;
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Outcome, Sandbox};
use crate::cache::{Cache, Key, Parcel, Trace, digest_of};
use crate::launch::{Ended, Launch, Streams};
use crate::slurm::Cluster;
use crate::staging::Stage;
use crate::{Campaign, Ending, Error, Executable, Result, clock, paths};

/// Where GPU drivers keep the kernels that they compile. Those outlive a run, and are not its output.
const DRIVER_CACHES: [&str; 3] = ["POCL_CACHE_DIR", "CUDA_CACHE_PATH", "AMD_COMGR_CACHE_DIR"];
/// Sanitizers that trace the program themselves, which only one may do.
const TRACERS: [&str; 3] = ["__asan_init", "__lsan_init", "compute-sanitizer"];
/// They say nothing of the program.
const OUTSIDE_SIGNALS: [Signal; 6] =
    [Signal::SIGKILL, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP, Signal::SIGXCPU, Signal::SIGXFSZ];

/// All that a run leaves, as the cache keeps it.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// Or the limit at which it was stopped.
    ended: Result<Ended, Duration>,
    streams: [ByteBuf; 2],
    files: Vec<(OsString, Option<ByteBuf>)>,
    needed: Vec<OsString>,
    /// One for each of [`Turn::mail`].
    mail: Vec<Parcel>,
}

/// It has the sandbox to itself.
pub struct Turn<'s> {
    sandbox: &'s Sandbox,
    stage: MutexGuard<'s, Stage>,
    executable: &'s Executable,
    launch: Launch,
    /// The files and folders of the mailbox that the program is told of.
    mail: Vec<PathBuf>,
    campaign: Option<Arc<Campaign>>,
}

impl<'s> Turn<'s> {
    pub fn new(
        sandbox: &'s Sandbox,
        executable: &'s Executable,
        environment: &[(&str, &OsStr)],
        limit: Duration,
    ) -> Turn<'s> {
        let stage = sandbox.stage.lock().unwrap_or_else(PoisonError::into_inner);
        let (scratch, folder) = (&sandbox.scratch, stage.copy_of(&sandbox.home));
        let mut words = executable.launcher.iter().map(OsString::as_os_str).chain([executable.path.as_os_str()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).args(&sandbox.args).current_dir(&folder);
        command.envs(DRIVER_CACHES.map(|name| (name, scratch.join("driver-cache"))));
        command.envs(sandbox.environment.iter().cloned());
        command.env("PWD", &folder).env("HOTLOOP_ROOT", stage.root()).envs(environment.iter().copied());
        let outputs = ["stdout", "stderr"].map(|name| scratch.join(name).into());
        let streams =
            Streams::Files { stdin: sandbox.stdin.clone().map(Into::into), outputs, root: stage.root().into() };
        let mut launch = Launch::new(&command, streams, limit);
        if executable.launcher.is_empty() {
            launch.name = "./program".into();
        }
        let told =
            executable.launcher.iter().map(Path::new).chain(environment.iter().map(|(_, value)| Path::new(value)));
        let mail = told.filter(|path| path.starts_with(scratch) && path != scratch).map(PathBuf::from).collect();
        Turn { sandbox, stage, executable, launch, mail, campaign: Campaign::over(Some(scratch)) }
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.campaign.as_ref()?.cache.as_ref()
    }

    pub fn cluster(&self) -> Option<&Cluster> {
        self.campaign.as_ref()?.cluster.as_ref()
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// `None` for a run that can't be cached.
    pub fn key(&self) -> Result<Option<Key>> {
        let Some(cache) = self.cache() else { return Ok(None) };
        let (Sandbox { home, stdin, .. }, program) = (self.sandbox, paths::read(&self.executable.path)?);
        let has = |name: &&str| program.contains_str(name) || self.launch.program.as_encoded_bytes().contains_str(name);
        if TRACERS.iter().any(has) {
            return Ok(None);
        }
        let stdin = stdin.as_ref().map(|path| digest_of(path).map_err(Error::io("read", path))).transpose()?;
        let mail = self.mail.iter().map(|path| Parcel::of(path)).collect::<Result<Vec<_>>>()?;
        Ok(Some(cache.key_of(&self.launch, &program, &[])?.with((home, stdin, mail, &self.executable.kernels))))
    }

    /// `rivals` are given where only its time is wanted.
    pub fn run(mut self, rivals: Option<&[&Executable]>) -> Result<Outcome> {
        let record = self.recall_or_perform(rivals)?;
        clock::spend(record.ended.as_ref().map_or(self.launch.limit, |ended| ended.elapsed));
        self.outcome(record)
    }

    fn recall_or_perform(&mut self, rivals: Option<&[&Executable]>) -> Result<Record> {
        let campaign = self.campaign.clone();
        let Some((cache, key)) = campaign.as_ref().and_then(|campaign| campaign.cache.as_ref()).zip(self.key()?) else {
            self.cache().into_iter().for_each(Cache::count);
            return Ok(self.perform(false)?.0);
        };
        let digest = |rival: &&Executable| digest_of(&rival.path).map_err(Error::io("read", &rival.path));
        let others = rivals.map(|rivals| rivals.iter().map(digest).collect::<Result<Vec<_>>>()).transpose()?;
        let (run, key) = (key.clone().finish(), cache.next_of(key.with(others)));
        let sandbox = self.sandbox;
        let footprints = || sandbox.footprints.lock().unwrap_or_else(PoisonError::into_inner);
        let limit = self.launch.limit;
        let suits_limit = |record: &Record| match &record.ended {
            Ok(ended) => ended.elapsed <= limit,
            Err(earlier) => limit <= *earlier,
        };
        if let Some((record, footprint, _)) = cache.recall_with_footprint(key, Some(&self.stage), suits_limit)? {
            footprints().insert(run, footprint);
            return Ok(record);
        }

        // Being followed slows each use of a file, so a run that is only timed takes the footprint of an earlier one.
        let known = footprints().get(&run).filter(|_| rivals.is_some()).cloned();
        let (record, mut trace) = self.perform(known.is_none())?;
        let footprint = cache.footprint(trace.as_mut(), Some(&self.stage))?.or(known);
        if let Some(footprint) = footprint.filter(|_| self.is_repeatable(&record)) {
            cache.keep(key, &footprint, &record);
            footprints().insert(run, footprint);
        }
        Ok(record)
    }

    fn perform(&mut self, is_traced: bool) -> Result<(Record, Option<Trace>)> {
        let (launch, trace) = self.prepare(is_traced)?;
        let ended = launch.perform(&mut || self.undo().and_then(|()| self.prepare(false).map(drop)));
        Ok((self.collect(ended)?, trace))
    }

    /// Makes the stage ready for the process that it gives.
    pub fn prepare(&self, is_traced: bool) -> Result<(Launch, Option<Trace>)> {
        self.executable.kernels.iter().try_for_each(|(path, text)| self.stage.substitute(path, text))?;
        self.cache().filter(|_| is_traced).map_or_else(|| Ok((self.launch.clone(), None)), |it| it.traced(&self.launch))
    }

    pub fn undo(&mut self) -> Result<()> {
        self.stage.reset(&mut |_, _| Ok(())).map(drop)
    }

    /// Takes what the process has left, and puts the stage back.
    pub fn collect(&mut self, ended: Result<Ended>) -> Result<Record> {
        let (mut files, kernels, home) = (Vec::new(), &self.executable.kernels, &self.sandbox.home);
        let needed = self.stage.reset(&mut |path, copy| {
            if ended.is_ok() && kernels.iter().all(|(kernel, _)| kernel != path) {
                files.push((paths::relative(home, path).into(), copy.map(paths::read).transpose()?.map(ByteBuf::from)));
            }
            Ok(())
        })?;
        let (ended, streams) = match ended {
            Ok(ended) => {
                let [stdout, stderr] = ["stdout", "stderr"].map(|name| paths::read(&self.sandbox.scratch.join(name)));
                (Ok(ended), [stdout?.into(), stderr?.into()])
            }
            Err(Error::TimedOut(limit)) => (Err(limit), Default::default()),
            Err(error) => return Err(error),
        };
        let mail =
            self.mail.iter().filter(|_| self.cache().is_some()).map(|path| Parcel::of(path)).collect::<Result<_>>()?;
        Ok(Record { ended, streams, files, needed: needed.into_iter().map(Into::into).collect(), mail })
    }

    /// Whether another run of hotloop would see the same.
    pub fn is_repeatable(&self, record: &Record) -> bool {
        let is_from_outside =
            |signal: &Signal| record.ended.as_ref().is_ok_and(|it| it.ending == Ending::Signalled(*signal as i32));
        let mut texts = record.streams.iter().chain(record.files.iter().flat_map(|(_, text)| text));
        !OUTSIDE_SIGNALS.iter().any(is_from_outside)
            && self.cache().is_some_and(|cache| !texts.any(|text| cache.is_named_in(text)))
    }

    pub fn outcome(&mut self, record: Record) -> Result<Outcome> {
        self.stage.add_needed(record.needed.into_iter().map(PathBuf::from));
        self.mail.iter().zip(record.mail).try_for_each(|(path, parcel)| parcel.unpack(path))?;
        let Ended { ending, elapsed, .. } = record.ended.map_err(|_| Error::TimedOut(self.launch.limit))?;
        let [stdout, stderr] = record.streams.map(|text| text.into_vec().into());
        let files = record.files.into_iter().map(|(path, text)| (path.into(), text.map(|text| text.into_vec().into())));
        let files = files.filter(|(path, _): &(PathBuf, _)| self.sandbox.is_result(path)).collect();
        Ok(Outcome { ending, stdout, stderr, files, elapsed })
    }
}
