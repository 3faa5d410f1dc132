//! Moves a loop into a function of its own.
//!
//! ```text
//!                                         static double kernel(const double *a, int n, double s) {
//!                                             int i;
//!                                             for (i = 0; i < n; i++) s += a[i];
//!                                             return s;
//!                                         }
//! double sum(const double *a, int n) {    double sum(const double *a, int n) {
//!     double s = 0;                           double s = 0;
//!     int i;
//!     for (i = 0; i < n; i++) s += a[i];      s = kernel(a, n, s);
//!     return s;                               return s;
//! }                                       }
//! ```
//!
//! Legality: nothing in the loop is tied to its function ([`obstacles`]), only variables that nothing else can reach
//! are copied ([`passing`]), and Clang reads the moved text as it read the original ([`check`]).

mod check;
mod declarations;
mod exits;
mod flow;
mod function;
mod host;
mod obstacles;
mod parameters;
mod passing;
mod site;
mod spelling;
mod tidy;
mod usage;

use hotloop_source::NodeId;

use self::site::Site;
use self::spelling::Style;
use super::written::place_of;
use super::{Refusal, Rewritten, Subject};

pub fn loop_to_function(subject: Subject, the_loop: NodeId, name: &str) -> Rewritten {
    let site = Site::new(subject, the_loop).ok_or_else(|| {
        Refusal::Unsuitable(format!("{}: this is not a loop in a function", place_of(subject.model, the_loop)))
    })?;
    obstacles::check_name(&site, name)?;
    obstacles::check_loop(&site)?;
    let attempt = |style| {
        let edits = function::write(&site, name, style)?;
        check::means_the_same(&site, name, &edits).map(|()| edits)
    };
    // A type's name may not be valid outside its function.
    let fallbacks = [Style::Canonical].into_iter().chain(site.is_cpp.then_some(Style::Deduced));
    fallbacks.fold(attempt(Style::Written), |outcome, style| outcome.or_else(|why| attempt(style).map_err(|_| why)))
}
