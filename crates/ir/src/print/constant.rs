//! Numbers.

use super::expr::{Code, Level, Printed};
use super::{Printer, Unprintable};
use crate::{Expr, ExprKind, FloatType, IntType, Rank, Type};

impl Printer<'_> {
    pub(super) fn constant(&mut self, expr: &Expr) -> Printed {
        let spelling = match self.is_message {
            true => expr.origin.spelling.as_deref().map(String::from),
            false => self.site.spelling(expr).filter(|name| !self.names.is_given(name)),
        };
        match (&expr.kind, &expr.ty, spelling) {
            (_, _, Some(spelling)) => Ok(number(spelling)),
            (ExprKind::Float(bits), Type::Float(ty), _) => self.float(f64::from_bits(*bits), *ty),
            (ExprKind::Int(value), Type::Float(ty), _) => self.float(*value as f64, *ty),
            (ExprKind::Int(value), Type::Int(ty), _) => self.integer(*value, *ty),
            (ExprKind::Int(value), Type::Bool, _) if self.site.is_cpp() => Ok(Code::primary((*value != 0).to_string())),
            (ExprKind::Int(value), Type::Bool, _) => Ok(Code::primary(value.to_string())),
            (ExprKind::Int(value), Type::Pointer(_), _) => self.cast(number(value.to_string()), &expr.ty),
            _ => Err(Unprintable("it uses a constant of a type that hotloop does not model".into())),
        }
    }

    fn integer(&mut self, value: i128, ty: IntType) -> Printed {
        let length = match ty.rank {
            Rank::PlainChar | Rank::Char | Rank::Short => return Ok(number(value.to_string())),
            _ if self.is_message => return Ok(number(value.to_string())),
            Rank::Int => "",
            Rank::Long => "L",
            Rank::LongLong => "LL",
            Rank::Int128 if i64::try_from(value).is_ok() => {
                let low = self.integer(value, IntType { rank: Rank::Long, signed: true })?;
                return self.cast(low, &Type::Int(ty));
            }
            Rank::Int128 => {
                let high = format!("(unsigned __int128){}uL << 64", (value >> 64) as u64);
                return self.cast(Code::new(format!("({high}) | {}uL", value as u64), Level::BitOr), &Type::Int(ty));
            }
        };
        // The most negative value has no literal: its magnitude does not fit.
        if ty.signed && value == -(1 << (ty.bits() - 1)) {
            return Ok(Code::new(format!("{}{length} - 1", value + 1), Level::Sum));
        }
        Ok(number(format!("{value}{}{length}", if ty.signed { "" } else { "u" })))
    }

    fn float(&mut self, value: f64, ty: FloatType) -> Printed {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        let suffix = if ty == FloatType::Float { "f" } else { "" };
        let code = number(match ty {
            _ if value.is_nan() => format!("{sign}__builtin_nan{suffix}(\"\")"),
            _ if value.is_infinite() => format!("{sign}__builtin_inf{suffix}()"),
            FloatType::Float => format!("{:?}f", value as f32),
            _ => format!("{value:?}"),
        });
        // The shortest digits of a `double` are another number as a `long double`.
        if ty == FloatType::LongDouble { self.cast(code, &Type::Float(ty)) } else { Ok(code) }
    }
}

fn number(text: String) -> Code {
    let level = if text.starts_with('-') { Level::Prefix } else { Level::Postfix };
    Code::new(text, level)
}
