//! Copies types.

use clang_sys::*;

use super::copy::Copier;
use crate::ffi::Type;
use crate::{ArrayLength, SourceType, TypeId, TypeKind};

impl<'u> Copier<'_, 'u> {
    pub(super) fn ty(&mut self, ty: Type<'u>) -> TypeId {
        let ty = ty.canonical();
        if let Some(&id) = self.types.get(&ty.identity()) {
            return id;
        }
        let kind = self.type_kind(ty).unwrap_or(TypeKind::Other);
        let is_qualified = ty.is_const() || ty.is_volatile() || ty.is_restrict();
        let unqualified = is_qualified.then(|| self.ty(ty.unqualified()));
        // Asking for the layout of a placeholder type, such as an overload set's, crashes libclang.
        let has_layout = kind != TypeKind::Other || matches!(ty.kind(), CXType_Complex | CXType_Vector);
        let has_layout = has_layout && !matches!(kind, TypeKind::Function { .. } | TypeKind::Reference(_));
        let id = TypeId(self.model.types.len() as u32);
        self.model.types.push(SourceType {
            kind,
            spelling: ty.spelling(),
            size: has_layout.then(|| ty.size()).flatten(),
            alignment: has_layout.then(|| ty.alignment()).flatten(),
            is_enum: ty.kind() == CXType_Enum,
            is_const: ty.is_const(),
            is_volatile: ty.is_volatile(),
            is_restrict: ty.is_restrict(),
            unqualified: unqualified.unwrap_or(id),
        });
        self.types.insert(ty.identity(), id);
        id
    }

    fn type_kind(&mut self, ty: Type<'u>) -> Option<TypeKind> {
        let int = |signed| TypeKind::Int { signed, is_long_long: false };
        Some(match ty.kind() {
            CXType_Void => TypeKind::Void,
            CXType_Bool => TypeKind::Bool,
            CXType_Char_S | CXType_Char_U => TypeKind::Char { signed: ty.kind() == CXType_Char_S },
            CXType_LongLong | CXType_ULongLong => {
                TypeKind::Int { signed: ty.kind() == CXType_LongLong, is_long_long: true }
            }
            CXType_UChar..=CXType_UInt128 => int(false),
            CXType_SChar..=CXType_Int128 => int(true),
            CXType_Enum => self.type_kind(ty.declaration()?.enum_type()?.canonical())?,
            CXType_Float => TypeKind::Float,
            CXType_Double => TypeKind::Double,
            CXType_LongDouble => TypeKind::LongDouble,
            CXType_NullPtr => TypeKind::NullPointer,
            CXType_Atomic => TypeKind::Atomic,
            CXType_Pointer => TypeKind::Pointer(self.ty(ty.pointee()?)),
            CXType_LValueReference | CXType_RValueReference => TypeKind::Reference(self.ty(ty.pointee()?)),
            CXType_ConstantArray => TypeKind::Array(self.ty(ty.element()?), ArrayLength::Constant(ty.length()?)),
            CXType_VariableArray => TypeKind::Array(self.ty(ty.element()?), ArrayLength::Variable),
            CXType_IncompleteArray => TypeKind::Array(self.ty(ty.element()?), ArrayLength::Unspecified),
            CXType_FunctionProto | CXType_FunctionNoProto => TypeKind::Function {
                result: self.ty(ty.result()?),
                parameters: ty.parameters().into_iter().map(|parameter| self.ty(parameter)).collect(),
                is_variadic: ty.is_variadic(),
            },
            CXType_Record => TypeKind::Record {
                declaration: self.refer_to(ty.declaration()?),
                arguments: ty.template_arguments().into_iter().map(|argument| self.ty(argument)).collect(),
            },
            _ => return None,
        })
    }
}
