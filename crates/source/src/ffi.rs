//! Safe wrappers around libclang. A cursor, type or file borrows the unit that owns it.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_uint, c_ulong};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use clang_sys::*;

use crate::Constant;

const OLDEST_VERSION: u32 = 19;

/// Makes libclang callable on this thread.
pub fn load() -> Result<(), String> {
    static LIBRARY: OnceLock<Result<Arc<SharedLibrary>, String>> = OnceLock::new();
    let first_load = || {
        // Without this, libclang parses on a thread of its own, whose 8 MB of stack a long expression overflows.
        // SAFETY: Rust's readers of the environment take a lock, and libclang has not started.
        unsafe { std::env::set_var("LIBCLANG_NOTHREADS", "1") };
        load_manually().map(Arc::new)
    };
    set_library(Some(LIBRARY.get_or_init(first_load).clone()?));
    let version = text(unsafe { clang_getClangVersion() });
    let major = version.split("version ").nth(1).and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    if major.is_some_and(|major| major < OLDEST_VERSION) { Err(format!("this one is {version}")) } else { Ok(()) }
}

fn bytes(string: CXString) -> Vec<u8> {
    unsafe {
        let pointer = clang_getCString(string);
        let bytes = if pointer.is_null() { Vec::new() } else { CStr::from_ptr(pointer).to_bytes().to_vec() };
        clang_disposeString(string);
        bytes
    }
}

fn text(string: CXString) -> String {
    String::from_utf8_lossy(&bytes(string)).into_owned()
}

pub struct Unit {
    index: CXIndex,
    raw: CXTranslationUnit,
}

// SAFETY: it has an index of its own, and libclang lets any one thread at a time use both.
unsafe impl Send for Unit {}

pub struct Diagnostic<'u> {
    pub message: String,
    pub at: Option<(SourceFile<'u>, u32)>,
}

impl Unit {
    /// Reads each file of `overlay` from memory.
    pub fn parse(source: &Path, flags: &[String], overlay: &[(PathBuf, Vec<u8>)]) -> Option<Unit> {
        let c_path = |path: &Path| CString::new(path.as_os_str().as_bytes()).ok();
        let source = c_path(source)?;
        let flags: Vec<CString> = flags.iter().map(|flag| CString::new(flag.as_str()).ok()).collect::<Option<_>>()?;
        let arguments: Vec<*const c_char> = flags.iter().map(|flag| flag.as_ptr()).collect();
        let names: Vec<CString> = overlay.iter().map(|(path, _)| c_path(path)).collect::<Option<_>>()?;
        let mut unsaved: Vec<CXUnsavedFile> = std::iter::zip(&names, overlay)
            .map(|(name, (_, contents))| CXUnsavedFile {
                Filename: name.as_ptr(),
                Contents: contents.as_ptr().cast(),
                Length: contents.len() as c_ulong,
            })
            .collect();
        let mut unit = Unit { index: unsafe { clang_createIndex(0, 0) }, raw: null_mut() };
        let status = unsafe {
            clang_parseTranslationUnit2(
                unit.index,
                source.as_ptr(),
                arguments.as_ptr(),
                arguments.len() as c_int,
                unsaved.as_mut_ptr(),
                unsaved.len() as c_uint,
                CXTranslationUnit_DetailedPreprocessingRecord,
                &mut unit.raw,
            )
        };
        (status == CXError_Success).then_some(unit)
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor(unsafe { clang_getTranslationUnitCursor(self.raw) }, PhantomData)
    }

    /// Each error, followed by its notes.
    pub fn errors(&self) -> Vec<Vec<Diagnostic<'_>>> {
        let describe = |raw| unsafe {
            let options = CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn;
            let at = Location(clang_getDiagnosticLocation(raw), PhantomData).decode(clang_getFileLocation);
            Diagnostic { message: text(clang_formatDiagnostic(raw, options)), at }
        };
        let error = |index| unsafe {
            let raw = clang_getDiagnostic(self.raw, index);
            let error = (clang_getDiagnosticSeverity(raw) >= CXDiagnostic_Error).then(|| {
                let notes = clang_getChildDiagnostics(raw);
                let notes = (0..clang_getNumDiagnosticsInSet(notes)).map(|at| clang_getDiagnosticInSet(notes, at));
                std::iter::once(raw).chain(notes).map(describe).collect()
            });
            clang_disposeDiagnostic(raw);
            error
        };
        (0..unsafe { clang_getNumDiagnostics(self.raw) }).filter_map(error).collect()
    }

    /// Every file that was read, with whether it is the source itself.
    pub fn files(&self) -> Vec<(SourceFile<'_>, bool)> {
        extern "C" fn visit(file: CXFile, _: *mut CXSourceLocation, depth: c_uint, files: CXClientData) {
            unsafe { &mut *files.cast::<Vec<(SourceFile, bool)>>() }.push((SourceFile(file, PhantomData), depth == 0));
        }
        let mut files = Vec::new();
        unsafe { clang_getInclusions(self.raw, visit, (&raw mut files).cast()) };
        files
    }

    pub fn is_system(&self, file: SourceFile) -> bool {
        unsafe { clang_Location_isInSystemHeader(clang_getLocationForOffset(self.raw, file.0, 0)) != 0 }
    }

    pub fn contents(&self, file: SourceFile) -> &[u8] {
        let mut size = 0;
        let start = unsafe { clang_getFileContents(self.raw, file.0, &mut size) };
        if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), size) } }
    }

    /// What `#if` left out of `file`.
    pub fn skipped(&self, file: SourceFile) -> Vec<Extent<'_>> {
        unsafe {
            let list = clang_getSkippedRanges(self.raw, file.0);
            let ranges = (0..(*list).count as usize).map(|at| Extent(*(*list).ranges.add(at), PhantomData)).collect();
            clang_disposeSourceRangeList(list);
            ranges
        }
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        unsafe {
            clang_disposeTranslationUnit(self.raw);
            clang_disposeIndex(self.index);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceFile<'u>(CXFile, PhantomData<&'u Unit>);

impl SourceFile<'_> {
    pub fn path(self) -> PathBuf {
        OsStr::from_bytes(&bytes(unsafe { clang_getFileName(self.0) })).into()
    }
}

#[derive(Clone, Copy)]
pub struct Location<'u>(CXSourceLocation, PhantomData<&'u Unit>);

type Decoder = unsafe fn(CXSourceLocation, *mut CXFile, *mut c_uint, *mut c_uint, *mut c_uint);

impl<'u> Location<'u> {
    fn decode(self, decoder: Decoder) -> Option<(SourceFile<'u>, u32)> {
        let (mut file, mut offset) = (null_mut(), 0);
        unsafe { decoder(self.0, &mut file, null_mut(), null_mut(), &mut offset) };
        (!file.is_null()).then_some((SourceFile(file, PhantomData), offset))
    }

    /// Inside a macro, the start of the outermost expansion.
    pub fn expansion(self) -> Option<(SourceFile<'u>, u32)> {
        self.decode(clang_getExpansionLocation)
    }

    /// Where the token's characters are.
    pub fn spelling(self) -> Option<(SourceFile<'u>, u32)> {
        self.decode(clang_getSpellingLocation)
    }

    /// Differs between any two tokens of a unit, even within one expansion.
    pub fn token(self) -> u32 {
        self.0.int_data
    }
}

#[derive(Clone, Copy)]
pub struct Extent<'u>(CXSourceRange, PhantomData<&'u Unit>);

impl<'u> Extent<'u> {
    pub fn start(self) -> Location<'u> {
        Location(unsafe { clang_getRangeStart(self.0) }, PhantomData)
    }

    pub fn end(self) -> Location<'u> {
        Location(unsafe { clang_getRangeEnd(self.0) }, PhantomData)
    }
}

/// Methods that pass `self` to one function and convert its result.
macro_rules! getters {
    ($($name:ident -> $result:ty = $function:ident, $convert:expr;)*) => {$(
        pub fn $name(self) -> $result {
            $convert(unsafe { $function(self.0) })
        }
    )*};
}

fn truth(value: c_uint) -> bool {
    value != 0
}

fn count(value: i64) -> Option<u64> {
    value.try_into().ok()
}

use std::convert::identity;

#[derive(Clone, Copy)]
pub struct Cursor<'u>(CXCursor, PhantomData<&'u Unit>);

impl<'u> Cursor<'u> {
    fn valid(raw: CXCursor) -> Option<Cursor<'u>> {
        (unsafe { clang_isInvalid(raw.kind) } == 0).then_some(Cursor(raw, PhantomData))
    }

    getters! {
        name -> String = clang_getCursorSpelling, text;
        usr -> String = clang_getCursorUSR, text;
        ty -> Option<Type<'u>> = clang_getCursorType, Type::valid;
        enum_type -> Option<Type<'u>> = clang_getEnumDeclIntegerType, Type::valid;
        extent -> Extent<'u> = clang_getCursorExtent, |raw| Extent(raw, PhantomData);
        location -> Location<'u> = clang_getCursorLocation, |raw| Location(raw, PhantomData);
        referenced -> Option<Cursor<'u>> = clang_getCursorReferenced, Cursor::valid;
        definition -> Option<Cursor<'u>> = clang_getCursorDefinition, Cursor::valid;
        canonical -> Option<Cursor<'u>> = clang_getCanonicalCursor, Cursor::valid;
        owner -> Option<Cursor<'u>> = clang_getCursorSemanticParent, Cursor::valid;
        pattern -> Option<Cursor<'u>> = clang_getSpecializedCursorTemplate, Cursor::valid;
        initializer -> Option<Cursor<'u>> = clang_Cursor_getVarDeclInitializer, Cursor::valid;
        templated_kind -> CXCursorKind = clang_getTemplateCursorKind, identity;
        is_definition -> bool = clang_isCursorDefinition, truth;
        is_inline_namespace -> bool = clang_Cursor_isInlineNamespace, truth;
        is_anonymous -> bool = clang_Cursor_isAnonymous, truth;
        is_bit_field -> bool = clang_Cursor_isBitField, truth;
        is_static_method -> bool = clang_CXXMethod_isStatic, truth;
        is_const_method -> bool = clang_CXXMethod_isConst, truth;
        is_virtual_method -> bool = clang_CXXMethod_isVirtual, truth;
        is_virtual_base -> bool = clang_isVirtualBase, truth;
        is_defaulted -> bool = clang_CXXMethod_isDefaulted, truth;
        is_default_constructor -> bool = clang_CXXConstructor_isDefaultConstructor, truth;
        is_copy_constructor -> bool = clang_CXXConstructor_isCopyConstructor, truth;
        is_move_constructor -> bool = clang_CXXConstructor_isMoveConstructor, truth;
        is_copy_assignment -> bool = clang_CXXMethod_isCopyAssignmentOperator, truth;
        is_move_assignment -> bool = clang_CXXMethod_isMoveAssignmentOperator, truth;
        has_global_storage -> bool = clang_Cursor_hasVarDeclGlobalStorage, |answer| answer == 1;
        is_thread_local -> bool = clang_getCursorTLSKind, |kind| kind != CXTLS_None;
        is_external -> bool = clang_getCursorLinkage, |linkage| linkage == CXLinkage_External;
        is_public -> bool = clang_getCXXAccessSpecifier, |access| access <= CX_CXXPublic;
        bit_offset -> Option<u64> = clang_Cursor_getOffsetOfField, count;
        unary_operator -> CXUnaryOperatorKind = clang_getCursorUnaryOperatorKind, identity;
        unary_symbol -> String = clang_getCursorUnaryOperatorKind,
            |kind| text(unsafe { clang_getUnaryOperatorKindSpelling(kind) });
        binary_symbol -> String = clang_getCursorBinaryOperatorKind,
            |kind| text(unsafe { clang_getBinaryOperatorKindSpelling(kind) });
    }

    pub fn kind(self) -> CXCursorKind {
        self.0.kind
    }

    pub fn is_declaration(self) -> bool {
        truth(unsafe { clang_isDeclaration(self.0.kind) })
    }

    pub fn is_expression(self) -> bool {
        truth(unsafe { clang_isExpression(self.0.kind) })
    }

    pub fn is_statement(self) -> bool {
        truth(unsafe { clang_isStatement(self.0.kind) })
    }

    pub fn is_attribute(self) -> bool {
        truth(unsafe { clang_isAttribute(self.0.kind) })
    }

    /// The same for every cursor of one declaration or statement, however it was reached.
    pub fn identity(self) -> usize {
        self.0.data[usize::from(!self.is_declaration())] as usize
    }

    pub fn children(self) -> Vec<Cursor<'u>> {
        extern "C" fn visit(child: CXCursor, _: CXCursor, children: CXClientData) -> CXChildVisitResult {
            unsafe { &mut *children.cast::<Vec<Cursor>>() }.push(Cursor(child, PhantomData));
            CXChildVisit_Continue
        }
        let mut children = Vec::new();
        unsafe { clang_visitChildren(self.0, visit, (&raw mut children).cast()) };
        children
    }

    /// A call's arguments, or a function's parameters.
    pub fn arguments(self) -> Option<Vec<Cursor<'u>>> {
        let count = c_uint::try_from(unsafe { clang_Cursor_getNumArguments(self.0) }).ok()?;
        (0..count).map(|index| Cursor::valid(unsafe { clang_Cursor_getArgument(self.0, index) })).collect()
    }

    pub fn evaluate(self) -> Option<Constant> {
        unsafe {
            let result = clang_Cursor_Evaluate(self.0);
            if result.is_null() {
                return None;
            }
            let kind = clang_EvalResult_getKind(result);
            let value = if kind == CXEval_Float {
                Some(Constant::Float(clang_EvalResult_getAsDouble(result)))
            } else if kind != CXEval_Int {
                None
            } else if truth(clang_EvalResult_isUnsignedInt(result)) {
                Some(Constant::Int(clang_EvalResult_getAsUnsigned(result).into()))
            } else {
                Some(Constant::Int(clang_EvalResult_getAsLongLong(result).into()))
            };
            clang_EvalResult_dispose(result);
            value
        }
    }
}

#[derive(Clone, Copy)]
pub struct Type<'u>(CXType, PhantomData<&'u Unit>);

impl<'u> Type<'u> {
    fn valid(raw: CXType) -> Option<Type<'u>> {
        (raw.kind != CXType_Invalid).then_some(Type(raw, PhantomData))
    }

    getters! {
        spelling -> String = clang_getTypeSpelling, text;
        canonical -> Type<'u> = clang_getCanonicalType, |raw| Type(raw, PhantomData);
        unqualified -> Type<'u> = clang_getUnqualifiedType, |raw| Type(raw, PhantomData);
        pointee -> Option<Type<'u>> = clang_getPointeeType, Type::valid;
        element -> Option<Type<'u>> = clang_getArrayElementType, Type::valid;
        result -> Option<Type<'u>> = clang_getResultType, Type::valid;
        declaration -> Option<Cursor<'u>> = clang_getTypeDeclaration, Cursor::valid;
        length -> Option<u64> = clang_getArraySize, count;
        size -> Option<u64> = clang_Type_getSizeOf, count;
        alignment -> Option<u64> = clang_Type_getAlignOf, count;
        is_const -> bool = clang_isConstQualifiedType, truth;
        is_volatile -> bool = clang_isVolatileQualifiedType, truth;
        is_restrict -> bool = clang_isRestrictQualifiedType, truth;
        is_variadic -> bool = clang_isFunctionTypeVariadic, truth;
    }

    pub fn kind(self) -> CXTypeKind {
        self.0.kind
    }

    pub fn identity(self) -> usize {
        self.0.data[0] as usize
    }

    pub fn parameters(self) -> Vec<Type<'u>> {
        let count = unsafe { clang_getNumArgTypes(self.0) }.max(0) as c_uint;
        (0..count).filter_map(|index| Type::valid(unsafe { clang_getArgType(self.0, index) })).collect()
    }

    /// Those that are types.
    pub fn template_arguments(self) -> Vec<Type<'u>> {
        let count = unsafe { clang_Type_getNumTemplateArguments(self.0) }.max(0) as c_uint;
        (0..count).filter_map(|at| Type::valid(unsafe { clang_Type_getTemplateArgumentAsType(self.0, at) })).collect()
    }

    pub fn fields(self) -> Vec<Cursor<'u>> {
        extern "C" fn visit(field: CXCursor, fields: CXClientData) -> CXVisitorResult {
            unsafe { &mut *fields.cast::<Vec<Cursor>>() }.push(Cursor(field, PhantomData));
            CXVisit_Continue
        }
        let mut fields = Vec::new();
        unsafe { clang_Type_visitFields(self.0, visit, (&raw mut fields).cast()) };
        fields
    }
}
