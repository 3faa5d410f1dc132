//! The kinds of construct that a pattern can name.

use crate::{Model, NodeId, NodeKind};

macro_rules! entities {
    ($($parent:ident: $($child:ident)+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Entity { Node, $($($child),+),* }

        impl Entity {
            pub const ALL: &[Entity] = &[Entity::Node, $($(Entity::$child),+),*];

            pub fn name(self) -> &'static str {
                match self { Entity::Node => "Node", $($(Entity::$child => stringify!($child)),+),* }
            }

            /// The entity that it inherits from.
            pub fn parent(self) -> Option<Entity> {
                match self { Entity::Node => None, $($(Entity::$child)|+ => Some(Entity::$parent)),* }
            }
        }
    };
}

entities! {
    Node: File Pragma Decl Stmt Expr;
    Decl: FnDef FnDecl VarDecl FieldDecl RecordDecl EnumDecl TypedefDecl Namespace;
    VarDecl: Param;
    Stmt: Block Loop CondStmt DeclStmt ExprStmt JumpStmt CaseStmt LabelStmt TryStmt;
    Loop: ForLoop WhileLoop DoLoop;
    ForLoop: RangeForLoop;
    CondStmt: IfStmt SwitchStmt;
    JumpStmt: ReturnStmt BreakStmt ContinueStmt GotoStmt;
    Expr: Call Ref Member Subscript Literal UnaryOp BinaryOp Conditional Cast Lambda New Delete;
    Ref: VarRef;
    BinaryOp: Assign;
    Literal: IntLiteral FloatLiteral StringLiteral;
}

impl Entity {
    /// Whether this is `other` or inherits from it.
    pub fn is(self, other: Entity) -> bool {
        std::iter::successors(Some(self), |entity| entity.parent()).any(|entity| entity == other)
    }

    /// `None` for a node that the source does not show, or that only groups.
    pub(super) fn of(model: &Model, id: NodeId) -> Option<Entity> {
        use NodeKind as Kind;
        let node = &model[id];
        let is_variable =
            |target: NodeId| matches!(model[target].kind, Kind::Variable | Kind::Parameter | Kind::Binding);
        let is_assignment = || node.name.ends_with('=') && !matches!(node.name.as_str(), "==" | "!=" | "<=" | ">=");
        Some(match node.kind {
            Kind::Absent | Kind::Unit | Kind::Implicit | Kind::Paren | Kind::Omitted | Kind::Extent => return None,
            Kind::Base | Kind::MemberInitializer | Kind::Capture | Kind::Designated => return None,
            Kind::Namespace if node.name.is_empty() => return None,
            Kind::Namespace => Entity::Namespace,
            // The lambda stands for its function.
            Kind::Function if node.parent.is_some_and(|parent| model[parent].kind == Kind::Lambda) => return None,
            Kind::Function if model.body(id).is_some() => Entity::FnDef,
            Kind::Function => Entity::FnDecl,
            Kind::Variable | Kind::Binding => Entity::VarDecl,
            Kind::Parameter => Entity::Param,
            Kind::Field => Entity::FieldDecl,
            Kind::Record => Entity::RecordDecl,
            Kind::Enum => Entity::EnumDecl,
            Kind::Typedef => Entity::TypedefDecl,
            Kind::Compound => Entity::Block,
            Kind::Declarations => Entity::DeclStmt,
            Kind::ExpressionStatement => Entity::ExprStmt,
            Kind::If => Entity::IfStmt,
            Kind::Switch => Entity::SwitchStmt,
            Kind::Case | Kind::Default => Entity::CaseStmt,
            Kind::For => Entity::ForLoop,
            Kind::RangeFor => Entity::RangeForLoop,
            Kind::While => Entity::WhileLoop,
            Kind::Do => Entity::DoLoop,
            Kind::Break => Entity::BreakStmt,
            Kind::Continue => Entity::ContinueStmt,
            Kind::Return => Entity::ReturnStmt,
            Kind::Goto => Entity::GotoStmt,
            Kind::Label => Entity::LabelStmt,
            Kind::Try => Entity::TryStmt,
            Kind::Literal => match node.ty.map(|ty| &model[ty].kind) {
                Some(crate::TypeKind::Int { .. }) => Entity::IntLiteral,
                Some(crate::TypeKind::Float | crate::TypeKind::Double | crate::TypeKind::LongDouble) => {
                    Entity::FloatLiteral
                }
                _ => Entity::Literal,
            },
            Kind::String => Entity::StringLiteral,
            Kind::Name if node.referenced.is_some_and(is_variable) => Entity::VarRef,
            Kind::Name => Entity::Ref,
            Kind::Member => Entity::Member,
            Kind::Cast => Entity::Cast,
            Kind::Prefix | Kind::Postfix => Entity::UnaryOp,
            Kind::Binary if is_assignment() => Entity::Assign,
            Kind::Binary => Entity::BinaryOp,
            Kind::Conditional => Entity::Conditional,
            Kind::Subscript => Entity::Subscript,
            // `p->` is no expression.
            Kind::Call if node.name == "operator->" => return None,
            Kind::Call if node.name == "operator[]" => Entity::Subscript,
            Kind::Call => Entity::Call,
            Kind::Construct if node.referenced.is_none() => return None,
            Kind::Lambda => Entity::Lambda,
            Kind::New => Entity::New,
            Kind::Delete => Entity::Delete,
            kind if kind.is_declaration() => Entity::Decl,
            kind if kind.is_statement() => Entity::Stmt,
            _ => Entity::Expr,
        })
    }
}
