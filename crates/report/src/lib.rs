//! Results as the user reads them.

mod applied;
mod choice;
mod fpga;
mod gpu;
mod html;
mod placement;
mod progress;
mod summary;
mod verdicts;
mod words;

pub use applied::applied;
pub use html::write_html;
pub use progress::Progress;
pub use summary::{matches, summary};
pub use verdicts::{LoopVerdict, diagnostics, verdicts_json};
