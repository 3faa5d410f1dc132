//! Expressions.

use super::conversion::{self, is_bit_field, promoted};
use super::{Printer, Unprintable};
use crate::{BinaryOp, Disguise, Expr, ExprKind, FloatType, MathFn, PlaceKind, Rank, Type, UnaryOp};

/// How tightly an operator binds, from loose to tight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Select,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

pub(super) struct Code {
    pub text: String,
    level: Level,
}

pub(super) type Printed = Result<Code, Unprintable>;

impl Code {
    pub fn new(text: impl Into<String>, level: Level) -> Code {
        Code { text: text.into(), level }
    }

    pub fn primary(text: impl Into<String>) -> Code {
        Code::new(text, Level::Postfix)
    }

    /// The text, in parentheses if it binds less tightly than `level`.
    pub fn at(self, level: Level) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text }
    }

    pub fn prefixed(self, operator: &str) -> Code {
        let would_merge = operator == "-" && self.text.starts_with('-');
        let operand = self.at(if would_merge { Level::Postfix } else { Level::Prefix });
        Code::new(format!("{operator}{operand}"), Level::Prefix)
    }

    fn infix(self, op: BinaryOp, right: Code) -> Code {
        use BinaryOp::*;
        // Beyond what the grammar asks, these are the parentheses that `-Wparentheses` asks for.
        let (level, tighter) = match op {
            Mul | Div | Rem => (Level::Product, Level::Prefix),
            Add | Sub | Offset | Distance => (Level::Sum, Level::Product),
            Shl | Shr => (Level::Shift, Level::Prefix),
            Lt | Le | Gt | Ge | Eq | Ne => (Level::Comparison, Level::Sum),
            BitAnd => (Level::BitAnd, Level::Prefix),
            BitXor => (Level::BitXor, Level::Prefix),
            BitOr => (Level::BitOr, Level::Prefix),
            And => (Level::And, Level::Comparison),
            Or => (Level::Or, Level::Comparison),
        };
        let left = if self.text.starts_with('!') && (Level::BitOr..=Level::Comparison).contains(&level) {
            format!("({})", self.text)
        } else if self.level == level && level != Level::Comparison {
            self.text
        } else {
            self.at(tighter)
        };
        let right = if right.level == level && level <= Level::And { right.text } else { right.at(tighter) };
        Code::new(format!("{left} {} {right}", op.symbol()), level)
    }
}

impl Printer<'_> {
    /// Code whose type in C is that of `expr`, or its promotion.
    pub(super) fn value(&mut self, expr: &Expr) -> Printed {
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) => self.constant(expr),
            ExprKind::Load(place) => {
                // A narrow bit-field is promoted to `int` whatever its declared type.
                let is_wide = matches!(expr.ty, Type::Int(int) if int.rank >= Rank::Int) && expr.ty != Type::INT;
                let code = self.load(place)?;
                match self.disguise(place) {
                    // Unlike `&*it`, this is defined at the end of a vector.
                    Some(Disguise::Iterator) => Ok(Code::primary(format!("{}.operator->()", code.at(Level::Postfix)))),
                    Some(Disguise::Enumeration) => self.cast(code, &expr.ty),
                    None if is_wide && is_bit_field(self.region.program, place) => self.cast(code, &expr.ty),
                    None => Ok(code),
                }
            }
            ExprKind::Address(place) => match &place.kind {
                PlaceKind::Index(array, index) if index.as_int() == Some(0) && index.origin.spelling.is_none() => {
                    let is_class = matches!(&array.ty, Type::Array(array) if array.is_class);
                    if is_class { self.method(array, "data") } else { self.location(array) }
                }
                _ => Ok(self.location(place)?.prefixed("&")),
            },
            ExprKind::Unary(UnaryOp::Not, operand) => Ok(self.condition(operand)?.prefixed("!")),
            ExprKind::Unary(op, operand) => {
                let is_promotion = |inner: &Expr| inner.ty != Type::Bool && promoted(&inner.ty) == expr.ty;
                let bare = conversion::unconverted(operand).filter(|inner| is_promotion(inner));
                let code = self.value(bare.as_deref().unwrap_or(operand))?;
                self.narrowed(code.prefixed(if *op == UnaryOp::Negate { "-" } else { "~" }), &expr.ty)
            }
            ExprKind::Binary(op, left, right) => {
                let code = self.binary(*op, left, right)?;
                self.narrowed(code, &expr.ty)
            }
            ExprKind::Cast(operand) => self.conversion(operand, &expr.ty),
            ExprKind::Select(condition, then, otherwise) => {
                if let ExprKind::Binary(op @ (BinaryOp::Lt | BinaryOp::Gt), a, b) = &condition.kind
                    && (self.has_hls_idioms && expr.ty.is_int() && expr.origin.span.is_none())
                    && (a, b) == (then, otherwise)
                {
                    let (name, (a, b)) =
                        (if *op == BinaryOp::Lt { "HL_MIN" } else { "HL_MAX" }, conversion::operands(a, b, true));
                    let name = self.prefix().apply(name);
                    return Ok(Code::primary(format!("{name}({}, {})", self.value(&a)?.text, self.value(&b)?.text)));
                }
                let condition = self.condition(condition)?.at(Level::Or);
                let (then, otherwise) = conversion::operands(then, otherwise, true);
                let (then, otherwise) = (self.value(&then)?.at(Level::Or), self.value(&otherwise)?.text);
                Ok(Code::new(format!("{condition} ? {then} : {otherwise}"), Level::Select))
            }
            ExprKind::Math(function, args) => self.math(*function, args, &expr.ty),
            ExprKind::VectorData(vector) => self.method(vector, "data"),
            ExprKind::VectorSize(vector) => self.method(vector, "size"),
            ExprKind::Constant(text) => {
                let is_string = text.starts_with('"') && text.ends_with('"');
                if is_string || self.is_message || expr.origin.span.is_some_and(|span| self.site.span.contains(span)) {
                    let is_word = text.chars().all(|c| c.is_alphanumeric() || c == '_');
                    Ok(Code::new(&**text, if is_string || is_word { Level::Postfix } else { Level::Select }))
                } else {
                    Err(Unprintable(format!("`{text}` may mean something else at the loop")))
                }
            }
            ExprKind::Unknown if self.is_message => Ok(Code::primary("...")),
            ExprKind::Unknown => Err(Unprintable("it uses a value that hotloop does not model".into())),
        }
    }

    /// Code for where C tests against zero by itself.
    pub(super) fn condition(&mut self, expr: &Expr) -> Printed {
        match &expr.kind {
            ExprKind::Cast(operand) if expr.ty == Type::Bool || operand.ty == Type::Bool => self.condition(operand),
            _ if expr.ty == Type::Bool => self.value(expr),
            ExprKind::Load(_) if !expr.ty.is_float() => self.value(expr),
            _ => self.conversion(expr, &Type::Bool),
        }
    }

    pub(super) fn cast(&mut self, code: Code, ty: &Type) -> Printed {
        Ok(code.prefixed(&format!("({})", self.declarator(ty, "")?)))
    }

    /// C computes in `int` at least.
    fn narrowed(&mut self, code: Code, ty: &Type) -> Printed {
        if ty.is_int() && promoted(ty) != *ty { self.cast(code, ty) } else { Ok(code) }
    }

    fn conversion(&mut self, operand: &Expr, ty: &Type) -> Printed {
        let code = match operand.as_place().filter(|_| ty.is_int() && operand.ty.is_int()) {
            Some(place) => self.load(place)?,
            None => self.value(operand)?,
        };
        match (&operand.ty, ty) {
            (Type::Bool, Type::Bool) => Ok(code),
            (Type::Bool, &Type::INT) if !self.site.is_cpp() => Ok(code),
            (_, Type::Bool) => Ok(code.infix(BinaryOp::Ne, Code::primary("0"))),
            (Type::Int(_), Type::Int(_) | Type::Float(_)) if self.is_message => Ok(code),
            (_, Type::Pointer(target)) if self.is_private(operand) => {
                Ok(code.prefixed(&format!("({})", self.declarator(target, "*")?)))
            }
            _ => self.cast(code, ty),
        }
    }

    /// Whether it leads into the variables of a device's thread.
    fn is_private(&self, pointer: &Expr) -> bool {
        let Some(device) = &self.device else { return false };
        match &pointer.kind {
            ExprKind::Address(place) => match &place.kind {
                PlaceKind::Var(_) => true,
                PlaceKind::Deref(pointer) => self.is_private(pointer),
                PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) => {
                    self.is_private(&(**whole).clone().address())
                }
            },
            ExprKind::Binary(BinaryOp::Offset, base, _) | ExprKind::Cast(base) => self.is_private(base),
            ExprKind::Select(_, a, b) => self.is_private(a) || self.is_private(b),
            _ => pointer.as_var().is_some_and(|var| device.private_pointers.contains(&var)),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Printed {
        match op {
            BinaryOp::And | BinaryOp::Or => Ok(self.condition(left)?.infix(op, self.condition(right)?)),
            BinaryOp::Offset if right.as_int() == Some(0) && crate::simplify::is_plain(right) => self.value(left),
            BinaryOp::Offset => {
                let (op, distance) = signed_step(right);
                Ok(self.value(left)?.infix(op, self.value(&conversion::count(&distance))?))
            }
            BinaryOp::Shl | BinaryOp::Shr => {
                let bare = conversion::unconverted(left).filter(|inner| promoted(&inner.ty) == left.ty);
                Ok(self.value(bare.as_deref().unwrap_or(left))?.infix(op, self.value(&conversion::count(right))?))
            }
            _ => {
                let (left, right) = conversion::operands(left, right, op.is_comparison());
                Ok(self.value(&left)?.infix(op, self.value(&right)?))
            }
        }
    }

    fn math(&mut self, function: MathFn, args: &[Expr], ty: &Type) -> Printed {
        let suffix = match ty {
            Type::Float(FloatType::Float) => "f",
            Type::Float(FloatType::LongDouble) => "l",
            _ => "",
        };
        let mut name = format!("{}{suffix}", function.name());
        // C++ and <tgmath.h> choose the precision by the arguments.
        let is_overloaded = self.site.is_cpp() || self.site.is_macro(&name);
        if self.is_message {
        } else if self.vector_math.contains(&name.as_str()) {
            self.needs.vector_math.insert(name.clone());
            name.insert_str(0, &self.prefix().apply("hl_"));
        } else if self.site.redefines(&name) || (self.site.is_c89() && !(suffix.is_empty() && is_in_c89(function))) {
            name.insert_str(0, "__builtin_");
        } else {
            self.need_math_header();
        }
        let mut texts = Vec::new();
        for arg in args {
            let bare = conversion::assigned(arg);
            let code = match bare.as_int().and_then(|value| i16::try_from(value).ok()) {
                Some(value) if is_overloaded && crate::simplify::is_plain(&bare) => {
                    self.value(&Expr::float(value.into(), arg.ty.clone()))
                }
                _ => self.value(if is_overloaded { arg } else { &bare }),
            };
            texts.push(code?.text);
        }
        Ok(Code::primary(format!("{name}({})", texts.join(", "))))
    }

    pub(super) fn need_math_header(&mut self) {
        if !self.site.declares("math") && !self.site.declares("cmath") || !self.site.is_macro("HUGE_VAL") {
            self.needs.headers.insert("math.h");
        }
    }
}

/// Adding `step` as an addition or a subtraction of something that is not negated.
pub(super) fn signed_step(step: &Expr) -> (BinaryOp, std::borrow::Cow<'_, Expr>) {
    use std::borrow::Cow;
    match &step.kind {
        ExprKind::Int(value @ -0x7fff_ffff..0) if crate::simplify::is_plain(step) => {
            (BinaryOp::Sub, Cow::Owned(Expr::int(-value, step.ty.clone())))
        }
        ExprKind::Unary(UnaryOp::Negate, operand) if conversion::is_signed(&step.ty) => {
            (BinaryOp::Sub, Cow::Borrowed(operand))
        }
        _ => (BinaryOp::Add, Cow::Borrowed(step)),
    }
}

fn is_in_c89(function: MathFn) -> bool {
    use MathFn::*;
    [Fabs, Sqrt, Floor, Ceil, Fmod, Exp, Log, Log10, Pow, Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh]
        .contains(&function)
}
