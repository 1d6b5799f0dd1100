//! Steps that read what a launch provides: arguments of every type, ids and sizes.

use super::arguments::{compound_type, spread};
use super::private::{element, touch};
use crate::generate::areas::Area;
use crate::generate::builder::Builder;
use crate::generate::layout::{Domain, Parameter};
use crate::generate::places::{WORKGROUP_IDS, WORKITEM_IDS};
use crate::ir::{Intrinsic, Scalar, Space, Type};

/// Narrow arguments come in runs, since neighbours share a word and a load.
pub fn argument(b: &mut Builder) {
    match b.dice.below(8) {
        0..=2 => {
            for _ in 0..b.dice.between(1, 4) {
                let bits = b.dice.pick(&[1, 1, 8, 8, 8, 16, 16, 16, 7, 17, 24, 33, 48]);
                let value = b.argument(Scalar::Int(bits), Domain::Any);
                b.offer(value);
            }
        }
        3..=5 => {
            let ty = compound_type(b);
            let value = b.parameter(ty.clone(), Parameter::Bytes(ty));
            spread(b, value);
        }
        _ => {
            let (element, length) = (element(b), b.dice.pick(&[2, 3, 4, 9, 16]));
            let ty = Type::array(Type::Scalar(element), length.into());
            let start = b.parameter(Type::pointer(Space::Constant), Parameter::ByRef(ty));
            touch(b, &Area { start, space: Space::Global, align: element.bits() / 8, element, length }, false);
        }
    }
}

pub fn query(b: &mut Builder) {
    for _ in 0..b.dice.between(1, 3) {
        let axis = b.dice.below(3) as usize;
        let field = |b: &mut Builder, segment, offset: usize, ty| {
            let start = b.call(segment, &[], Type::pointer(Space::Constant));
            let address = b.offset(start, offset as i64, true);
            b.load(ty, address)
        };
        // The implicit arguments have this layout from code object version 5 on.
        let value = match b.dice.below(if b.llvm.since(19) { 9 } else { 6 }) {
            0 | 1 => {
                let id = b.call(WORKITEM_IDS[axis], &[], Type::I32);
                b.diverge(id)
            }
            2 => b.call(WORKGROUP_IDS[axis], &[], Type::I32),
            3 => b.group_side(axis),
            4 => field(b, Intrinsic::DispatchPtr, 12 + 4 * axis, Type::I32),
            5 => b.call(Intrinsic::Wavefrontsize, &[], Type::I32),
            6 => field(b, Intrinsic::ImplicitargPtr, 4 * axis, Type::I32),
            7 => field(b, Intrinsic::ImplicitargPtr, 12 + 2 * axis, Type::I16),
            _ => field(b, Intrinsic::ImplicitargPtr, 18 + 2 * axis, Type::I16),
        };
        b.offer(value);
    }
}
