//! The nodes and types of the syntax tree.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub kind: NodeKind,
    /// The unqualified name declared, used or called, an operator's symbol, or a string in quotes.
    pub name: String,
    /// An array parameter shows the type that it was written with, and so do the expressions made from it.
    pub ty: Option<TypeId>,
    /// Inside a macro, the whole expansion. A statement has its `;`. `None` outside the user's files.
    pub span: Option<Span>,
    /// The text of `span` is this node and nothing else.
    pub editable: bool,
    /// Its first token comes from a macro.
    pub in_macro: bool,
    /// `None` for a unit, an instantiation and a declaration in a system header.
    pub parent: Option<NodeId>,
    pub children: Vec<NodeId>,
    /// What a name, member, call or `goto` refers to: the definition if this unit has one.
    pub referenced: Option<NodeId>,
    /// Known for literals, `sizeof`, enumerators, constants and the like. Evaluating it may still have effects.
    pub value: Option<Constant>,
    pub declaration: Option<Box<Declaration>>,
    /// The position of its translation unit in [`crate::Model::units`].
    pub unit: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Int(i128),
    Float(f64),
}

/// Where children are listed, each is always there: a part that was left out is `Absent`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum NodeKind {
    #[default]
    Absent,
    Unit,
    /// Also `extern "C" { }`, which has no name.
    Namespace,
    /// Also methods and templates: parameters, member initialisers, and last the body if it has one.
    Function,
    /// The sizes of its arrays, innermost first, then its initialiser. Likewise `Parameter`, `Field` and `Typedef`.
    Variable,
    Parameter,
    Field,
    Typedef,
    /// `auto [a, b] = value`: its `Binding`s, then its initialiser.
    Decomposition,
    Binding,
    /// A struct, class or union, or a template of one.
    Record,
    /// A base class, which is its type.
    Base,
    Enum,
    Enumerator,
    /// `[value]` for the field that it refers to, or else for a base class or the class itself.
    MemberInitializer,
    OtherDeclaration,

    Compound,
    Declarations,
    /// `[expression]`
    ExpressionStatement,
    /// `[init, condition, then, else]`
    If,
    /// `[init, value, body]`
    Switch,
    /// `[value, statement]` or `[low, high, statement]`
    Case,
    /// `[statement]`
    Default,
    /// `[init, condition, step, body]`. A loop of any kind whose header can't be taken apart has only its body.
    For,
    /// `[variable, range, body]`
    RangeFor,
    /// `[condition, body]`
    While,
    /// `[body, condition]`
    Do,
    Break,
    Continue,
    Return,
    Goto,
    /// `[statement]`
    Label,
    Empty,
    /// Its block, then its `Catch`es.
    Try,
    Catch,
    Asm,
    /// `#pragma hotloop extent`: `[pointer, start, count]` for each array, then the statement that follows.
    Extent,
    OtherStatement,

    /// A number, a character, a truth value or `nullptr`.
    Literal,
    String,
    Name,
    This,
    /// `[object]`, or nothing for an implicit `this`. Anonymous members on the way are not shown.
    Member,
    Paren,
    /// `[operand]`: a conversion, or another step that the source does not show.
    Implicit,
    /// Its operand comes last.
    Cast,
    Prefix,
    Postfix,
    /// Also assignments and the comma.
    Binary,
    Conditional,
    Subscript,
    /// `[callee, arguments...]`. An overloaded operator has its operands as arguments.
    Call,
    /// The arguments of the constructor that it refers to. A copy that may be elided refers to none.
    Construct,
    /// A default argument, or the zero of `T()`.
    Omitted,
    /// As written: braces may be elided, and members left out.
    InitList,
    /// `[designators..., value]`, where a designator is an index or the `Name` of a field.
    Designated,
    CompoundLiteral,
    StatementExpression,
    /// Also `alignof`, `noexcept` and `sizeof...`.
    SizeOf,
    /// Its explicit `Capture`s, then its `Function`.
    Lambda,
    Capture,
    New,
    Delete,
    Throw,
    OtherExpression,
}

impl NodeKind {
    pub fn is_loop(self) -> bool {
        matches!(self, Self::For | Self::RangeFor | Self::While | Self::Do)
    }

    pub fn is_declaration(self) -> bool {
        (Self::Namespace as u8..=Self::OtherDeclaration as u8).contains(&(self as u8))
    }

    pub fn is_statement(self) -> bool {
        (Self::Compound as u8..=Self::OtherStatement as u8).contains(&(self as u8))
    }

    pub fn is_expression(self) -> bool {
        self as u8 >= Self::Literal as u8
    }
}

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// The namespaces and classes around it, as `sim::Grid::`.
    pub qualifier: String,
    /// The same in every unit, for a function or variable with external linkage.
    pub link_name: Option<String>,
    /// Its type with typedefs, as the user would write it.
    pub written_type: String,
    /// The class or function that it belongs to.
    pub owner: Option<NodeId>,
    /// The template, or member of a template, that it was made from.
    pub pattern: Option<NodeId>,
    pub initializer: Option<NodeId>,
    /// A record's fields, anonymous ones too. Left out for the standard library's classes but `pair`.
    pub fields: Vec<NodeId>,
    pub role: Role,
    pub is_definition: bool,
    pub is_system: bool,
    /// A template itself, and no instantiation of it.
    pub is_template: bool,
    /// A variable with static storage, or a static method.
    pub is_static: bool,
    pub is_thread_local: bool,
    /// A method or a base class.
    pub is_virtual: bool,
    pub is_const_method: bool,
    /// A method that the compiler writes.
    pub is_defaulted: bool,
    pub is_public: bool,
    pub is_union: bool,
    /// It has an attribute that changes which code runs or which object it is, such as `cleanup` or `alias`.
    pub has_hidden_behaviour: bool,
    pub bit_offset: u64,
    pub is_bit_field: bool,
}

/// What kind of function a declaration is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Free,
    Method,
    Constructor,
    DefaultConstructor,
    /// Also a move constructor.
    CopyConstructor,
    /// Also move assignment.
    CopyAssignment,
    Destructor,
}

impl Role {
    pub fn is_constructor(self) -> bool {
        matches!(self, Self::Constructor | Self::DefaultConstructor | Self::CopyConstructor)
    }
}

/// A type without typedefs.
#[derive(Clone, Debug)]
pub struct SourceType {
    pub kind: TypeKind,
    pub spelling: String,
    pub size: Option<u64>,
    pub alignment: Option<u64>,
    pub is_enum: bool,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// The same type without `const`, `volatile` and `restrict`.
    pub unqualified: TypeId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    Void,
    Bool,
    /// `char`, with neither `signed` nor `unsigned`.
    Char {
        signed: bool,
    },
    /// Any other integer, or an enumeration.
    Int {
        signed: bool,
        is_long_long: bool,
    },
    Float,
    Double,
    LongDouble,
    NullPointer,
    Pointer(TypeId),
    Reference(TypeId),
    Array(TypeId, ArrayLength),
    Function {
        result: TypeId,
        parameters: Vec<TypeId>,
        is_variadic: bool,
    },
    /// With those of its template's arguments that are types.
    Record {
        declaration: NodeId,
        arguments: Vec<TypeId>,
    },
    Atomic,
    /// Complex and vector types, pointers to members, and whatever depends on a template's parameters.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayLength {
    Constant(u64),
    Variable,
    Unspecified,
}
