//! Seeds and damaged inputs for the other crates' random tests.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// What parsers tend to trip over, between bars.
const AWKWARD: &str = "(|)|[|]|{|}|<|>|,|:|::|=|\"|'|\\|#|*|/*|//| |\t|\n|\r\n|\\\n|\0|é|⇒|\u{feff}|\u{a0}";
const NUMBERS: &str = "0 -1 1 4294967295 4294967296 9223372036854775807 18446744073709551615 1e308 1e-320 nan inf";

/// The range in `HOTLOOP_SEEDS`, as `100..200`, or else `usual`.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    std::env::var("HOTLOOP_SEEDS").map_or(usual, |seeds| {
        let (first, end) = seeds.split_once("..").expect("HOTLOOP_SEEDS is a range, such as 7..8");
        first.parse().unwrap()..end.parse().unwrap()
    })
}

/// `accepts` must take each sample, and must not panic on the damaged sample of any seed. It must take some of those
/// and refuse others, which shows that they reach past its first check.
#[track_caller]
pub fn fuzz(usual: Range<u64>, samples: &[impl AsRef<[u8]>], mut accepts: impl FnMut(&[u8]) -> bool) {
    let samples = Vec::from_iter(samples.iter().map(AsRef::as_ref));
    samples.iter().for_each(|sample| assert!(accepts(sample), "refused: {}", sample.escape_ascii()));
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(usual) {
        let input = damaged(&mut Rng::with_seed(seed), &samples);
        match catch_unwind(AssertUnwindSafe(|| accepts(&input))) {
            Ok(true) => accepted += 1,
            Ok(false) => refused += 1,
            Err(_) => panic!("seed {seed}: {}", input.escape_ascii()),
        }
    }
    println!("{accepted} accepted, {refused} refused");
    assert!(accepted > 0 && refused > 0);
}

/// Words and numbers, and each other byte alone.
fn pieces(text: &[u8]) -> Vec<&[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..);
    text.chunk_by(|a, b| is_word(a) && is_word(b)).collect()
}

fn damaged(dice: &mut Rng, samples: &[&[u8]]) -> Vec<u8> {
    let [mut own, other] = [(); 2].map(|()| pieces(samples[dice.usize(..samples.len())]));
    let [awkward, numbers] = [(AWKWARD, '|'), (NUMBERS, ' ')].map(|(all, bar)| Vec::from_iter(all.split(bar)));
    let stretch = |dice: &mut Rng, length: usize| {
        let (start, most) = (dice.usize(..=length), 1 << dice.u8(..5));
        start..length.min(start + dice.usize(..=most))
    };
    for _ in 0..dice.usize(1..4) {
        let mut at = stretch(dice, own.len());
        let new = match dice.u8(..8) {
            0 => Vec::new(),
            1 => own[at.clone()].repeat(2 << dice.u8(..8)),
            2 | 3 => other[stretch(dice, other.len())].to_vec(),
            4 => vec![dice.choice(&awkward).unwrap().as_bytes()],
            5 => {
                at.end = own.len();
                Vec::new()
            }
            _ => {
                let is_number = |at: &usize| own[*at].first().is_some_and(u8::is_ascii_digit);
                at = dice.choice(Vec::from_iter((0..own.len()).filter(is_number))).map_or(at, |at| at..at + 1);
                vec![dice.choice(&numbers).unwrap().as_bytes()]
            }
        };
        own.splice(at, new);
    }
    let mut bytes = own.concat();
    if !bytes.is_empty() && dice.u8(..8) == 0 {
        let at = dice.usize(..bytes.len());
        bytes[at] ^= 1 << dice.u8(..8);
    }
    bytes
}
