//! The functions of the C library, and the compiler's built-in ones.

use hotloop_source::NodeId;

use super::arithmetic::{convert, math, negate, zero};
use super::body::{Body, Operand, unknown};
use super::calls::CallSite;
use super::{Lowered, Tree};
use crate::*;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Arguments,
    Ordered,
    Allocates,
    Frees,
    Terminates,
}

/// The letters say what is done with each pointer argument, and the last one stands for all that follow: `v` nothing,
/// `r` reads and `u` updates its array, `o` updates its object, `R` reads and `W` writes as many bytes as the third
/// argument says, and `n` nothing if it is null. Streams are hidden state.
const FUNCTIONS: &[(Class, &str, &str)] = &[
    (
        Class::Arguments,
        "v",
        "lround llround lrint llrint ldexp scalbn scalbln ilogb logb nextafter exp10 j0 j1 jn y0 y1 yn",
    ),
    (Class::Arguments, "v", "div ldiv lldiv difftime toupper tolower isalnum isalpha isblank iscntrl isdigit isgraph"),
    (
        Class::Arguments,
        "v",
        "islower isprint ispunct isspace isupper isxdigit htonl htons ntohl ntohs fpclassify isnormal",
    ),
    (
        Class::Arguments,
        "v",
        "popcount popcountll clz clzll ctz ctzll ffs ffsll parity parityll bswap16 bswap32 bswap64",
    ),
    (Class::Arguments, "v", "cabs carg creal cimag conj cexp clog csqrt cpow csin ccos ctan csinh ccosh ctanh complex"),
    (Class::Arguments, "v", "signbit isgreater isgreaterequal isless islessequal islessgreater isunordered"),
    (Class::Arguments, "vo", "frexp modf remquo sincos lgamma_r add_overflow sub_overflow mul_overflow"),
    (Class::Arguments, "o", "rand_r"),
    (Class::Arguments, "u", "erand48 nrand48 jrand48"),
    (
        Class::Arguments,
        "r",
        "strlen strnlen strcmp strncmp strcasecmp strncasecmp strchr strrchr strstr strspn strcspn",
    ),
    (Class::Arguments, "r", "strpbrk memchr atoi atol atoll atof"),
    (Class::Arguments, "rn", "strtod strtof strtold strtol strtoll strtoul strtoull"),
    (Class::Arguments, "R", "memcmp"),
    (Class::Arguments, "WR", "memcpy memmove memset"),
    (Class::Arguments, "ur", "strcpy strncpy strcat strncat sprintf snprintf bzero"),
    (Class::Arguments, "rru", "sscanf"),
    (Class::Ordered, "v", "rand srand random srandom drand48 srand48 lrand48 mrand48 lgamma clock sleep usleep getpid"),
    (
        Class::Ordered,
        "v",
        "omp_get_wtime omp_get_wtick omp_get_max_threads omp_get_num_procs omp_set_num_threads sysconf",
    ),
    (
        Class::Ordered,
        "v",
        "putchar putc fputc getchar getc fgetc ungetc fflush fclose feof ferror fseek ftell rewind close",
    ),
    (Class::Ordered, "v", "__errno_location"),
    (Class::Ordered, "o", "time gettimeofday clock_gettime getrusage timespec_get times nanosleep"),
    (Class::Ordered, "r", "printf puts perror remove rename open write fopen getenv strerror"),
    (Class::Ordered, "vr", "fprintf"),
    (Class::Ordered, "rv", "fputs fwrite"),
    (Class::Ordered, "uv", "fgets fread"),
    (Class::Ordered, "ru", "scanf read"),
    (Class::Ordered, "vru", "fscanf"),
    (Class::Allocates, "v", "malloc calloc valloc alloca"),
    (Class::Frees, "v", "free _mm_free"),
    (Class::Terminates, "v", "exit _exit _Exit quick_exit abort __assert_fail unreachable trap terminate"),
];

/// `sqrt`, `sqrtf` and `sqrtl` are one function.
fn variants(name: &str) -> impl Iterator<Item = &str> {
    [Some(name), name.strip_suffix('f'), name.strip_suffix('l')].into_iter().flatten()
}

/// The function that `name` is, in any precision.
pub fn math_named(name: &str) -> Option<MathFn> {
    variants(name).find_map(|name| MathFn::ALL.iter().copied().find(|function| function.name() == name))
}

fn entry_for(name: &str) -> Option<(Class, &'static str)> {
    let find = |name: &str, is_variant: bool| {
        let has_variants =
            |&&(class, uses, _): &&(Class, &str, &str)| class == Class::Arguments && uses.starts_with('v');
        let mut entries = FUNCTIONS.iter().filter(|entry| !is_variant || has_variants(entry));
        entries.find(|(_, _, names)| names.split(' ').any(|known| known == name)).map(|&(class, uses, _)| (class, uses))
    };
    variants(name).enumerate().find_map(|(index, name)| find(name, index > 0))
}

/// A pointer as it was before it became a `void *`.
fn typed(pointer: Expr) -> Expr {
    match pointer.kind {
        ExprKind::Cast(inner) if inner.ty.is_pointer() && pointer.ty.element() == Some(&Type::Void) => typed(*inner),
        _ => pointer,
    }
}

impl Body<'_, '_> {
    /// `None` if the function is not one of C's, or its overload in `std`.
    pub fn call_libc(&mut self, site: &CallSite) -> Lowered<Option<Operand>> {
        let declared = self.model.declared(site.function);
        let is_c = declared.link_name.as_ref().is_some_and(|name| !name.contains('#'));
        let takes_scalars = site.arguments.iter().all(|&node| self.model.class_of(node).is_none());
        if !(is_c || declared.is_system) || !matches!(declared.qualifier.as_str(), "" | "std::") || !takes_scalars {
            return Ok(None);
        }
        let name = site.name.strip_prefix("__builtin_").unwrap_or(site.name);
        let ty = self.lowering.value_type(site.node);
        if let Some(value) = self.as_expression(site, name, &ty) {
            return Ok(Some(Operand::Value(value)));
        }
        match (name, site.arguments) {
            ("aligned_alloc" | "memalign", &[alignment, size]) | ("_mm_malloc", &[size, alignment]) => {
                self.effects(alignment);
                let size = self.value(size);
                let memory = self.temporary("memory", ty);
                self.emit_allocation(name, &memory, vec![size]);
                return Ok(Some(Operand::Value(memory.load())));
            }
            ("posix_memalign", &[slot, alignment, size]) => {
                self.effects(alignment);
                let (size, mut slot) = (self.value(size), self.value(slot));
                while let ExprKind::Cast(inner) = slot.kind {
                    slot = *inner;
                }
                slot.ty.element().filter(|target| target.is_pointer()).ok_or("an unusual allocation")?;
                self.emit_allocation(name, &slot.deref(), vec![size]);
                return Ok(Some(Operand::Value(unknown(ty))));
            }
            _ => {}
        }
        let Some((class, letters)) = entry_for(name) else { return Ok(None) };
        let args: Vec<Expr> = self.arguments(site.arguments, &[]).into_iter().map(typed).collect();
        let mut uses = Some(Vec::new());
        for (position, arg) in args.iter().enumerate() {
            let letter = letters.chars().nth(position).or(letters.chars().last());
            let used = self
                .argument_use(arg, letter.unwrap_or('v'), class)
                .filter(|_| !letters.contains('R') || args.len() == 3);
            uses = uses.zip(used).map(|(uses, used)| [uses, vec![used]].concat());
        }
        let effects = match (class, uses) {
            (Class::Arguments, Some(uses)) => Effects::Arguments(uses),
            (Class::Ordered, Some(uses)) => Effects::Ordered(uses),
            (Class::Allocates, _) if ty.is_pointer() => Effects::Allocates,
            (Class::Frees, _) if args.len() == 1 => Effects::Frees,
            (Class::Terminates, _) => Effects::Terminates,
            _ => Effects::Unknown,
        };
        let name = format!("{}{}", declared.qualifier, site.name);
        Ok(Some(self.finish_call(site, Callee::External { name, is_plain: true, effects }, args, ty)))
    }

    /// `None` if the call may store a pointer.
    fn argument_use(&mut self, arg: &Expr, letter: char, class: Class) -> Option<ArgumentUse> {
        let Some(target) = arg.ty.element().filter(|_| arg.ty.is_pointer() && arg.as_int().is_none()) else {
            return Some(ArgumentUse::Value);
        };
        let copies_pointers =
            class == Class::Arguments && self.lowering.reachable_types(target).iter().any(Type::is_pointer);
        Some(match letter {
            'n' => return None,
            'R' if copies_pointers => return None,
            _ if matches!(arg.kind, ExprKind::Constant(_)) => ArgumentUse::Value,
            'r' => ArgumentUse::Reads(Reach::Array),
            'u' => ArgumentUse::Updates(Reach::Array),
            'o' => ArgumentUse::Updates(Reach::Object),
            'R' => ArgumentUse::Reads(Reach::Bytes(2)),
            'W' => ArgumentUse::Writes(Reach::Bytes(2)),
            _ => ArgumentUse::Value,
        })
    }

    /// A call that has no effects and that the typed form can write out.
    fn as_expression(&mut self, site: &CallSite, name: &str, ty: &Type) -> Option<Expr> {
        let is_number = |body: &mut Self, node: NodeId| {
            let ty = body.lowering.value_type(node);
            ty.is_scalar() && !ty.is_pointer()
        };
        let takes_numbers = site.arguments.iter().all(|&node| is_number(self, node));
        let takes_float = site.arguments.first().is_some_and(|&node| self.lowering.value_type(node).is_float());
        let function = if name == "abs" { Some(MathFn::Fabs) } else { math_named(name) };
        if let Some(function) =
            function.filter(|function| function.arity() == site.arguments.len() && takes_numbers && ty.is_float())
        {
            return Some(math(function, self.arguments(site.arguments, &[]), ty));
        }
        let is_constant =
            ["inf", "huge_val", "nan", "constant_p"].iter().any(|known| variants(name).any(|name| name == *known));
        Some(match (name, site.arguments) {
            _ if is_constant => self.known_value(site.node)?,
            ("expect" | "assume_aligned" | "expect_with_probability", &[value, ref hints @ ..]) => {
                hints.iter().for_each(|&hint| self.effects(hint));
                self.value_as(value, ty)
            }
            ("prefetch", arguments) => {
                arguments.iter().for_each(|&argument| self.effects(argument));
                unknown(Type::Void)
            }
            ("__ctype_b_loc" | "__ctype_tolower_loc" | "__ctype_toupper_loc", []) => {
                Expr::new(ExprKind::Constant(format!("{name}()").into()), ty.clone())
            }
            ("abs" | "labs" | "llabs" | "imaxabs", &[value]) if ty.is_int() && takes_numbers => {
                let value = self.value_as(value, ty);
                let value = self.shareable(value);
                Expr::select(Expr::binary(BinaryOp::Lt, value.clone(), zero(ty)), negate(value.clone()), value)
            }
            ("isnan" | "isinf" | "isinf_sign" | "isfinite" | "finite", &[value]) if takes_float => {
                let value = self.value(value);
                let value = self.shareable(value);
                let size = math(MathFn::Fabs, vec![value.clone()], &value.ty);
                let infinity = Expr::float(f64::INFINITY, value.ty.clone());
                let is = |op, left: &Expr, right: &Expr| convert(Expr::binary(op, left.clone(), right.clone()), ty);
                match name {
                    "isnan" => is(BinaryOp::Ne, &value, &value),
                    "isfinite" | "finite" => is(BinaryOp::Lt, &size, &infinity),
                    _ if *ty == Type::Bool => is(BinaryOp::Eq, &size, &infinity),
                    _ => Expr::binary(
                        BinaryOp::Sub,
                        is(BinaryOp::Eq, &value, &infinity),
                        is(BinaryOp::Eq, &value, &negate(infinity.clone())),
                    ),
                }
            }
            _ => return None,
        })
    }
}
