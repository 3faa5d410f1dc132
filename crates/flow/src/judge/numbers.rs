//! Scalars as they lie in memory.

use hotloop_ir::Type;
use hotloop_runner::probe::FRESH_BYTE;

const HAS_X87: bool = cfg!(target_arch = "x86_64");

/// Whether the program never set it. A narrow value may be the filling by chance.
pub fn is_unset(bytes: &[u8]) -> bool {
    bytes.len() >= 4 && bytes.iter().all(|byte| *byte == FRESH_BYTE)
}

/// Without the padding of an x87 `long double`.
pub fn significant<'b>(bytes: &'b [u8], ty: &Type) -> &'b [u8] {
    if HAS_X87 && ty.is_float() && bytes.len() == 16 { &bytes[..10] } else { bytes }
}

fn bits(bytes: &[u8]) -> u128 {
    let mut all = [0; 16];
    all[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(all)
}

pub fn float(bytes: &[u8]) -> f64 {
    let bits = bits(bytes);
    let (top, significand) = match bytes.len() {
        4 => return f32::from_bits(bits as u32).into(),
        8 => return f64::from_bits(bits as u64),
        _ if HAS_X87 => ((bits >> 64) as u16, bits as u64),
        _ => ((bits >> 112) as u16, (bits >> 49) as u64 | 1 << 63),
    };
    let size = match i32::from(top & 0x7fff) {
        0x7fff if significand << 1 != 0 => f64::NAN,
        exponent => significand as f64 / 2_f64.powi(63) * 2_f64.powi(exponent - 16383),
    };
    if top >> 15 == 0 { size } else { -size }
}

pub fn show(bytes: &[u8], ty: &Type) -> String {
    let spare = 128 - 8 * bytes.len();
    match ty {
        Type::Float(_) if bytes.len() == 4 => format!("{:?}", float(bytes) as f32),
        Type::Float(_) => format!("{:?}", float(bytes)),
        Type::Int(int) if int.signed => ((bits(bytes) << spare) as i128 >> spare).to_string(),
        _ => bits(bytes).to_string(),
    }
}
