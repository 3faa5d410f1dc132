//! Places, references and members.

use super::expr::{Code, Level, Printed};
use super::{Printer, Unprintable, accessor_name, conversion};
use crate::{BinaryOp, Disguise, Expr, ExprKind, FieldId, Place, PlaceKind, RecordId, Type};

impl Printer<'_> {
    /// The place is a reference of the user's, so that its name stands for what it points at.
    pub(super) fn is_reference(&self, place: &Place) -> bool {
        match place.kind {
            PlaceKind::Var(var) => self.region.var(var).is_reference && (self.is_message || !self.is_new(var)),
            PlaceKind::Field(_, field) => self.region.program[field].is_reference,
            _ => false,
        }
    }

    /// What C++ takes the scalar at `place` for, if not for what the typed form does.
    pub(super) fn disguise(&self, place: &Place) -> Option<Disguise> {
        let fits = |disguise: &Disguise| match disguise {
            Disguise::Enumeration => place.ty.is_int(),
            Disguise::Iterator => place.ty.is_pointer() && !self.is_reference(place),
        };
        self.declared_disguise(place).filter(fits).filter(|_| self.site.is_cpp() && !self.is_message)
    }

    fn declared_disguise(&self, place: &Place) -> Option<Disguise> {
        match &place.kind {
            PlaceKind::Var(var) => self.region.var(*var).disguise.filter(|_| !self.is_new(*var)),
            PlaceKind::Field(_, field) => self.region.program[*field].disguise,
            PlaceKind::Index(array, _) => self.declared_disguise(array),
            PlaceKind::Deref(pointer) => match &crate::simplify::base(pointer).kind {
                ExprKind::Load(holder) | ExprKind::Address(holder) | ExprKind::VectorData(holder) => {
                    self.declared_disguise(holder)
                }
                _ => None,
            },
        }
    }

    /// Code for a pointer that is only dereferenced, for which an iterator will do.
    fn dereferenced(&mut self, pointer: &Expr) -> Printed {
        match pointer.as_place() {
            Some(place) => self.load(place),
            None => self.value(pointer),
        }
    }

    pub(super) fn load(&mut self, place: &Place) -> Printed {
        if let Some(var) =
            place.as_var().filter(|&var| !self.is_message && !self.is_new(var) && self.site.var(var).is_err())
            && let Some(value) = self
                .region
                .var(var)
                .constant
                .clone()
                .or_else(|| crate::copied_from(self.region.program, self.region.function, var).cloned())
        {
            return self.value(&value);
        }
        if let PlaceKind::Field(object, field) = &place.kind
            && !self.is_message
            && !self.site.can_access(*field)
            && let Some(getter) = self.site.getter(*field)
        {
            return self.method(object, getter);
        }
        let code = self.named(place)?;
        Ok(if self.is_reference(place) { code.prefixed("&") } else { code })
    }

    pub(super) fn location(&mut self, place: &Place) -> Printed {
        if self.is_reference(place) && !self.is_message {
            return Err(Unprintable("it binds a reference".into()));
        }
        self.named(place)
    }

    fn named(&mut self, place: &Place) -> Printed {
        match &place.kind {
            PlaceKind::Var(var) => self.name(*var).map(Code::primary),
            PlaceKind::Deref(pointer) => self.pointee(pointer),
            PlaceKind::Field(whole, field) => self.field(whole, *field),
            PlaceKind::Index(array, index) => {
                let array = self.location(array)?;
                self.subscript(array, index)
            }
        }
    }

    fn subscript(&mut self, array: Code, index: &Expr) -> Printed {
        let index = conversion::count(index);
        let mut code = self.value(&index)?;
        if matches!(index.ty, Type::Int(int) if int.rank == crate::Rank::PlainChar) {
            code = self.cast(code, &Type::INT)?;
        }
        Ok(Code::primary(format!("{}[{}]", array.at(Level::Postfix), code.text)))
    }

    fn pointee(&mut self, pointer: &Expr) -> Printed {
        match &pointer.kind {
            ExprKind::Load(place) if self.is_reference(place) => self.named(place),
            ExprKind::Address(place) => self.location(place),
            ExprKind::VectorData(vector) => {
                Ok(Code::primary(format!("{}[0]", self.location(vector)?.at(Level::Postfix))))
            }
            ExprKind::Binary(BinaryOp::Offset, base, index) => {
                let base = match &base.kind {
                    ExprKind::VectorData(vector) => self.location(vector)?,
                    ExprKind::Address(first) => match &first.kind {
                        PlaceKind::Index(array, zero) if zero.as_int() == Some(0) => match &array.kind {
                            // Compilers take a subscript to stay inside its row, which `&m[0][0]` is often meant to leave.
                            PlaceKind::Index(_, row) if row.as_int().is_some() => self.location(first)?.prefixed("&"),
                            _ => self.location(array)?,
                        },
                        _ => self.value(base)?,
                    },
                    _ => self.dereferenced(base)?,
                };
                self.subscript(base, index)
            }
            _ => Ok(self.dereferenced(pointer)?.prefixed("*")),
        }
    }

    /// `object.` or `pointer->`
    pub(super) fn before_member(&mut self, object: &Place) -> Result<String, Unprintable> {
        let code = self.location(object)?;
        match &object.kind {
            PlaceKind::Deref(pointer) if code.text.starts_with('*') => {
                Ok(format!("{}->", self.dereferenced(pointer)?.at(Level::Postfix)))
            }
            _ => Ok(format!("{}.", code.at(Level::Postfix))),
        }
    }

    pub(super) fn method(&mut self, object: &Place, name: &str) -> Printed {
        Ok(Code::primary(format!("{}{name}()", self.before_member(object)?)))
    }

    fn field(&mut self, whole: &Place, id: FieldId) -> Printed {
        let field = &self.region.program[id];
        if field.name.is_empty() {
            // Only this form of cast reaches a private base class.
            let reference = self.declarator(&field.ty, "&")?;
            return Ok(self.location(whole)?.prefixed(&format!("({reference})")));
        }
        let object = self.object_naming(whole, id);
        let before = self.before_member(object)?;
        let name = if self.is_message || self.site.names_field(id) {
            field.name.clone()
        } else if !self.site.is_complete(id.record) || self.site.is_macro(&field.name) {
            return Err(Unprintable(format!("the member `{}` is not declared ahead of the loop", field.name)));
        } else if self.site.can_access(id) {
            field.name.clone()
        } else {
            self.need_accessor(id)?
        };
        let is_bare = before == "this->" && (self.is_message || self.site.is_bare_member(id));
        Ok(Code::primary(if is_bare { name } else { before + &name }))
    }

    /// The outermost object around `whole` in which the field's name finds the field.
    fn object_naming<'a>(&self, whole: &'a Place, id: FieldId) -> &'a Place {
        let program = self.region.program;
        let is_unique = |record: RecordId| {
            self.site.member_names(record).iter().filter(|name| **name == program[id].name).count() == 1
        };
        let mut object = whole;
        while let PlaceKind::Field(outer, part) = &object.kind
            && program[*part].name.is_empty()
            && (program[*part].is_public || self.site.can_access(*part))
            && is_unique(part.record)
        {
            object = outer;
        }
        object
    }

    fn need_accessor(&mut self, id: FieldId) -> Result<String, Unprintable> {
        let program = self.region.program;
        let (field, record) = (&program[id], &program[id.record]);
        if field.is_bit_field || record.span.is_none() || record.spelling.is_none() {
            return Err(Unprintable(format!("`{}` is private", field.name)));
        }
        // The instantiations of a template share one text, which takes the method once.
        let is_same = |other: &FieldId| program[other.record].span == record.span && program[*other].name == field.name;
        if !self.needs.accessors.iter().any(is_same) {
            self.needs.accessors.insert(id);
        }
        Ok(format!("{}()", accessor_name(self.region.program, field)))
    }
}
