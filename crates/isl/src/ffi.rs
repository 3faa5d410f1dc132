//! The parts of isl's C API that are in use.

use std::ffi::{c_char, c_int, c_uint, c_ulong};

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub struct $name([u8; 0]);
    )*};
}

opaque!(Ctx, Set, BasicSet, BasicSetList, Mat, Point, Space, Val);

pub const ON_ERROR_CONTINUE: c_int = 1;

pub const DIM_CONSTANT: c_int = 0;
pub const DIM_PARAM: c_int = 1;
pub const DIM_SET: c_int = 3;
pub const DIM_DIV: c_int = 4;

pub type MatrixOf = unsafe extern "C" fn(*mut BasicSet, c_int, c_int, c_int, c_int) -> *mut Mat;

#[link(name = "isl")]
unsafe extern "C" {
    pub fn isl_ctx_alloc() -> *mut Ctx;
    pub fn isl_ctx_free(ctx: *mut Ctx);
    pub fn isl_ctx_set_max_operations(ctx: *mut Ctx, limit: c_ulong);
    pub fn isl_ctx_reset_operations(ctx: *mut Ctx);
    pub fn isl_ctx_reset_error(ctx: *mut Ctx);
    pub fn isl_options_set_on_error(ctx: *mut Ctx, action: c_int) -> c_int;

    pub fn isl_set_read_from_str(ctx: *mut Ctx, text: *const c_char) -> *mut Set;
    pub fn isl_set_from_basic_set(set: *mut BasicSet) -> *mut Set;
    pub fn isl_set_intersect(set: *mut Set, other: *mut Set) -> *mut Set;
    pub fn isl_set_union(set: *mut Set, other: *mut Set) -> *mut Set;
    pub fn isl_set_project_out(set: *mut Set, kind: c_int, first: c_uint, count: c_uint) -> *mut Set;
    pub fn isl_set_dim(set: *mut Set, kind: c_int) -> c_int;
    pub fn isl_set_sample_point(set: *mut Set) -> *mut Point;
    pub fn isl_set_copy(set: *mut Set) -> *mut Set;
    pub fn isl_set_free(set: *mut Set) -> *mut Set;
    pub fn isl_set_is_empty(set: *mut Set) -> c_int;
    pub fn isl_set_is_subset(set: *mut Set, other: *mut Set) -> c_int;
    pub fn isl_set_subtract(set: *mut Set, other: *mut Set) -> *mut Set;
    pub fn isl_set_gist(set: *mut Set, context: *mut Set) -> *mut Set;
    pub fn isl_set_coalesce(set: *mut Set) -> *mut Set;
    pub fn isl_set_remove_divs(set: *mut Set) -> *mut Set;
    pub fn isl_set_get_basic_set_list(set: *mut Set) -> *mut BasicSetList;

    pub fn isl_basic_set_list_size(list: *mut BasicSetList) -> c_int;
    pub fn isl_basic_set_list_get_at(list: *mut BasicSetList, index: c_int) -> *mut BasicSet;
    pub fn isl_basic_set_list_free(list: *mut BasicSetList) -> *mut BasicSetList;
    pub fn isl_basic_set_from_constraint_matrices(
        space: *mut Space,
        equalities: *mut Mat,
        inequalities: *mut Mat,
        a: c_int,
        b: c_int,
        c: c_int,
        d: c_int,
    ) -> *mut BasicSet;
    pub fn isl_basic_set_free(set: *mut BasicSet) -> *mut BasicSet;
    pub fn isl_basic_set_equalities_matrix(set: *mut BasicSet, a: c_int, b: c_int, c: c_int, d: c_int) -> *mut Mat;
    pub fn isl_basic_set_inequalities_matrix(set: *mut BasicSet, a: c_int, b: c_int, c: c_int, d: c_int) -> *mut Mat;

    pub fn isl_space_set_alloc(ctx: *mut Ctx, parameters: c_uint, dimensions: c_uint) -> *mut Space;

    pub fn isl_point_is_void(point: *mut Point) -> c_int;
    pub fn isl_point_get_coordinate_val(point: *mut Point, kind: c_int, position: c_int) -> *mut Val;
    pub fn isl_point_free(point: *mut Point) -> *mut Point;

    pub fn isl_mat_alloc(ctx: *mut Ctx, rows: c_uint, columns: c_uint) -> *mut Mat;
    pub fn isl_mat_set_element_si(mat: *mut Mat, row: c_int, column: c_int, value: c_int) -> *mut Mat;
    pub fn isl_mat_set_element_val(mat: *mut Mat, row: c_int, column: c_int, value: *mut Val) -> *mut Mat;
    pub fn isl_mat_rows(mat: *mut Mat) -> c_int;
    pub fn isl_mat_cols(mat: *mut Mat) -> c_int;
    pub fn isl_mat_get_element_val(mat: *mut Mat, row: c_int, column: c_int) -> *mut Val;
    pub fn isl_mat_free(mat: *mut Mat) -> *mut Mat;

    pub fn isl_val_int_from_chunks(ctx: *mut Ctx, count: usize, size: usize, chunks: *const u64) -> *mut Val;
    pub fn isl_val_n_abs_num_chunks(val: *mut Val, size: usize) -> c_int;
    pub fn isl_val_get_abs_num_chunks(val: *mut Val, size: usize, chunks: *mut u64) -> c_int;
    pub fn isl_val_neg(val: *mut Val) -> *mut Val;
    pub fn isl_val_sgn(val: *mut Val) -> c_int;
    pub fn isl_val_free(val: *mut Val) -> *mut Val;
}
