//! Steps that emit a shape which the backend matches, often with one thing changed.
//!
//! The shapes are the rows of `integers.txt` and `floats.txt`, in the notation that `parse` describes.

mod emit;
mod operation;
mod parse;

pub use operation::compiles_since;

use crate::generate::builder::Builder;
use crate::generate::choices::holder_of;
use crate::ir::{Float, Scalar, Type};
use parse::{Row, Table, Types};
use std::sync::LazyLock;

static TABLE: LazyLock<Table> =
    LazyLock::new(|| Table::parse(concat!(include_str!("integers.txt"), include_str!("floats.txt"))));

/// The family that no other step draws from, since it wastes many compiles.
pub const RARE: &str = "rare-operation";

const WIDE_WIDTHS: &[u32] = &[128, 128, 128, 128, 96, 96, 65, 72, 80, 127];

/// A row of the family, on a scalar type that suits the row.
pub fn of_family(b: &mut Builder, family: &str) {
    let row = choose(b, false, |row| row.family == family);
    let ty = match &row.types {
        Types::Integers if b.dice.percent(25) => b.int_type(),
        Types::Integers => Type::int(b.width()),
        Types::Floats => Type::float(b.float_format()),
        Types::Listed(scalars) => Type::Scalar(b.dice.pick(scalars)),
    };
    emit::row(b, &TABLE, row, ty);
}

pub fn of_family_in(b: &mut Builder, family: &str, ty: Type) {
    in_type(b, ty, |row| row.family == family);
}

/// Any row that makes sense for the type.
pub fn any_in(b: &mut Builder, ty: Type) {
    in_type(b, ty, |row| row.family != RARE);
}

pub fn wide_integer(b: &mut Builder) {
    let bits = b.dice.pick(WIDE_WIDTHS);
    any_in(b, Type::int(bits));
}

pub fn bfloat(b: &mut Builder) {
    let (scalar, is_vector) = (Scalar::Float(Float::BFloat), b.dice.percent(25));
    any_in(b, if is_vector { Type::Vector(scalar, 2) } else { Type::Scalar(scalar) });
}

fn in_type(b: &mut Builder, ty: Type, fits: impl Fn(&Row) -> bool) {
    let scalar = ty.scalar().expect("idioms work on scalars and vectors");
    let row = choose(b, matches!(ty, Type::Vector(..)), |row| row.types.contains(scalar) && fits(row));
    emit::row(b, &TABLE, row, ty);
}

fn choose(b: &mut Builder, is_vector: bool, fits: impl Fn(&Row) -> bool) -> &'static Row {
    let llvm = b.menu.capabilities.llvm_major;
    let weight = |row: &Row| if row.support.allows(llvm, is_vector) && fits(row) { row.weight } else { 0 };
    let ticket = b.dice.generator().u32(..TABLE.rows.iter().map(weight).sum::<u32>());
    &TABLE.rows[holder_of(ticket, TABLE.rows.iter().map(weight))]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::{Compiler, Llvm};
    use crate::generate::choices::Choices;
    use crate::generate::steps::Menu;
    use crate::generate::{Capabilities, Feature, Recipe};
    use crate::ir::{Op, print};

    #[test]
    fn every_family_is_a_feature() {
        for row in &TABLE.rows {
            assert!(Feature::all().any(|feature| feature.name() == row.family), "{}", row.family);
        }
    }

    #[test]
    fn an_old_llvm_gets_only_the_intrinsics_that_it_has() {
        let newest_needed = |llvm_major| {
            let kernels = (0..40).map(|index| Recipe::from_seed(1, index).lower(&Capabilities { llvm_major }).kernel);
            let needed = |op: &Op| if let Op::Intrinsic(intrinsic) = *op { compiles_since(intrinsic) } else { 0 };
            kernels.filter_map(|kernel| kernel.instructions().map(|it| needed(&it.op)).max()).max().unwrap()
        };
        assert!(newest_needed(15) <= 15 && newest_needed(18) <= 18 && newest_needed(22) > 18);
    }

    #[test]
    fn every_row_is_well_typed_in_each_of_its_types() {
        let mut compiler = Compiler::new(&Llvm::find(None).unwrap());
        let capabilities = Capabilities { llvm_major: compiler.llvm().version().major };
        let mut rng = fastrand::Rng::with_seed(1);
        let mut dice = || Choices::new(std::array::from_fn(|_| rng.u8(..)));
        let integers = [2, 8, 16, 32, 33, 64, 128].map(Scalar::Int);
        let scalars: Vec<Scalar> = Float::ALL.iter().copied().map(Scalar::Float).chain(integers).collect();
        for row in TABLE.rows.iter().filter(|row| row.support.allows(capabilities.llvm_major, false)) {
            let mut b = Builder::new(dice(), &[], Menu::new(0, &capabilities), 0, capabilities);
            for &scalar in scalars.iter().filter(|&&scalar| row.types.contains(scalar)) {
                let has_vector = matches!(scalar.bits(), 8 | 16 | 32 | 64) && row.support.allows(22, true);
                for ty in [Type::Scalar(scalar)].into_iter().chain(has_vector.then_some(Type::Vector(scalar, 3))) {
                    b.dice = dice();
                    emit::row(&mut b, &TABLE, row, ty);
                }
            }
            let text = print::kernel(&b.finish().0, capabilities.llvm_major);
            compiler.import(text.as_bytes(), "k.ll").unwrap().unwrap_or_else(|why| panic!("{why}\n{text}"));
        }
    }
}
