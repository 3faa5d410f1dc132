//! What keeps the iterations of a loop in order.

pub use hotloop_analysis::{CommonLoop, Dependence, DependenceKind, Direction};
use hotloop_source::NodeId;

use super::Subject;

/// Those that the loop or a loop inside it carries, outer loops first. A node that is not a loop has none.
pub fn dependences(subject: Subject, the_loop: NodeId) -> Vec<Dependence> {
    subject.site(the_loop).map(|site| subject.analyzer.dependences(site)).unwrap_or_default()
}
