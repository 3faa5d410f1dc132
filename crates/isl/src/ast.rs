//! The loops and expressions that isl generates, copied into owned trees.

use std::ffi::c_int;

use crate::context::{Owned, c_text, name, truth};
use crate::{Error, Set, ffi, value};

#[derive(Clone, Debug, PartialEq)]
pub enum Ast {
    /// The iterator of a loop at depth `k` of the schedule is called `ck`.
    For {
        iterator: String,
        start: AstExpr,
        condition: AstExpr,
        step: AstExpr,
        body: Box<Ast>,
    },
    If(AstExpr, Box<Ast>, Option<Box<Ast>>),
    Block(Vec<Ast>),
    Mark(String, Box<Ast>),
    /// One instance of a statement.
    Call(String, Vec<AstExpr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum AstExpr {
    Int(i128),
    Name(String),
    Apply(Operator, Vec<AstExpr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
    Max,
    Min,
    Negate,
    Add,
    Sub,
    Mul,
    /// Rounds down. The divisor is a positive constant.
    Div,
    /// Of such a division.
    Rem,
    Select,
    Eq,
    Le,
    Lt,
    Ge,
    Gt,
    Call,
}

/// In the order of `isl_ast_expr_op_type`, whose kinds of division differ only in what is known of the operands.
const OPERATORS: [Operator; 23] = {
    use Operator::*;
    [
        And, And, Or, Or, Max, Min, Negate, Add, Sub, Mul, Div, Div, Div, Rem, Rem, Select, Select, Eq, Le, Lt, Ge, Gt,
        Call,
    ]
};

impl Ast {
    /// The loops of a schedule tree in isl's notation, for the parameters in `context`.
    pub fn generate(context: &Set, schedule: &str) -> Result<Ast, Error> {
        let (text, build) = (c_text(schedule)?, build(context)?);
        // SAFETY: generating borrows the build and consumes the schedule, which may be null.
        unsafe {
            let schedule = context.context.call(|raw| ffi::isl_schedule_read_from_str(raw, text.as_ptr()));
            node(context.context.call(|_| ffi::isl_ast_build_node_from_schedule(build.raw(), schedule)))
        }
    }
}

impl<'c> Set<'c> {
    /// The test, on parameters that are in `context`, of whether this set has a point.
    pub fn condition(&self, context: &Set<'c>) -> Result<AstExpr, Error> {
        let (build, params) = (build(context)?, self.params()?.gist(context)?.coalesce()?);
        // SAFETY: the call borrows the build and consumes a copy.
        unsafe {
            expr(
                self.context
                    .call(|_| ffi::isl_ast_build_expr_from_set(build.raw(), ffi::isl_set_copy(params.object.raw()))),
            )
        }
    }

    /// The least and greatest value of a dimension, for the parameters in `context` that give this set a point.
    pub fn extremes(&self, dimension: usize, context: &Set<'c>) -> Result<[AstExpr; 2], Error> {
        let build = build(&context.intersect(&self.params()?)?)?;
        // SAFETY: each call consumes a copy or the result of the one before, which may be null.
        let [least, greatest] = [ffi::isl_set_dim_min, ffi::isl_set_dim_max].map(|extreme| unsafe {
            expr(self.context.call(|_| {
                let function = extreme(ffi::isl_set_copy(self.object.raw()), dimension as c_int);
                ffi::isl_ast_build_expr_from_pw_aff(build.raw(), ffi::isl_pw_aff_coalesce(function))
            }))
        });
        Ok([least?, greatest?])
    }
}

fn build(context: &Set) -> Result<Owned<ffi::AstBuild>, Error> {
    // SAFETY: the build consumes a copy, and is ours.
    unsafe {
        let raw = context.context.call(|raw| {
            ffi::isl_options_set_ast_build_detect_min_max(raw, 1);
            // An iterator must stay the value of its row of the schedule.
            ffi::isl_options_set_ast_build_scale_strides(raw, 0);
            ffi::isl_ast_build_from_context(ffi::isl_set_copy(context.object.raw()))
        });
        Owned::new(raw, ffi::isl_ast_build_free)
    }
}

/// # Safety
/// `raw` is null, or a reference that the caller owns and gives up.
unsafe fn node(raw: *mut ffi::AstNode) -> Result<Ast, Error> {
    // SAFETY: each getter borrows a live node of its kind, and returns a reference of our own.
    unsafe {
        let _owner = Owned::new(raw, ffi::isl_ast_node_free)?;
        match ffi::isl_ast_node_get_type(raw) {
            ffi::AST_FOR => {
                let AstExpr::Name(iterator) = expr(ffi::isl_ast_node_for_get_iterator(raw))? else { return Err(Error) };
                Ok(Ast::For {
                    iterator,
                    start: expr(ffi::isl_ast_node_for_get_init(raw))?,
                    condition: expr(ffi::isl_ast_node_for_get_cond(raw))?,
                    step: expr(ffi::isl_ast_node_for_get_inc(raw))?,
                    body: node(ffi::isl_ast_node_for_get_body(raw))?.into(),
                })
            }
            ffi::AST_IF => {
                let otherwise = truth(ffi::isl_ast_node_if_has_else_node(raw))?
                    .then(|| node(ffi::isl_ast_node_if_get_else_node(raw)).map(Box::new));
                let then = node(ffi::isl_ast_node_if_get_then_node(raw))?;
                Ok(Ast::If(expr(ffi::isl_ast_node_if_get_cond(raw))?, then.into(), otherwise.transpose()?))
            }
            ffi::AST_BLOCK => {
                let list = Owned::new(ffi::isl_ast_node_block_get_children(raw), ffi::isl_ast_node_list_free)?;
                let child = |at| node(ffi::isl_ast_node_list_get_at(list.raw(), at));
                (0..ffi::isl_ast_node_list_size(list.raw())).map(child).collect::<Result<_, _>>().map(Ast::Block)
            }
            ffi::AST_MARK => Ok(Ast::Mark(
                id_name(ffi::isl_ast_node_mark_get_id(raw))?,
                node(ffi::isl_ast_node_mark_get_node(raw))?.into(),
            )),
            ffi::AST_USER => match expr(ffi::isl_ast_node_user_get_expr(raw))? {
                AstExpr::Apply(Operator::Call, operands) => match operands.split_first() {
                    Some((AstExpr::Name(statement), point)) => Ok(Ast::Call(statement.clone(), point.into())),
                    _ => Err(Error),
                },
                _ => Err(Error),
            },
            _ => Err(Error),
        }
    }
}

/// # Safety
/// As for [`node`].
unsafe fn expr(raw: *mut ffi::AstExpr) -> Result<AstExpr, Error> {
    // SAFETY: each getter borrows a live expression of its kind, and returns a reference of our own.
    unsafe {
        let _owner = Owned::new(raw, ffi::isl_ast_expr_free)?;
        match ffi::isl_ast_expr_get_type(raw) {
            ffi::EXPR_INT => value::take(ffi::isl_ast_expr_int_get_val(raw)).map(AstExpr::Int),
            ffi::EXPR_ID => id_name(ffi::isl_ast_expr_id_get_id(raw)).map(AstExpr::Name),
            ffi::EXPR_OP => {
                let operator = OPERATORS.get(ffi::isl_ast_expr_op_get_type(raw) as usize).ok_or(Error)?;
                let operands =
                    (0..ffi::isl_ast_expr_op_get_n_arg(raw)).map(|at| expr(ffi::isl_ast_expr_op_get_arg(raw, at)));
                Ok(AstExpr::Apply(*operator, operands.collect::<Result<_, _>>()?))
            }
            _ => Err(Error),
        }
    }
}

/// # Safety
/// As for [`node`].
unsafe fn id_name(raw: *mut ffi::Id) -> Result<String, Error> {
    // SAFETY: the name is copied while its owner lives.
    unsafe {
        let id = Owned::new(raw, ffi::isl_id_free)?;
        name(ffi::isl_id_get_name(id.raw()))
    }
}

#[test]
fn a_schedule_gives_its_loop() {
    let context = crate::Context::new(0);
    let schedule = r#"{ domain: "[n] -> { S[i] : 2 <= i <= n }", child: { schedule: "[{ S[i] -> [(i)] }]" } }"#;
    let name = |text: &str| AstExpr::Name(text.into());
    let expected = Ast::For {
        iterator: "c0".into(),
        start: AstExpr::Int(2),
        condition: AstExpr::Apply(Operator::Le, vec![name("c0"), name("n")]),
        step: AstExpr::Int(1),
        body: Ast::Call("S".into(), vec![name("c0")]).into(),
    };
    assert_eq!(Ast::generate(&Set::parse(&context, "[n] -> { : }").unwrap(), schedule), Ok(expected));
}
