//! What `hotloop apply` did, and what is left for the user to do.

use hotloop_flow::{Applied, Direction};

pub fn applied(applied: &Applied, direction: Direction) -> String {
    let Applied { design, files, flags, without_flags, notes } = applied;
    let mut text = match (direction, files.is_empty()) {
        (Direction::Undo, _) if design == "original" => "Your files have no design as it was applied.\n".into(),
        (Direction::Apply, _) if design == "original" => {
            "Your files stay as they are: the design is the original. --design names another.\n".into()
        }
        (Direction::Apply, true) => format!("Your files have {design} already.\n"),
        (Direction::Undo, true) => format!("Your files do not have {design}.\n"),
        (Direction::Apply, false) => format!("Applied {design}:\n"),
        (Direction::Undo, false) => format!("Took {design} out:\n"),
    };
    let here = std::env::current_dir().unwrap_or_default();
    text.extend(files.iter().map(|path| format!("  {}\n", path.strip_prefix(&here).unwrap_or(path).display())));
    if !flags.is_empty() {
        let words = shlex::try_join(flags.iter().map(String::as_str)).unwrap_or_default();
        let words = if flags.iter().any(|flag| flag.contains(' ')) { words } else { flags.join(" ") };
        text += &format!("Add these flags for compiling and linking, and build afresh:\n  {words}\n");
        text += &match without_flags {
            Some(fault) => format!("They are needed: without them, {fault}.\n"),
            None if flags.iter().any(|flag| flag == "-ffp-contract=off") => {
                "Without them the program is slower, and the compiler may round otherwise.\n".into()
            }
            None => "Without them the program is still right, but slower.\n".into(),
        };
    }
    text.extend(notes.iter().map(|note| format!("note: {note}\n")));
    text
}
