//! The elementary functions' graphs against a more precise reference. `--nocapture` shows the largest errors.

mod cases;
mod reference;

use fastrand::Rng;
use hotloop_ir::MathFn;
use hotloop_rtl::operators::{Format, Operator};
use reference::Reference;

const FORMATS: [Format; 2] = [Format::Single, Format::Double];
const CASES_PER_SEED: usize = 500;

fn evaluate(function: MathFn, format: Format, operands: [f64; 2]) -> f64 {
    let operands = operands.map(|operand| format.encode(operand));
    format.decode(Operator::Math(function, format).evaluate(&operands[..function.arity()]))
}

#[test]
fn every_result_is_beside_the_true_one() {
    let (reference, mut failures) = (Reference::build(), Vec::new());
    for (&function, format) in MathFn::ALL.iter().flat_map(|function| FORMATS.map(|format| (function, format))) {
        let Some(bound) = Operator::Math(function, format).ulps() else { continue };
        let mut cases = cases::special(function, format);
        for mut rng in hotloop_random::seeds(0..2).map(Rng::with_seed) {
            cases.extend((0..CASES_PER_SEED).map(|_| cases::random(&mut rng, function, format)));
        }
        cases.iter_mut().flatten().for_each(|number| *number = format.decode(format.encode(*number)));
        let errors = cases.iter().zip(reference.of(function, &cases)).map(|(&case, wanted)| {
            let result = evaluate(function, format, case);
            (wanted.error(format, result), case, result)
        });
        let (error, case, result) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let line = format!("{function:?} {format:?}: {error:.3} ulp, {result:?} from {:?}", &case[..function.arity()]);
        println!("{line}");
        failures.extend((error >= bound.into()).then_some(line));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

/// Programs cut these to integers.
#[test]
fn a_result_that_the_format_holds_is_exact() {
    use MathFn::*;
    for format in FORMATS {
        let check = |function: MathFn, operands: [f64; 2], wanted: f64| {
            assert_eq!(evaluate(function, format, operands), wanted, "{function:?} {format:?} of {operands:?}");
        };
        let limit = 2f64.powi(format.precision() as i32);
        for base in (2..=40).map(f64::from) {
            let powers = std::iter::successors(Some(1.0), |power| Some(power * base));
            for (count, power) in (0u8..).map(f64::from).zip(powers.take_while(|&power| power < limit)) {
                check(Pow, [base, count], power);
                check(Pow, [-base, count], if count % 2.0 == 1.0 { -power } else { power });
                if base == 10.0 {
                    check(Log10, [power, 0.0], count);
                }
            }
            check(Pow, [base * base, 0.5], base);
            check(Cbrt, [-base * base * base, 0.0], -base);
            check(Hypot, [2.0 * base, base * base - 1.0], base * base + 1.0);
        }
        let mut power = format.decode(1);
        for exponent in (1 - format.bias() - i128::from(format.fraction_bits())..=format.bias()).map(|it| it as f64) {
            check(Log2, [power, 0.0], exponent);
            check(Exp2, [exponent, 0.0], power);
            check(Pow, [2.0, exponent], power);
            power *= 2.0;
        }
        [Exp, Cos, Cosh, Erfc].into_iter().for_each(|function| check(function, [0.0; 2], 1.0));
        [Log, Acos, Acosh].into_iter().for_each(|function| check(function, [1.0; 2], 0.0));
    }
}
