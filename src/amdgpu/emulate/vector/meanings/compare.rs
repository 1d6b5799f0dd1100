//! Comparisons and class tests.

use crate::amdgpu::emulate::vector::float::{Float, Half};
use crate::amdgpu::emulate::vector::table::{Flush, Shape, Table};
use crate::amdgpu::emulate::vector::word::Word;

/// A predicate's position has one bit for each relation that it accepts: less, equal, greater, unordered.
const INTEGER_PREDICATES: &[&str] = &["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
const FLOAT_PREDICATES: &[&str] =
    &["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];

/// The signalling forms differ only in the exceptions that they raise.
const PREFIXES: [(&str, &str, Shape); 2] =
    [("v_cmp", "v_cmps", Shape::Plain), ("v_cmpx", "v_cmpsx", Shape::WritesExec)];

pub fn declare(table: &mut Table) {
    comparisons::<u16>(table);
    comparisons::<i16>(table);
    comparisons::<u32>(table);
    comparisons::<i32>(table);
    comparisons::<u64>(table);
    comparisons::<i64>(table);
    comparisons::<Half>(table);
    comparisons::<f32>(table);
    comparisons::<f64>(table);
    class_tests::<Half, u16>(table);
    class_tests::<f32, u32>(table);
    class_tests::<f64, u32>(table);
}

/// One loop serves all the predicates of a type.
fn comparisons<W: Word>(table: &mut Table) {
    let ty = W::NAME;
    let predicates = if W::FORMAT.is_float { FLOAT_PREDICATES } else { INTEGER_PREDICATES };
    for (position, predicate) in predicates.iter().enumerate() {
        let [if_less, if_equal, if_greater, if_unordered] = [0, 1, 2, 3].map(|bit| position >> bit & 1 != 0);
        let compare = move |a: W, b: W| {
            let (less, equal, greater) = (a < b, a == b, a > b);
            less & if_less | equal & if_equal | greater & if_greater | !(less | equal | greater) & if_unordered
        };
        for (quiet, signalling, shape) in PREFIXES {
            table.add(format!("{quiet}_{predicate}_{ty} {signalling}_{predicate}_{ty}"), compare).shape(shape);
        }
    }
}

fn class_tests<F: Float, Classes: Word>(table: &mut Table) {
    let test = |x: F, classes: Classes| classes.bits() as u32 >> class_of(x) & 1 != 0;
    for (prefix, _, shape) in PREFIXES {
        table.add(format!("{prefix}_class_{}", F::NAME), test).flush(Flush::Never).shape(shape);
    }
}

/// Signalling and quiet NaNs are 0 and 1. Then come the numbers, from -infinity at 2 to +infinity at 9.
#[inline(always)]
fn class_of<F: Float>(x: F) -> u32 {
    let reaches = |limit: u64| u32::from(x.magnitude() >= limit);
    let size = reaches(1) + reaches(F::LEAST_NORMAL) + reaches(F::INFINITE);
    let number = if x.sign() == 0 { 6 + size } else { 5 - size };
    if x.is_nan() { reaches(F::INFINITE | F::QUIET) } else { number }
}
