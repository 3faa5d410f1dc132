//! Runs the core on a thread of its own, while the caller's thread releases the GIL, answers Ctrl-C and runs callbacks.

use std::cell::OnceCell;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::Duration;

use hotloop_source::STACK_BYTES;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::errors::{HotloopError, Raised};

const SIGNAL_PERIOD: Duration = Duration::from_millis(40);

/// What a piece of work does to the machine.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    /// It starts no process, so Ctrl-C need not wait for it.
    Computes,
    Runs,
    /// No other thread of the script computes or runs meanwhile.
    Times,
    /// It calls back into Python, where anything may be asked for.
    Directs,
}

enum Message {
    Call(Box<dyn FnOnce(Python) + Send>),
    Done,
}

static MACHINE: RwLock<()> = RwLock::new(());
/// The calls that are under way. An interruption lasts until there is none.
static WAITING: Mutex<usize> = Mutex::new(0);

thread_local! {
    static CALLER: OnceCell<Sender<Message>> = const { OnceCell::new() };
}

struct Waiting;

impl Waiting {
    fn start() -> Waiting {
        *WAITING.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        Waiting
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let mut count = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
        *count -= 1;
        if *count == 0 {
            hotloop_runner::resume();
        }
    }
}

/// Stops the processes of the calls that other threads have under way, which then raise `KeyboardInterrupt`.
#[pyfunction]
pub fn interrupt() {
    let _until_all_end = Waiting::start();
    hotloop_runner::interrupt();
}

/// Tells the caller that the work has ended, also by a panic.
struct Farewell(Sender<Message>);

impl Drop for Farewell {
    fn drop(&mut self) {
        let _ = self.0.send(Message::Done);
    }
}

pub fn background<T: Send + 'static>(
    py: Python,
    load: Load,
    work: impl FnOnce() -> Result<T, Raised> + Send + 'static,
) -> PyResult<T> {
    let (_waiting, (sender, mut messages)) = (Waiting::start(), mpsc::channel());
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        CALLER.with(|caller| _ = caller.set(sender.clone()));
        let _farewell = Farewell(sender);
        let _shared = matches!(load, Load::Computes | Load::Runs).then(|| MACHINE.read());
        let _alone = (load == Load::Times).then(|| MACHINE.write());
        work()
    })?;
    let mut signal = None;
    loop {
        let messages = &mut messages;
        match py.detach(move || messages.recv_timeout(SIGNAL_PERIOD)) {
            Ok(Message::Call(call)) if signal.is_none() => call(py),
            Ok(Message::Call(_)) | Err(RecvTimeoutError::Timeout) => {}
            Ok(Message::Done) | Err(RecvTimeoutError::Disconnected) => break,
        }
        if let Err(error) = py.check_signals() {
            if load == Load::Computes || signal.is_some() {
                return Err(error);
            }
            // The work stops its processes and removes its folders first.
            hotloop_runner::interrupt();
            signal = Some(error);
        }
    }
    let result = py.detach(|| worker.join());
    let result = result.map_err(|_| HotloopError::new_err("this is a bug in hotloop; your files are unchanged"))?;
    signal.map_or(result.map_err(PyErr::from), Err)
}

/// From the thread of [`background`]'s work, has its caller's thread run `call`.
pub fn on_caller<T: Send + 'static>(call: impl FnOnce(Python) -> PyResult<T> + Send + 'static) -> PyResult<T> {
    let (reply, answer) = mpsc::channel();
    let message = Message::Call(Box::new(move |py| _ = reply.send(call(py))));
    CALLER.with(|caller| caller.get().map(|caller| caller.send(message)));
    answer.recv().unwrap_or_else(|_| Err(PyKeyboardInterrupt::new_err(())))
}
