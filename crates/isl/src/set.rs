//! Sets of integer points.

use std::ffi::CString;

use crate::context::{Owned, truth};
use crate::{Context, Error, ffi};

pub struct Set<'c> {
    object: Owned<ffi::Set>,
    context: &'c Context,
}

/// `coefficients · point + constant` is zero, or at least zero. Parameters come before the set's own dimensions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub coefficients: Vec<i64>,
    pub constant: i64,
    pub is_equality: bool,
}

impl<'c> Set<'c> {
    /// Reads isl's notation: `{ [i, j] : 0 <= i < j }`.
    pub fn parse(context: &'c Context, text: &str) -> Result<Set<'c>, Error> {
        let text = CString::new(text).map_err(|_| Error)?;
        // SAFETY: the text ends in a zero, and the result is ours.
        unsafe { Set::adopt(context, context.call(|raw| ffi::isl_set_read_from_str(raw, text.as_ptr()))) }
    }

    pub fn is_empty(&self) -> Result<bool, Error> {
        // SAFETY: the set is live, and only borrowed.
        truth(self.context.call(|_| unsafe { ffi::isl_set_is_empty(self.object.raw()) }))
    }

    pub fn is_subset(&self, other: &Set<'c>) -> Result<bool, Error> {
        self.check_context(other)?;
        // SAFETY: both sets are live, and only borrowed.
        truth(self.context.call(|_| unsafe { ffi::isl_set_is_subset(self.object.raw(), other.object.raw()) }))
    }

    pub fn subtract(&self, other: &Set<'c>) -> Result<Set<'c>, Error> {
        self.combine(other, ffi::isl_set_subtract)
    }

    /// A simpler set that has the same points within `context`.
    pub fn gist(&self, context: &Set<'c>) -> Result<Set<'c>, Error> {
        self.combine(context, ffi::isl_set_gist)
    }

    /// The same points in fewer pieces.
    pub fn coalesce(&self) -> Result<Set<'c>, Error> {
        self.transform(ffi::isl_set_coalesce)
    }

    /// A superset that needs no existential variables.
    pub fn remove_divs(&self) -> Result<Set<'c>, Error> {
        self.transform(ffi::isl_set_remove_divs)
    }

    /// The constraints of each convex piece of [`Set::remove_divs`].
    pub fn pieces(&self) -> Result<Vec<Vec<Constraint>>, Error> {
        let plain = self.remove_divs()?;
        // SAFETY: each getter borrows a live object and returns a reference of our own.
        unsafe {
            let list = Owned::new(ffi::isl_set_get_basic_set_list(plain.object.raw()), ffi::isl_basic_set_list_free)?;
            (0..ffi::isl_basic_set_list_size(list.raw()))
                .map(|index| {
                    let piece = Owned::new(ffi::isl_basic_set_list_get_at(list.raw(), index), ffi::isl_basic_set_free)?;
                    let mut all = constraints(&piece, ffi::isl_basic_set_equalities_matrix, true)?;
                    all.extend(constraints(&piece, ffi::isl_basic_set_inequalities_matrix, false)?);
                    Ok(all)
                })
                .collect()
        }
    }

    /// # Safety
    /// `raw` is null, or a reference that the caller owns to a set of `context`.
    unsafe fn adopt(context: &'c Context, raw: *mut ffi::Set) -> Result<Set<'c>, Error> {
        Ok(Set { object: unsafe { Owned::new(raw, ffi::isl_set_free)? }, context })
    }

    fn check_context(&self, other: &Set) -> Result<(), Error> {
        if std::ptr::eq(self.context, other.context) { Ok(()) } else { Err(Error) }
    }

    fn transform(&self, operation: unsafe extern "C" fn(*mut ffi::Set) -> *mut ffi::Set) -> Result<Set<'c>, Error> {
        // SAFETY: the operation consumes a copy, and its result is ours.
        unsafe { Set::adopt(self.context, self.context.call(|_| operation(ffi::isl_set_copy(self.object.raw())))) }
    }

    fn combine(
        &self,
        other: &Set<'c>,
        operation: unsafe extern "C" fn(*mut ffi::Set, *mut ffi::Set) -> *mut ffi::Set,
    ) -> Result<Set<'c>, Error> {
        self.check_context(other)?;
        // SAFETY: the operation consumes two copies, and its result is ours.
        unsafe {
            let (left, right) = (ffi::isl_set_copy(self.object.raw()), ffi::isl_set_copy(other.object.raw()));
            Set::adopt(self.context, self.context.call(|_| operation(left, right)))
        }
    }
}

fn constraints(piece: &Owned<ffi::BasicSet>, of: ffi::MatrixOf, is_equality: bool) -> Result<Vec<Constraint>, Error> {
    // SAFETY: each getter borrows a live object and returns a reference of our own.
    unsafe {
        let matrix = of(piece.raw(), ffi::DIM_CONSTANT, ffi::DIM_PARAM, ffi::DIM_SET, ffi::DIM_DIV);
        let matrix = Owned::new(matrix, ffi::isl_mat_free)?;
        let entry = |row, column| {
            let value = Owned::new(ffi::isl_mat_get_element_val(matrix.raw(), row, column), ffi::isl_val_free)?;
            let small = ffi::isl_val_get_num_si(value.raw());
            if ffi::isl_val_cmp_si(value.raw(), small) == 0 { Ok(small) } else { Err(Error) }
        };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emptiness_is_over_the_integers() {
        let context = Context::new(0);
        let is_empty = |text| Set::parse(&context, text)?.is_empty();
        assert_eq!(is_empty("{ [i, j] : 2i = 2j + 1 }"), Ok(true));
        assert_eq!(is_empty("{ [i, j] : 2i = 3j + 1 }"), Ok(false));
    }

    #[test]
    fn pieces_list_the_constraints_of_a_projection() {
        let context = Context::new(0);
        let set = Set::parse(&context, "{ [n, k] : exists (i : k <= i < n) }").unwrap();
        let expected = Constraint { coefficients: vec![1, -1], constant: -1, is_equality: false };
        assert_eq!(set.pieces(), Ok(vec![vec![expected]]));
    }

    #[test]
    fn the_operation_limit_is_an_error() {
        let context = Context::new(5);
        assert_eq!(Set::parse(&context, "{ [i, j] : 0 <= 3i < 5j < 99 }").and_then(|set| set.is_empty()), Err(Error));
    }
}
