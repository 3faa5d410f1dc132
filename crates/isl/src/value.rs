//! isl's integers.

use crate::context::Owned;
use crate::{Error, ffi};

const CHUNK: usize = size_of::<u64>();

/// # Safety
/// The context is live. The caller owns the result, which may be null.
pub(crate) unsafe fn make(context: *mut ffi::Ctx, value: i128) -> *mut ffi::Val {
    let chunks = [value.unsigned_abs() as u64, (value.unsigned_abs() >> 64) as u64];
    // SAFETY: there are as many chunks as it is told.
    unsafe {
        let magnitude = ffi::isl_val_int_from_chunks(context, chunks.len(), CHUNK, chunks.as_ptr());
        if value < 0 { ffi::isl_val_neg(magnitude) } else { magnitude }
    }
}

/// # Safety
/// `raw` is null, or a reference to a value that the caller owns and gives up.
pub(crate) unsafe fn take(raw: *mut ffi::Val) -> Result<i128, Error> {
    let mut chunks = [0u64; 2];
    // SAFETY: the value is live, and is only copied out if it fits.
    unsafe {
        let value = Owned::new(raw, ffi::isl_val_free)?;
        if ffi::isl_val_is_int(value.raw()) <= 0
            || !(0..=2).contains(&ffi::isl_val_n_abs_num_chunks(value.raw(), CHUNK))
            || ffi::isl_val_get_abs_num_chunks(value.raw(), CHUNK, chunks.as_mut_ptr()) < 0
        {
            return Err(Error);
        }
        let magnitude = i128::try_from(u128::from(chunks[1]) << 64 | u128::from(chunks[0])).map_err(|_| Error)?;
        Ok(magnitude * i128::from(ffi::isl_val_sgn(value.raw())))
    }
}
