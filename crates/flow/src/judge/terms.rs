//! How closely a version of the program must match the original.

use hotloop_analysis::FpMode;
use hotloop_runner::Closeness;

#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub fp: FpMode,
    /// `None` is 1e-9 for `double` and 1e-4 for `float`.
    pub tolerance: Option<f64>,
}

impl Terms {
    /// For `float`, and for wider types.
    pub(crate) fn tolerances(self) -> [f64; 2] {
        match (self.fp, self.tolerance) {
            (FpMode::Exact, _) => [0.0; 2],
            (_, Some(tolerance)) => [tolerance; 2],
            (_, None) => [1e-4, 1e-9],
        }
    }

    /// For printed numbers, which get the tolerance of the narrowest type that the changed code computes in.
    pub(crate) fn closeness(self, has_float: bool, is_rounding_expected: bool) -> Closeness {
        let tolerance = self.tolerances()[usize::from(!has_float)];
        match self.fp {
            FpMode::Exact => Closeness::Exact,
            _ if is_rounding_expected => Closeness::WithinTypical(tolerance),
            _ => Closeness::Within(tolerance),
        }
    }
}
