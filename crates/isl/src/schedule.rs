//! isl's dataflow analysis and scheduler.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint, c_void};

use crate::context::{Owned, c_text, name, truth};
use crate::{Context, Error, ffi, value};

/// Larger skews and shifts only make slow code, and the search for them is slow too.
const MOST_COEFFICIENT: c_int = 8;
const MOST_SHIFT: c_int = 32;

/// Statements to order, each field a union set or map in isl's notation.
pub struct Problem {
    pub domain: String,
    pub reads: String,
    pub writes: String,
    /// The order that they have now.
    pub order: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// As much as leaves the bands deep.
    Most,
    /// Only of statements that depend on each other in a cycle.
    Least,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Schedule {
    /// Each loop has a row for each statement, by its name.
    Band {
        loops: Vec<BTreeMap<String, Row>>,
        is_permutable: bool,
        body: Box<Schedule>,
    },
    Sequence(Vec<Schedule>),
    Leaf(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub dimensions: Vec<i128>,
    pub parameters: Vec<(String, i128)>,
    pub constant: i128,
}

impl Schedule {
    /// It is an error too if a row of the result is not one affine function.
    pub fn compute(context: &Context, problem: &Problem, fusion: Fusion) -> Result<Schedule, Error> {
        let domain = c_text(&problem.domain)?;
        // SAFETY: each call consumes copies or the result of the one before, which may be null.
        unsafe {
            let domain = context.call(|raw| ffi::isl_union_set_read_from_str(raw, domain.as_ptr()));
            let domain = Owned::new(domain, ffi::isl_union_set_free)?;
            let dependences = dependences(context, problem, &domain)?;
            let copy = || ffi::isl_union_map_copy(dependences.raw());
            let schedule = context.call(|raw| {
                ffi::isl_options_set_schedule_max_coefficient(raw, MOST_COEFFICIENT);
                ffi::isl_options_set_schedule_max_constant_term(raw, MOST_SHIFT);
                ffi::isl_options_set_schedule_maximize_band_depth(raw, 1);
                ffi::isl_options_set_schedule_whole_component(raw, 0);
                ffi::isl_options_set_schedule_serialize_sccs(raw, (fusion == Fusion::Least).into());
                let mut constraints = ffi::isl_schedule_constraints_on_domain(ffi::isl_union_set_copy(domain.raw()));
                constraints = ffi::isl_schedule_constraints_set_validity(constraints, copy());
                constraints = ffi::isl_schedule_constraints_set_coincidence(constraints, copy());
                constraints = ffi::isl_schedule_constraints_set_proximity(constraints, copy());
                ffi::isl_schedule_constraints_compute_schedule(constraints)
            });
            let schedule = Owned::new(schedule, ffi::isl_schedule_free)?;
            context.call(|_| node(ffi::isl_schedule_get_root(schedule.raw())))
        }
    }
}

/// From each write to the accesses of its element up to the next write, and from each read to that write.
fn dependences(
    context: &Context,
    problem: &Problem,
    domain: &Owned<ffi::UnionSet>,
) -> Result<Owned<ffi::UnionMap>, Error> {
    // SAFETY: each call consumes copies or the result of the one before, which may be null.
    unsafe {
        let parse = |text: &str| {
            let text = c_text(text)?;
            let map = context.call(|raw| {
                let whole = ffi::isl_union_map_read_from_str(raw, text.as_ptr());
                ffi::isl_union_map_intersect_domain(whole, ffi::isl_union_set_copy(domain.raw()))
            });
            Owned::new(map, ffi::isl_union_map_free)
        };
        let (reads, writes, order) = (parse(&problem.reads)?, parse(&problem.writes)?, parse(&problem.order)?);
        let copy = |map: &Owned<ffi::UnionMap>| ffi::isl_union_map_copy(map.raw());
        let into = |sink, other_sources: Option<_>| {
            let flow = context.call(|_| {
                let mut info = ffi::isl_union_access_info_from_sink(copy(sink));
                info = ffi::isl_union_access_info_set_must_source(info, copy(&writes));
                if let Some(sources) = other_sources {
                    info = ffi::isl_union_access_info_set_may_source(info, copy(sources));
                }
                ffi::isl_union_access_info_compute_flow(ffi::isl_union_access_info_set_schedule_map(info, copy(&order)))
            });
            let flow = Owned::new(flow, ffi::isl_union_flow_free)?;
            Owned::new(ffi::isl_union_flow_get_may_dependence(flow.raw()), ffi::isl_union_map_free)
        };
        let (into_reads, into_writes) = (into(&reads, None)?, into(&writes, Some(&reads))?);
        let all = context
            .call(|_| ffi::isl_union_map_coalesce(ffi::isl_union_map_union(copy(&into_reads), copy(&into_writes))));
        Owned::new(all, ffi::isl_union_map_free)
    }
}

/// # Safety
/// `raw` is null, or a reference that the caller owns and gives up.
unsafe fn node(raw: *mut ffi::ScheduleNode) -> Result<Schedule, Error> {
    // SAFETY: each getter borrows a live node of its kind, and returns a reference of our own. Each visitor is handed
    // the kind of collection that it expects.
    unsafe {
        let _owner = Owned::new(raw, ffi::isl_schedule_node_free)?;
        let child = |at| node(ffi::isl_schedule_node_get_child(raw, at));
        match ffi::isl_schedule_node_get_type(raw) {
            ffi::SCHEDULE_BAND => {
                let rows = ffi::isl_schedule_node_band_get_partial_schedule(raw);
                let rows = Owned::new(rows, ffi::isl_multi_union_pw_aff_free)?;
                let member = |at| {
                    let all =
                        Owned::new(ffi::isl_multi_union_pw_aff_get_at(rows.raw(), at), ffi::isl_union_pw_aff_free)?;
                    let mut found = BTreeMap::<String, Row>::new();
                    truth(ffi::isl_union_pw_aff_foreach_pw_aff(all.raw(), add_function, (&raw mut found).cast()))?;
                    Ok(found)
                };
                Ok(Schedule::Band {
                    loops: (0..ffi::isl_schedule_node_band_n_member(raw)).map(member).collect::<Result<_, _>>()?,
                    is_permutable: truth(ffi::isl_schedule_node_band_get_permutable(raw))?,
                    body: child(0)?.into(),
                })
            }
            ffi::SCHEDULE_SEQUENCE | ffi::SCHEDULE_SET => {
                (0..ffi::isl_schedule_node_n_children(raw)).map(child).collect::<Result<_, _>>().map(Schedule::Sequence)
            }
            ffi::SCHEDULE_LEAF => {
                let domain = Owned::new(ffi::isl_schedule_node_get_domain(raw), ffi::isl_union_set_free)?;
                let mut names = Vec::<String>::new();
                truth(ffi::isl_union_set_foreach_set(domain.raw(), add_name, (&raw mut names).cast()))?;
                Ok(Schedule::Leaf(names))
            }
            _ => child(0),
        }
    }
}

fn status(result: Result<(), Error>) -> c_int {
    if result.is_ok() { 0 } else { -1 }
}

/// # Safety
/// The caller gives up `set`, and `names` points at a `Vec<String>`.
unsafe extern "C" fn add_name(set: *mut ffi::Set, names: *mut c_void) -> c_int {
    // SAFETY: the name is copied while its owner lives.
    status(unsafe {
        Owned::new(set, ffi::isl_set_free)
            .and_then(|set| name(ffi::isl_set_get_tuple_name(set.raw())))
            .map(|found| (*names.cast::<Vec<String>>()).push(found))
    })
}

/// # Safety
/// The caller gives up `function`, and `rows` is as for [`add_piece`].
unsafe extern "C" fn add_function(function: *mut ffi::PwAff, rows: *mut c_void) -> c_int {
    // SAFETY: the walk borrows a live function.
    unsafe {
        let function = Owned::new(function, ffi::isl_pw_aff_free);
        function.map_or(-1, |function| ffi::isl_pw_aff_foreach_piece(function.raw(), add_piece, rows))
    }
}

/// # Safety
/// The caller gives up `domain` and `aff`, and `rows` points at a `BTreeMap<String, Row>`.
unsafe extern "C" fn add_piece(domain: *mut ffi::Set, aff: *mut ffi::Aff, rows: *mut c_void) -> c_int {
    // SAFETY: each getter borrows a live object, and the values that it returns are ours.
    let read = || unsafe {
        let owners = (Owned::new(domain, ffi::isl_set_free), Owned::new(aff, ffi::isl_aff_free));
        let _owners = (owners.0?, owners.1?);
        let coefficients = |kind| -> Result<Vec<i128>, Error> {
            (0..ffi::isl_aff_dim(aff, kind))
                .map(|at| value::take(ffi::isl_aff_get_coefficient_val(aff, kind, at)))
                .collect()
        };
        let named = |(at, coefficient): (c_uint, i128)| {
            Ok((name(ffi::isl_aff_get_dim_name(aff, ffi::DIM_PARAM, at))?, coefficient))
        };
        let row = Row {
            dimensions: coefficients(ffi::DIM_IN)?,
            parameters: (0..).zip(coefficients(ffi::DIM_PARAM)?).map(named).collect::<Result<_, _>>()?,
            constant: value::take(ffi::isl_aff_get_constant_val(aff))?,
        };
        let rows = &mut *rows.cast::<BTreeMap<String, Row>>();
        let is_only_piece = *rows.entry(name(ffi::isl_set_get_tuple_name(domain))?).or_insert(row.clone()) == row;
        let divides = coefficients(ffi::DIM_DIV)?.iter().any(|&coefficient| coefficient != 0);
        if is_only_piece && !divides { Ok(()) } else { Err(Error) }
    };
    status(read())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sweeps(operations: u64) -> Result<Schedule, Error> {
        let problem = Problem {
            domain: "[n] -> { S[t, i] : 0 <= t < n and 0 < i < n }".into(),
            reads: "{ S[t, i] -> A[i - 1]; S[t, i] -> A[i + 1] }".into(),
            writes: "{ S[t, i] -> A[i] }".into(),
            order: "{ S[t, i] -> [t, i] }".into(),
        };
        Schedule::compute(&Context::new(operations), &problem, Fusion::Most)
    }

    #[test]
    fn sweeps_in_place_are_skewed_into_one_band() {
        let Ok(Schedule::Band { loops, is_permutable: true, .. }) = sweeps(0) else { panic!("no permutable band") };
        let rows: Vec<_> = loops.iter().map(|rows| rows["S"].dimensions.clone()).collect();
        assert_eq!(rows, [[1, 0], [1, 1]]);
    }

    #[test]
    fn the_scheduler_stops_at_the_limit() {
        assert_eq!(sweeps(500), Err(Error));
    }
}
