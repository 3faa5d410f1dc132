//! What a flow tells its user while it runs.

/// Receives a flow's events.
pub type Listener = std::rc::Rc<dyn Fn(Event)>;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A task starts: "profile".
    Task(String),
    /// What the task is doing now: "timing nbody.c:12".
    Status(String),
    /// Roughly, until the CPU's design is done. `None` withdraws the figure.
    TimeLeft(Option<std::time::Duration>),
    /// Something that should stay on the screen.
    Note(String),
    /// One measurement or decision, for those who ask to see them all.
    Detail(String),
}
