//! Types, without typedefs and qualifiers.

use std::sync::Arc;

use hotloop_source::Span;

use crate::Expr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RecordId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldId {
    pub record: RecordId,
    pub index: u32,
}

/// C's integer ranks. `PlainChar` is `char` with neither `signed` nor `unsigned`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rank {
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntType {
    pub rank: Rank,
    pub signed: bool,
}

impl IntType {
    /// The width on the LP64 machines that hotloop runs on.
    pub fn bits(self) -> u32 {
        match self.rank {
            Rank::PlainChar | Rank::Char => 8,
            Rank::Short => 16,
            Rank::Int => 32,
            Rank::Long | Rank::LongLong => 64,
            Rank::Int128 => 128,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FloatType {
    Float,
    Double,
    LongDouble,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// Also the type of comparisons and conditions in C, where a cast then makes the `int`.
    Bool,
    /// Also enumerations, by their underlying type.
    Int(IntType),
    Float(FloatType),
    /// Also references, and the iterators of `std::vector` and `std::array`.
    Pointer(Arc<Type>),
    /// Also `std::array`.
    Array(Arc<ArrayType>),
    Record(RecordId),
    /// `std::vector`, but for `vector<bool>`. It owns its elements: no two vectors share any.
    Vector(Arc<Type>),
    /// A value that is only copied, or handed to calls.
    Opaque(Arc<OpaqueType>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub element: Type,
    /// A constant; for a variable-length array, a read of a variable that keeps the length that it was declared with.
    pub length: Option<Expr>,
    /// It is a `std::array`, which does not decay to a pointer.
    pub is_class: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OpaqueType {
    pub spelling: String,
    pub size: Option<u64>,
}

/// A struct, class or union. Base classes are its first fields.
#[derive(Clone, Debug)]
pub struct Record {
    /// How code outside the record names it: `struct body`, `sim::Vec3<double>`, or its typedef.
    pub spelling: Option<String>,
    pub fields: Vec<Field>,
    pub size: u64,
    pub is_union: bool,
    /// Copying and destroying it run no code.
    pub is_trivial: bool,
    /// The definition, up to and including its closing brace. `None` in a system header.
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Empty for a base class or an anonymous member. In `std::span` and `std::unique_ptr`, the
    /// call that reads it: `get()`.
    pub name: String,
    pub ty: Type,
    /// In bytes. Adjacent bit-fields, which share storage, all have the offset of the first.
    pub offset: u64,
    pub is_bit_field: bool,
    pub is_public: bool,
    /// A reference, whose `ty` is a pointer.
    pub is_reference: bool,
    pub is_restrict: bool,
    pub disguise: Option<Disguise>,
}

/// What the scalars that a variable or field is, holds or points at are to C++, which converts neither by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disguise {
    /// An integer in the typed form.
    Enumeration,
    /// A pointer in the typed form.
    Iterator,
}

impl Type {
    pub const INT: Type = Type::Int(IntType { rank: Rank::Int, signed: true });
    pub const LONG: Type = Type::Int(IntType { rank: Rank::Long, signed: true });
    pub const SIZE: Type = Type::Int(IntType { rank: Rank::Long, signed: false });
    pub const FLOAT: Type = Type::Float(FloatType::Float);
    pub const DOUBLE: Type = Type::Float(FloatType::Double);

    pub fn pointer_to(self) -> Type {
        Type::Pointer(Arc::new(self))
    }

    pub fn array_of(self, length: Expr) -> Type {
        Type::Array(Arc::new(ArrayType { element: self, length: Some(length), is_class: false }))
    }

    /// What a pointer points at, or an array or vector holds.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::Pointer(element) | Type::Vector(element) => Some(element),
            Type::Array(array) => Some(&array.element),
            _ => None,
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Type::Float(_))
    }

    pub fn is_int(&self) -> bool {
        matches!(self, Type::Int(_))
    }

    /// A sum or product in such a type may wrap, but GCC takes that of an OpenMP reduction not to.
    pub fn is_narrow_signed(&self) -> bool {
        matches!(self, Type::Int(int) if int.signed && int.bits() < 32)
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Type::Pointer(_))
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Type::Bool | Type::Int(_) | Type::Float(_) | Type::Pointer(_))
    }
}
