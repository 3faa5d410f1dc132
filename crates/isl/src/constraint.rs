//! Affine constraints, and the matrices in which isl takes and gives them.

use std::ffi::{c_int, c_uint};

use crate::context::Owned;
use crate::{Error, ffi, value};

/// `coefficients · point + constant` is zero, or at least zero. Parameters come before the set's own dimensions, and
/// coefficients that are missing at the end are zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub coefficients: Vec<i128>,
    pub constant: i128,
    pub is_equality: bool,
}

/// # Safety
/// The context is live. The caller owns the result, which may be null.
pub(crate) unsafe fn matrix(context: *mut ffi::Ctx, dimensions: usize, rows: &[&Constraint]) -> *mut ffi::Mat {
    // SAFETY: each setter consumes the matrix and returns it, or null, which it accepts too.
    unsafe {
        let mut matrix = ffi::isl_mat_alloc(context, rows.len() as c_uint, dimensions as c_uint + 1);
        for (row, constraint) in (0..).zip(rows) {
            let entries =
                [&constraint.constant].into_iter().chain(&constraint.coefficients).chain([&0].into_iter().cycle());
            for (column, &entry) in (0..).zip(entries.take(dimensions + 1)) {
                matrix = match c_int::try_from(entry) {
                    Ok(small) => ffi::isl_mat_set_element_si(matrix, row, column, small),
                    Err(_) => ffi::isl_mat_set_element_val(matrix, row, column, value::make(context, entry)),
                };
            }
        }
        matrix
    }
}

pub(crate) fn rows(
    piece: &Owned<ffi::BasicSet>,
    of: ffi::MatrixOf,
    is_equality: bool,
) -> Result<Vec<Constraint>, Error> {
    // SAFETY: each getter borrows a live object and returns a reference of our own.
    unsafe {
        let matrix = of(piece.raw(), ffi::DIM_CONSTANT, ffi::DIM_PARAM, ffi::DIM_SET, ffi::DIM_DIV);
        let matrix = Owned::new(matrix, ffi::isl_mat_free)?;
        let entry = |row, column| value::take(ffi::isl_mat_get_element_val(matrix.raw(), row, column));
        (0..ffi::isl_mat_rows(matrix.raw()))
            .map(|row| {
                let coefficients = (1..ffi::isl_mat_cols(matrix.raw())).map(|column| entry(row, column));
                Ok(Constraint {
                    coefficients: coefficients.collect::<Result<_, _>>()?,
                    constant: entry(row, 0)?,
                    is_equality,
                })
            })
            .collect()
    }
}
