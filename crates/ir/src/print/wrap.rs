//! Breaks long statements into lines.

const WIDTH: usize = 100;
/// A break before this column would gain too little.
const SHORTEST: usize = 24;
/// From loose to tight.
const OPERATORS: [&str; 8] = ["? :", "||", "&&", "| ^ &", "< <= > >= == !=", "<< >>", "+ -", "* / %"];

/// `statement`, broken before its outermost operators with the further lines indented.
pub(super) fn wrapped(statement: &str) -> String {
    if statement.len() <= WIDTH || statement.contains(['"', '\'', '\n']) {
        return statement.into();
    }
    let (mut depth, mut breaks) = (0usize, Vec::new());
    for (at, byte) in statement.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            b'[' => depth += 8,
            b']' => depth = depth.saturating_sub(8),
            b' ' => {
                let word = statement[at + 1..].split(' ').next();
                let level = OPERATORS.iter().position(|group| group.split(' ').any(|operator| Some(operator) == word));
                breaks.extend(level.map(|level| (at, (depth, level))));
            }
            _ => {}
        }
    }
    let (mut text, mut start) = (String::new(), 0);
    while statement.len() - start > WIDTH {
        let in_reach = breaks.iter().rev().filter(|(at, _)| (start + SHORTEST..=start + WIDTH).contains(at));
        let Some(&(at, _)) = in_reach.min_by_key(|(_, rank)| *rank) else { break };
        text += &statement[start..at];
        text += "\n\t";
        start = at + 1;
    }
    text + &statement[start..]
}
