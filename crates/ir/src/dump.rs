//! The typed form as compact text, for tests and debugging.

use crate::*;

impl Program {
    /// The first function of that name.
    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().position(|function| function.name == name).map(|index| FunctionId(index as u32))
    }

    /// A function's body on one line, much like C.
    pub fn dump(&self, function: FunctionId) -> String {
        self.dump_with(&self[function].body, &|var| &self[var])
    }

    /// Likewise any statements, whose variables `var` looks up.
    pub fn dump_with<'a>(&'a self, body: &[Stmt], var: &dyn Fn(VarId) -> &'a Var) -> String {
        Dump { program: self, var }.stmts(body)
    }
}

struct Dump<'d, 'a> {
    program: &'a Program,
    var: &'d dyn Fn(VarId) -> &'a Var,
}

impl Dump<'_, '_> {
    fn stmts(&self, body: &[Stmt]) -> String {
        body.iter().map(|stmt| self.stmt(stmt)).collect::<Vec<_>>().join(" ")
    }

    fn block(&self, body: &[Stmt]) -> String {
        if body.is_empty() { "{}".into() } else { format!("{{ {} }}", self.stmts(body)) }
    }

    fn name(&self, id: VarId) -> String {
        let var = (self.var)(id);
        if var.storage == Storage::Temporary { format!("%{}", var.name) } else { var.name.clone() }
    }

    fn stmt(&self, stmt: &Stmt) -> String {
        match &stmt.kind {
            StmtKind::Declare(var) => format!("{} {};", self.ty(&(self.var)(*var).ty), self.name(*var)),
            StmtKind::Assign(place, value) => format!("{} = {};", self.place(place), self.expr(value)),
            StmtKind::Call(call) => self.call(call),
            StmtKind::If(condition, then, otherwise) => {
                let otherwise =
                    if otherwise.is_empty() { String::new() } else { format!(" else {}", self.block(otherwise)) };
                format!("if ({}) {}{otherwise}", self.expr(condition), self.block(then))
            }
            StmtKind::Loop(repeated) => format!("{} {}", self.header(&repeated.header), self.block(&repeated.body)),
            StmtKind::Block(label, body) => format!("L{}: {}", label.0, self.block(body)),
            StmtKind::Exit(label) => format!("exit L{};", label.0),
            StmtKind::Return(None) => "return;".into(),
            StmtKind::Return(Some(value)) => format!("return {};", self.expr(value)),
            StmtKind::Opaque { what, mentions } => {
                format!(
                    "opaque<{what}>({});",
                    mentions.iter().map(|&var| self.name(var)).collect::<Vec<_>>().join(", ")
                )
            }
            StmtKind::Verbatim(line) => format!("`{line}`"),
        }
    }

    fn header(&self, header: &Header) -> String {
        match header {
            Header::While(condition) => format!("while ({})", self.expr(condition)),
            Header::Counted(Counter { var, declares, start, test, bound, step }) => {
                let ty = if *declares { format!("{} ", self.ty(&(self.var)(*var).ty)) } else { String::new() };
                let (start, bound, step) = (self.expr(start), self.expr(bound), self.expr(step));
                format!("for ({ty}{} = {start}; {} {bound}; += {step})", self.name(*var), test.symbol())
            }
        }
    }

    fn call(&self, call: &Call) -> String {
        let result = call.result.as_ref().map(|place| format!("{} = ", self.place(place))).unwrap_or_default();
        let callee = match &call.callee {
            Callee::Function(function) => self.program[*function].name.clone(),
            Callee::External { name, effects, .. } => format!("{name}<{}>", describe_effects(effects)),
        };
        format!("{result}{callee}({});", self.list(&call.args))
    }

    fn list(&self, values: &[Expr]) -> String {
        values.iter().map(|value| self.expr(value)).collect::<Vec<_>>().join(", ")
    }

    fn operand(&self, expr: &Expr) -> String {
        let is_compound = matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Select(..));
        if is_compound { format!("({})", self.expr(expr)) } else { self.expr(expr) }
    }

    fn expr(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Int(value) => value.to_string(),
            ExprKind::Float(bits) if expr.ty == Type::FLOAT => format!("{:?}f", f64::from_bits(*bits) as f32),
            ExprKind::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
            ExprKind::Load(place) => self.place(place),
            ExprKind::Address(place) => format!("&{}", self.place(place)),
            ExprKind::Unary(UnaryOp::Negate, operand) => format!("-{}", self.operand(operand)),
            ExprKind::Unary(UnaryOp::Not, operand) => format!("!{}", self.operand(operand)),
            ExprKind::Unary(UnaryOp::Complement, operand) => format!("~{}", self.operand(operand)),
            ExprKind::Binary(op, left, right) => {
                format!("{} {} {}", self.operand(left), op.symbol(), self.operand(right))
            }
            ExprKind::Cast(operand) => format!("({}){}", self.ty(&expr.ty), self.operand(operand)),
            ExprKind::Select(condition, then, otherwise) => {
                format!("{} ? {} : {}", self.operand(condition), self.operand(then), self.operand(otherwise))
            }
            ExprKind::Math(function, args) => format!("{}({})", function.name(), self.list(args)),
            ExprKind::VectorData(vector) => format!("data({})", self.place(vector)),
            ExprKind::VectorSize(vector) => format!("size({})", self.place(vector)),
            ExprKind::Constant(text) => text.to_string(),
            ExprKind::Unknown => "?".into(),
        }
    }

    fn place(&self, place: &Place) -> String {
        match &place.kind {
            PlaceKind::Var(var) => self.name(*var),
            PlaceKind::Deref(Expr { kind: ExprKind::Binary(BinaryOp::Offset, base, index), .. }) => {
                format!("{}[{}]", self.operand(base), self.expr(index))
            }
            PlaceKind::Deref(pointer) => format!("(*{})", self.operand(pointer)),
            PlaceKind::Field(whole, field) => match self.program[*field].name.as_str() {
                "" => format!("{}.{}", self.place(whole), field.index),
                name => format!("{}.{name}", self.place(whole)),
            },
            PlaceKind::Index(array, index) => format!("{}[{}]", self.place(array), self.expr(index)),
        }
    }

    fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Int(int) => format!("{}{}", if int.signed { "i" } else { "u" }, int.bits()),
            Type::Float(FloatType::Float) => "f32".into(),
            Type::Float(FloatType::Double) => "f64".into(),
            Type::Float(FloatType::LongDouble) => "f80".into(),
            Type::Pointer(target) => format!("{}*", self.ty(target)),
            Type::Array(array) => {
                let length = array.length.as_ref().map(|length| self.expr(length)).unwrap_or_default();
                format!("[{}; {length}]", self.ty(&array.element))
            }
            Type::Record(record) => self.program[*record].spelling.clone().unwrap_or_else(|| "record".into()),
            Type::Vector(element) => format!("vector<{}>", self.ty(element)),
            Type::Opaque(opaque) => opaque.spelling.split([' ', '<']).next().unwrap_or_default().replace('(', ""),
        }
    }
}

/// One letter for each argument: `v`alue, `r`eads, `w`rites, `u`pdates.
fn describe_effects(effects: &Effects) -> String {
    let letters = |uses: &[ArgumentUse]| -> String {
        let letter = |used: &ArgumentUse| match used {
            ArgumentUse::Value => 'v',
            ArgumentUse::Reads(_) => 'r',
            ArgumentUse::Writes(_) => 'w',
            ArgumentUse::Updates(_) => 'u',
        };
        uses.iter().map(letter).collect()
    };
    match effects {
        Effects::Arguments(uses) => letters(uses),
        Effects::Ordered(uses) => format!("ordered {}", letters(uses)).trim_end().into(),
        other => format!("{other:?}").to_lowercase(),
    }
}
