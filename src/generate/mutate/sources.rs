//! Where a mutation gets a value from, and where it can put one: constants, the kernel's values, and new arguments.

use super::mutator::Mutator;
use crate::generate::values::Sampler;
use crate::ir::edit::{Cursor, UNWRITTEN, bytes_of, fill_of};
use crate::ir::uniformity::Uniformity;
use crate::ir::{
    Access, Argument, BinaryOp, Constant, IntPredicate, Intrinsic, Launch, Literal, Op, Operand, Scalar, Space, Type,
    ValueId, Word, low_mask,
};
use fastrand::Rng;

/// A per-lane input repeats after so many values: a prime, so that no stride of lanes sees equal ones.
const DISTINCT_INPUTS: usize = 61;
const MAX_BUFFER_BYTES: u64 = 1 << 20;
const MAX_PARAMETERS: usize = 40;

/// For x, y and z: the lane's id in its workgroup, then the workgroup's.
const IDS: [Intrinsic; 6] = {
    use Intrinsic::*;
    [WorkitemIdX, WorkitemIdY, WorkitemIdZ, WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ]
};

/// How many values each of `IDS` takes.
fn extents(launch: &Launch) -> [u32; 6] {
    std::array::from_fn(|axis| if axis < 3 { launch.size[axis] } else { launch.groups[axis - 3] })
}

/// One for each element of `ty`.
fn draw(rng: &mut Rng, constants: &[u64], ty: &Type) -> Vec<u128> {
    let mut sampler = Sampler::new(rng.fork(), constants);
    let mut one = |scalar| match scalar {
        Scalar::Int(bits @ 65..) => u128::from(sampler.integer(bits - 64)) << 64 | u128::from(sampler.integer(64)),
        _ => sampler.scalar(scalar).into(),
    };
    ty.scalar().into_iter().cycle().take(ty.vector_length() as usize).map(&mut one).collect()
}

impl Mutator<'_> {
    /// The bits of a scalar.
    pub fn number(&mut self, scalar: Scalar) -> u128 {
        draw(&mut self.rng, &self.constants, &Type::Scalar(scalar))[0] & low_mask(scalar.bits())
    }

    /// `ty` is a number.
    pub fn constant(&mut self, ty: &Type) -> Operand {
        let elements = draw(&mut self.rng, &self.constants, ty);
        match *ty {
            Type::Vector(scalar, _) if self.rng.bool() => {
                let members = elements.into_iter().map(|bits| Constant::splat(Type::Scalar(scalar), bits)).collect();
                Operand::Constant(Constant { ty: ty.clone(), value: Literal::Members(members) })
            }
            _ => Operand::bits(ty.clone(), elements[0]),
        }
    }

    /// A value that dominates the cursor, most often a near one.
    pub fn available(&mut self, cursor: Cursor, filter: impl Fn(&Operand, &Type) -> bool) -> Option<Operand> {
        let function = self.function();
        let values = function.available_at(&self.cfg(), cursor).into_iter().map(Operand::Value);
        let mut values: Vec<Operand> = values.filter(|value| filter(value, function.type_of(value))).collect();
        let farthest = self.rng.choice(0..values.len())?;
        Some(values.swap_remove(self.rng.usize(..=farthest)))
    }

    /// One of the kernel's values if any has or can be given the type, or else a new input.
    pub fn variable(&mut self, cursor: &mut Cursor, ty: &Type) -> Option<Operand> {
        if let Some(value) = self.available(*cursor, |_, other| other == ty) {
            return Some(value);
        }
        let is_int = |ty: &Type| matches!(ty, Type::Scalar(Scalar::Int(2..)));
        if let Some(value) = self.available(*cursor, |_, other| is_int(other) && is_int(ty)) {
            let is_signed = self.rng.bool();
            return self.resize(cursor, value, ty.scalar()?, is_signed);
        }
        if self.percent(70) { self.divergent_input(cursor, ty, None) } else { self.uniform_input(ty, None) }
    }

    /// A second operand for an operation.
    pub fn partner(&mut self, cursor: &mut Cursor, ty: &Type) -> Operand {
        let variable = if self.percent(60) { self.available(*cursor, |_, other| other == ty) } else { None };
        variable.unwrap_or_else(|| self.constant(ty))
    }

    /// An `i1` that is uniform, or else divergent.
    pub fn condition(&mut self, cursor: &mut Cursor, is_uniform: bool) -> Option<Operand> {
        let uniformity = Uniformity::new(&self.case.kernel, self.id, &self.cfg());
        let fits = |value: &Operand, ty: &Type| {
            matches!(ty, Type::Scalar(Scalar::Int(_))) && uniformity.is_uniform(value) == is_uniform
        };
        let value = match self.available(*cursor, fits) {
            Some(value) => value,
            None if is_uniform => self.uniform_input(&Type::I32, None)?,
            None => self.id_along(cursor, 0),
        };
        let ty = self.type_of(&value);
        if ty == Type::I1 {
            return Some(value);
        }
        let (predicate, bound) = (self.pick(IntPredicate::ALL), self.constant(&ty));
        Some(self.emit(cursor, Op::ICmp(predicate), &[value, bound], &Type::I1))
    }

    /// A new argument, with the elements given or else with other ones in each launch.
    pub fn uniform_input(&mut self, ty: &Type, elements: Option<&[u128]>) -> Option<Operand> {
        let mut contents = self.contents(ty, elements, 1)?.into_iter();
        self.reserve_parameter()?;
        let argument = |_: &mut Launch| Argument::Bytes(contents.next().unwrap_or_default());
        Some(self.case.add_argument(ty.clone(), &mut ValueId(0), argument))
    }

    /// As `uniform_input`, but each lane loads its own value.
    pub fn divergent_input(&mut self, cursor: &mut Cursor, ty: &Type, elements: Option<&[u128]>) -> Option<Operand> {
        let mut contents = self.contents(ty, elements, DISTINCT_INPUTS)?.into_iter();
        let address = self.own_element(cursor, ty, || fill_of(&contents.next().unwrap_or_default()))?;
        Some(self.emit(cursor, Op::Load(Access::natural(ty)), &[address], ty))
    }

    /// Stores a value where nothing else does.
    pub fn output(&mut self, cursor: &mut Cursor, value: Operand) -> Option<()> {
        let ty = self.type_of(&value);
        let address = self.own_element(cursor, &ty, || vec![UNWRITTEN])?;
        self.emit(cursor, Op::Store(Access::natural(&ty)), &[value, address], &Type::Void);
        Some(())
    }

    /// For each launch, the bytes of `count` new values, or of the one given.
    fn contents(&mut self, ty: &Type, elements: Option<&[u128]>, count: usize) -> Option<Vec<Vec<u8>>> {
        ty.is_number().then_some(())?;
        let mut for_launch = || match elements {
            Some(elements) => bytes_of(ty, elements),
            None => {
                let values = (0..count).map(|_| bytes_of(ty, &draw(&mut self.rng, &self.constants, ty)));
                Some(values.collect::<Option<Vec<_>>>()?.concat())
            }
        };
        (0..self.case.launches.len()).map(|_| for_launch()).collect()
    }

    fn reserve_parameter(&mut self) -> Option<()> {
        self.spare_parameters = self.spare_parameters.checked_sub(1)?;
        (self.function().parameters.len() < MAX_PARAMETERS).then_some(())
    }

    /// The address of the lane's own element of a new buffer, in any of the launches.
    fn own_element(&mut self, cursor: &mut Cursor, ty: &Type, mut fill: impl FnMut() -> Vec<Word>) -> Option<Operand> {
        let widest = |axis: usize| self.case.launches.iter().map(|launch| extents(launch)[axis]).max().unwrap_or(1);
        let widest: [u32; 6] = std::array::from_fn(widest);
        let strides: [u64; 7] =
            std::array::from_fn(|axis| widest[..axis].iter().fold(1u64, |a, &b| a.saturating_mul(b.into())));
        (strides[6].saturating_mul(ty.alloc_size()) <= MAX_BUFFER_BYTES).then_some(())?;
        self.reserve_parameter()?;
        let buffer = self.case.add_buffer(&mut ValueId(0), |launch| {
            let steps = extents(launch).into_iter().zip(strides);
            let last: u64 = steps.map(|(extent, stride)| u64::from(extent.saturating_sub(1)) * stride).sum();
            ((last + 1) * ty.alloc_size(), fill())
        });
        let mut index = self.id_along(cursor, 0);
        for axis in (1..6).filter(|&axis| widest[axis] > 1) {
            let id = self.id_along(cursor, axis);
            let offset = self.binary_with(cursor, BinaryOp::Mul, id, strides[axis].into());
            index = self.binary(cursor, BinaryOp::Add, index, offset);
        }
        Some(self.emit(cursor, Op::Gep(ty.clone()), &[buffer, index], &Type::pointer(Space::Global)))
    }

    fn id_along(&mut self, cursor: &mut Cursor, axis: usize) -> Operand {
        let op = Op::Intrinsic(IDS[axis]);
        self.case.kernel.allow(IDS[axis]);
        let calls: Vec<Operand> =
            self.function().instructions().filter(|it| it.op == op).map(|it| it.result()).collect();
        self.available(*cursor, |value, _| calls.contains(value))
            .unwrap_or_else(|| self.emit(cursor, op, &[], &Type::I32))
    }
}
