//! The owner of isl's objects, and of its limit on work.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::NonNull;
use std::sync::atomic::AtomicPtr;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::ffi;

/// isl reports a limit that is reached while it parses as a syntax error, so the two can't be told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("isl reached a limit or was given an invalid object")]
pub struct Error;

/// With the thread that watches the time, which ends when its sender is dropped.
pub struct Context(NonNull<ffi::Ctx>, Option<(Sender<()>, JoinHandle<()>)>);

impl Context {
    /// Any one call fails once it has taken `max_operations`; zero is no limit.
    pub fn new(max_operations: u64) -> Context {
        // SAFETY: the context is checked before it is used.
        unsafe {
            let raw = NonNull::new(ffi::isl_ctx_alloc()).expect("out of memory");
            ffi::isl_options_set_on_error(raw.as_ptr(), ffi::ON_ERROR_CONTINUE);
            ffi::isl_ctx_set_max_operations(raw.as_ptr(), max_operations);
            Context(raw, None)
        }
    }

    /// Makes every call fail once `time` has passed. Operations on huge numbers can take minutes within their limit.
    pub fn ending_after(mut self, time: Duration) -> Context {
        let ((sender, receiver), raw) = (channel(), AtomicPtr::new(self.0.as_ptr()));
        let watch = move || {
            if receiver.recv_timeout(time) == Err(RecvTimeoutError::Timeout) {
                // SAFETY: the context outlives this thread, and the call only sets a flag that isl polls.
                unsafe { ffi::isl_ctx_abort(raw.into_inner()) }
            }
        };
        self.stop_watching();
        self.1 = std::thread::Builder::new().spawn(watch).ok().map(|thread| (sender, thread));
        self
    }

    fn stop_watching(&mut self) {
        if let Some((sender, thread)) = self.1.take() {
            drop(sender);
            let _ = thread.join();
        }
    }

    /// Makes one call into isl with a fresh allowance of operations.
    pub(crate) fn call<T>(&self, call: impl FnOnce(*mut ffi::Ctx) -> T) -> T {
        // SAFETY: the context is live.
        unsafe {
            ffi::isl_ctx_reset_error(self.0.as_ptr());
            ffi::isl_ctx_reset_operations(self.0.as_ptr());
        }
        call(self.0.as_ptr())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.stop_watching();
        // SAFETY: every object borrows its context, so none is left.
        unsafe { ffi::isl_ctx_free(self.0.as_ptr()) }
    }
}

/// Reads an `isl_bool`.
pub(crate) fn truth(value: c_int) -> Result<bool, Error> {
    if value < 0 { Err(Error) } else { Ok(value > 0) }
}

pub(crate) fn c_text(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|_| Error)
}

/// # Safety
/// `name` is null, or ends in a zero.
pub(crate) unsafe fn name(name: *const c_char) -> Result<String, Error> {
    if name.is_null() { Err(Error) } else { Ok(unsafe { CStr::from_ptr(name) }.to_string_lossy().into()) }
}

/// One reference to an object of isl, with the function that releases it.
pub(crate) struct Owned<T> {
    raw: NonNull<T>,
    free: unsafe extern "C" fn(*mut T) -> *mut T,
}

impl<T> Owned<T> {
    /// # Safety
    /// `raw` is null, or a reference that the caller owns and `free` releases.
    pub(crate) unsafe fn new(raw: *mut T, free: unsafe extern "C" fn(*mut T) -> *mut T) -> Result<Owned<T>, Error> {
        Ok(Owned { raw: NonNull::new(raw).ok_or(Error)?, free })
    }

    pub(crate) fn raw(&self) -> *mut T {
        self.raw.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: promised to `new`.
        unsafe { (self.free)(self.raw()) };
    }
}
