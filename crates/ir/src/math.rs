//! The functions of `<math.h>` that only compute a value.

macro_rules! math_functions {
    ($($variant:ident $name:literal $arity:literal),* $(,)?) => {
        /// The precision is that of the operands: `sqrtf` is `Sqrt` of a `float`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum MathFn { $($variant),* }

        impl MathFn {
            pub const ALL: &[MathFn] = &[$(MathFn::$variant),*];

            /// C's name for the `double` version.
            pub fn name(self) -> &'static str {
                match self { $(MathFn::$variant => $name),* }
            }

            pub fn arity(self) -> usize {
                match self { $(MathFn::$variant => $arity),* }
            }
        }
    };
}

math_functions! {
    Fabs "fabs" 1, Sqrt "sqrt" 1, Cbrt "cbrt" 1, Hypot "hypot" 2, Fma "fma" 3,
    Floor "floor" 1, Ceil "ceil" 1, Trunc "trunc" 1, Round "round" 1, Rint "rint" 1, Nearbyint "nearbyint" 1,
    Fmin "fmin" 2, Fmax "fmax" 2, Fdim "fdim" 2, Fmod "fmod" 2, Remainder "remainder" 2, Copysign "copysign" 2,
    Exp "exp" 1, Exp2 "exp2" 1, Expm1 "expm1" 1, Log "log" 1, Log2 "log2" 1, Log10 "log10" 1, Log1p "log1p" 1,
    Pow "pow" 2, Sin "sin" 1, Cos "cos" 1, Tan "tan" 1, Asin "asin" 1, Acos "acos" 1, Atan "atan" 1, Atan2 "atan2" 2,
    Sinh "sinh" 1, Cosh "cosh" 1, Tanh "tanh" 1, Asinh "asinh" 1, Acosh "acosh" 1, Atanh "atanh" 1,
    Erf "erf" 1, Erfc "erfc" 1, Tgamma "tgamma" 1,
}
