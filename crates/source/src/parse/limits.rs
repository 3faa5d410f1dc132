//! How large and how deep a source may be. Within these limits, no later pass runs out of stack.

use crate::ffi::Cursor;
use crate::lex::code_tokens;
use crate::{Model, NodeId, Span};

pub const MOST_BYTES: usize = 32 << 20;
/// Of the syntax tree. A sum has a level for each term, and a chain of `else if` for each arm.
pub const MOST_LEVELS: usize = 16_000;
const MOST_NESTED_LOOPS: usize = 128;
/// Some operators are several characters, and a term may have several operators.
const MOST_LINKS: usize = 3 * MOST_LEVELS;
const EXPECT_A_VALUE: [&[u8]; 6] = [b"return", b"if", b"while", b"for", b"switch", b"else"];

pub fn too_deep() -> String {
    format!(
        "this is nested over {MOST_LEVELS} levels deep, which is hotloop's limit; \
         split the expression, or the chain of `else if` or `case`, into several"
    )
}

/// The offset of a chain so long that Clang itself, which recurses on each link, might not survive it.
pub fn endless_chain(text: &[u8]) -> Option<u32> {
    // The links that came before each open bracket, and those so far.
    let (mut outer, mut links) = (Vec::new(), 0);
    // For each open bracket, the commas in its present statement, and whether its end shows them to be operators.
    let mut commas: Vec<(usize, bool)> = Vec::new();
    let mut previous: &[u8] = b";";
    for token in code_tokens(text, 0) {
        if previous == b"," || matches!(previous, b";" | b"}") && token.text != b"else" {
            links = outer.last().copied().unwrap_or(0);
        }
        let follows_name = previous[0].is_ascii_alphabetic() || previous[0] == b'_';
        match token.text {
            b"(" | b"[" | b"{" => {
                // The uses of a macro may follow each other with nothing between them.
                links += usize::from(!follows_name);
                outer.push(links);
                let is_list = token.text == b"{" || (follows_name && !EXPECT_A_VALUE.contains(&previous));
                commas.push((0, !is_list));
            }
            b")" | b"]" | b"}" => {
                links = outer.pop().unwrap_or(0);
                if commas.pop().is_some_and(|(count, are_operators)| are_operators && count > MOST_LINKS) {
                    return Some(token.range.start as u32);
                }
            }
            b"," => commas.last_mut().into_iter().for_each(|(count, _)| *count += 1),
            b";" => links += commas.last_mut().map_or(0, |(count, _)| std::mem::take(count)),
            b"if" | b"for" | b"while" | b"do" | b"switch" | b"sizeof" => links += 1,
            [symbol] if b"+-*/%&|^~!<>=?:.".contains(symbol) => links += 1,
            _ => {}
        }
        if links > MOST_LINKS {
            return Some(token.range.start as u32);
        }
        previous = token.text;
    }
    None
}

/// Whether the tree below `top` has more levels than are allowed. It asks for no place, as each costs a walk down a chain.
pub fn is_too_deep(top: Cursor) -> bool {
    let mut pending = vec![(top, 0)];
    while let Some((cursor, level)) = pending.pop() {
        if level > MOST_LEVELS {
            return true;
        }
        pending.extend(cursor.children().into_iter().map(|child| (child, level + 1)));
    }
    false
}

/// The first loop among `nodes` that has too many around it, with the message.
pub fn overnested_loop(model: &Model, nodes: impl Iterator<Item = NodeId>) -> Option<(Span, String)> {
    let is_loop = |node: &NodeId| model[*node].kind.is_loop();
    let mut found =
        nodes.filter(is_loop).filter(|&node| model.ancestors(node).filter(is_loop).count() >= MOST_NESTED_LOOPS);
    let message = format!(
        "loops are nested over {MOST_NESTED_LOOPS} deep here, which is hotloop's limit; move the inner ones into a function"
    );
    Some((found.find_map(|node| model[node].span)?, message))
}
