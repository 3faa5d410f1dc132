//! Values and places. Evaluating either changes nothing, though it may trap.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use hotloop_source::Span;

use crate::{FieldId, MathFn, Type, VarId};

/// Where a node came from. Comparing and hashing nodes ignores it.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// `None` for generated nodes. Inside a macro, the whole expansion.
    pub span: Option<Span>,
    /// The text of `span` is this node and nothing else, so that it can be replaced.
    pub editable: bool,
    /// The macro, enumerator or literal that the user wrote for a constant, safe to print as a primary expression.
    pub spelling: Option<Arc<str>>,
}

impl PartialEq for Origin {
    fn eq(&self, _: &Origin) -> bool {
        true
    }
}

impl Eq for Origin {}

impl Hash for Origin {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// An integer, a truth value or a null pointer.
    Int(i128),
    /// The bits of an `f64`.
    Float(u64),
    Load(Box<Place>),
    /// An array decays to the address of its element 0.
    Address(Box<Place>),
    Unary(UnaryOp, Box<Expr>),
    /// Both operands have one type, but for shifts, `Offset` and `Distance`.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// A conversion to this expression's type.
    Cast(Box<Expr>),
    /// `condition ? a : b`, which evaluates one arm. `std::min`, `std::max` and integer `abs` are lowered to it.
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
    Math(MathFn, Vec<Expr>),
    /// `vector.data()`
    VectorData(Box<Place>),
    /// `vector.size()`, also of a string or a deque.
    VectorSize(Box<Place>),
    /// A constant that is not modelled, such as a string or a function's address, with its source text.
    Constant(Arc<str>),
    /// Any value of its type, perhaps another at each evaluation. A pointer may point anywhere.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negate,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    /// `&&`, which evaluates its right operand only if needed.
    And,
    /// `||`, likewise.
    Or,
    /// A pointer plus a number of elements, of any integer type.
    Offset,
    /// The elements between two pointers, as a `long`.
    Distance,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Lt | Self::Le | Self::Gt | Self::Ge | Self::Eq | Self::Ne)
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add | Self::Offset => "+",
            Self::Sub | Self::Distance => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::And => "&&",
            Self::Or => "||",
        }
    }
}

/// Something that has an address.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub kind: PlaceKind,
    pub ty: Type,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PlaceKind {
    Var(VarId),
    /// `p[i]` is `Deref(p Offset i)`, and a vector's `v[i]` is `Deref(VectorData(v) Offset i)`.
    Deref(Expr),
    Field(Box<Place>, FieldId),
    /// An element of an array, not of a pointer.
    Index(Box<Place>, Expr),
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type) -> Expr {
        Expr { kind, ty, origin: Origin::default() }
    }

    pub fn int(value: i128, ty: Type) -> Expr {
        Expr::new(ExprKind::Int(value), ty)
    }

    pub fn float(value: f64, ty: Type) -> Expr {
        Expr::new(ExprKind::Float(value.to_bits()), ty)
    }

    pub fn truth(value: bool) -> Expr {
        Expr::int(value.into(), Type::Bool)
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let ty = match op {
            BinaryOp::Distance => Type::LONG,
            _ if op.is_comparison() => Type::Bool,
            _ => left.ty.clone(),
        };
        Expr::new(ExprKind::Binary(op, Box::new(left), Box::new(right)), ty)
    }

    pub fn unary(op: UnaryOp, operand: Expr) -> Expr {
        let ty = operand.ty.clone();
        Expr::new(ExprKind::Unary(op, Box::new(operand)), ty)
    }

    pub fn select(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let ty = then.ty.clone();
        Expr::new(ExprKind::Select(Box::new(condition), Box::new(then), Box::new(otherwise)), ty)
    }

    /// This value as a `ty`; itself if it is one.
    pub fn cast(self, ty: Type) -> Expr {
        if self.ty == ty { self } else { Expr::new(ExprKind::Cast(Box::new(self)), ty) }
    }

    /// `*self`, where `*&place` is `place`.
    pub fn deref(self) -> Place {
        match self.kind {
            ExprKind::Address(place) => *place,
            _ => {
                let ty = self.ty.element().cloned().unwrap_or(Type::Void);
                Place::new(PlaceKind::Deref(self), ty)
            }
        }
    }

    /// `self[index]`, of a pointer.
    pub fn at(self, index: Expr) -> Place {
        Expr::binary(BinaryOp::Offset, self, index).deref()
    }

    pub fn as_int(&self) -> Option<i128> {
        match self.kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_place(&self) -> Option<&Place> {
        match &self.kind {
            ExprKind::Load(place) => Some(place),
            _ => None,
        }
    }

    /// The variable that this expression only reads.
    pub fn as_var(&self) -> Option<VarId> {
        self.as_place()?.as_var()
    }
}

impl Place {
    pub fn new(kind: PlaceKind, ty: Type) -> Place {
        Place { kind, ty, origin: Origin::default() }
    }

    pub fn var(var: VarId, ty: Type) -> Place {
        Place::new(PlaceKind::Var(var), ty)
    }

    pub fn load(self) -> Expr {
        Expr { ty: self.ty.clone(), origin: self.origin.clone(), kind: ExprKind::Load(Box::new(self)) }
    }

    /// `&self`, where `&*pointer` is `pointer`.
    pub fn address(self) -> Expr {
        match self.kind {
            PlaceKind::Deref(pointer) => pointer,
            _ => {
                let ty = self.ty.clone().pointer_to();
                Expr::new(ExprKind::Address(Box::new(self)), ty)
            }
        }
    }

    /// `self[index]`, of an array.
    pub fn index(self, index: Expr) -> Place {
        let ty = self.ty.element().cloned().unwrap_or(Type::Void);
        Place::new(PlaceKind::Index(Box::new(self), index), ty)
    }

    pub fn field(self, field: FieldId, ty: Type) -> Place {
        Place::new(PlaceKind::Field(Box::new(self), field), ty)
    }

    pub fn as_var(&self) -> Option<VarId> {
        match self.kind {
            PlaceKind::Var(var) => Some(var),
            _ => None,
        }
    }

    /// The variable whose own storage holds this place; `None` behind a pointer.
    pub fn root_var(&self) -> Option<VarId> {
        match &self.kind {
            PlaceKind::Var(var) => Some(*var),
            PlaceKind::Deref(_) => None,
            PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) => whole.root_var(),
        }
    }
}
