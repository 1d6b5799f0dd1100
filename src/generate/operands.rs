//! Choosing types and operands: constant, uniform or divergent, fresh inputs or earlier results, whole or narrowed.
//!
//! Wherever a function takes `uniform`, true demands a uniform value and false takes any.

use super::builder::{Builder, Value};
use super::layout::{Arena, Domain};
use super::values::mask;
use crate::ir::{BinaryOp, CastOp, Float, IntPredicate, Scalar, Type};

const ODD_WIDTHS: &[u32] = &[2, 3, 5, 7, 9, 12, 15, 17, 23, 24, 24, 25, 31, 33, 40, 48, 48, 56, 63];

/// The backend picks cheaper instructions for operands that fit 8, 16, 23, 24, 31 or 32 bits.
const NARROWED_WIDTHS: &[u32] =
    &[1, 4, 7, 8, 8, 8, 9, 15, 16, 16, 16, 17, 22, 23, 23, 24, 24, 24, 25, 31, 31, 32, 32, 33];

/// Beyond this, inputs are reused: each costs two instructions, and 1,024 lanes' worth of data.
const INPUT_BYTES: u32 = 20;

/// With more results than this waiting for a use, the oldest is stored.
const WAITING_RESULTS: usize = 3;

impl Builder<'_> {
    /// Whether a step should compute on the scalar unit.
    pub fn goes_scalar(&mut self) -> bool {
        self.dice.percent(22)
    }

    /// An integer type of at least 2 bits, most often that of a result which waits for a use.
    pub fn int_type(&mut self) -> Type {
        let waiting = self.waiting(|b, value| matches!(b.ty(value), Type::Scalar(Scalar::Int(2..=64))));
        match waiting {
            Some(value) if self.dice.percent(70) => self.ty(value),
            _ => Type::int(self.width()),
        }
    }

    pub fn width(&mut self) -> u32 {
        if !self.style.odd_widths || self.dice.percent(60) {
            self.dice.weighted(&[(10, 32), (5, 64), (3, 16), (2, 8)])
        } else if self.dice.percent(75) {
            self.dice.pick(ODD_WIDTHS)
        } else {
            self.dice.between(2, 63)
        }
    }

    /// Most often that of a result which waits for a use. `bfloat` has a step of its own.
    pub fn float_format(&mut self) -> Float {
        let format = |b: &Self, value| match b.ty(value) {
            Type::Scalar(Scalar::Float(format)) if format != Float::BFloat => Some(format),
            _ => None,
        };
        let waiting = self.waiting(|b, value| format(b, value).is_some()).and_then(|value| format(self, value));
        let any = self.dice.weighted(&[(6, Float::Single), (2, Float::Half), (2, Float::Double)]);
        waiting.filter(|_| self.dice.percent(60)).unwrap_or(any)
    }

    /// `i32` or `i64`.
    pub fn word_type(&mut self) -> Type {
        if self.dice.percent(33) { Type::I64 } else { Type::I32 }
    }

    /// The newest fitting value that nothing has used yet.
    pub fn waiting(&self, fits: impl Fn(&Self, Value) -> bool) -> Option<Value> {
        self.pool.iter().copied().rfind(|&value| !self.is_used(value) && fits(self, value))
    }

    fn any_of(&mut self, fits: impl Fn(&Self, Value) -> bool) -> Option<Value> {
        let fitting: Vec<Value> = self.pool.iter().rev().copied().filter(|&value| fits(self, value)).take(16).collect();
        (!fitting.is_empty()).then(|| self.dice.pick(&fitting))
    }

    /// Makes a result available to later steps. Whatever they do not use is stored.
    pub fn offer(&mut self, value: Value) {
        self.pool.push(value);
        let waiting: Vec<Value> = self.pool.iter().copied().filter(|&value| !self.is_used(value)).collect();
        // In a branch or loop, an older result is left for the code that all lanes run.
        if waiting.len() > WAITING_RESULTS && self.regions.is_empty() {
            self.observe(waiting[0]);
        } else if self.dice.percent(6) {
            self.observe(value);
        }
    }

    /// Like `offer`, but most results are stored at once, before another step can hide an error in them.
    pub fn show(&mut self, value: Value) {
        if self.is_used(value) || self.dice.percent(60) {
            self.observe(value);
            self.pool.push(value);
        } else {
            self.offer(value);
        }
    }

    pub fn operand(&mut self, ty: &Type, uniform: bool) -> Value {
        if *ty != Type::I1 && self.dice.percent(25) { self.constant(ty) } else { self.variable(ty, uniform) }
    }

    /// Any operand but a constant. It differs from the last one, since `x - x` and its like are folded away.
    pub fn variable(&mut self, ty: &Type, uniform: bool) -> Value {
        let last = self.last_picked;
        let allowed = move |b: &Self, value: Value| Some(value) != last && (!uniform || b.is_uniform(value));
        let exact = |b: &Self, value: Value| allowed(b, value) && b.ty(value) == *ty;
        // A float's bits are open if it is a NaN, so floats never become integers.
        let is_int = |ty: Type| matches!(ty, Type::Scalar(Scalar::Int(2..)));
        let resizable = |b: &Self, value: Value| allowed(b, value) && is_int(ty.clone()) && is_int(b.ty(value));
        let scalar = ty.scalar().expect("operands are scalars or vectors");
        let enough_inputs = self.layout.stride(Arena::Input) >= INPUT_BYTES;

        let mut found = self.waiting(exact).filter(|_| self.dice.percent(85));
        found = found.or_else(|| self.waiting(resizable).filter(|_| self.dice.percent(35)));
        if found.is_none() && (enough_inputs || self.dice.percent(65)) {
            found = self.any_of(exact);
        }
        if found.is_none() && enough_inputs {
            found = self.any_of(resizable);
        }
        let value = found.unwrap_or_else(|| {
            let uniform = uniform || self.dice.percent(15);
            if *ty != Type::I1 {
                return self.new_input(ty, uniform);
            }
            let value = self.comparison(uniform);
            self.pool.push(value);
            value
        });
        self.consume(value);
        self.last_picked = Some(value);
        self.resize(value, scalar.bits())
    }

    /// A value that is sure to differ between lanes.
    pub fn divergent(&mut self, ty: &Type) -> Value {
        let last = self.last_picked;
        let fits = |b: &Self, value: Value| Some(value) != last && !b.is_uniform(value) && b.ty(value) == *ty;
        let found = self.waiting(fits).or_else(|| self.any_of(fits).filter(|_| self.dice.percent(75)));
        let value = found.unwrap_or_else(|| self.new_input(ty, false));
        self.consume(value);
        self.last_picked = Some(value);
        value
    }

    /// Mostly an input, old or new, since those hit exact values. An old one is none of those `taken`.
    pub fn fresh(&mut self, ty: &Type, uniform: bool, taken: &[Value]) -> Value {
        let fits = |b: &Self, value: Value| {
            b.is_uniform(value) == uniform && b.ty(value) == *ty && b.inputs.contains(&value) && !taken.contains(&value)
        };
        if *ty == Type::I1 || self.dice.percent(15) {
            return self.variable(ty, uniform);
        }
        let enough_inputs = self.layout.stride(Arena::Input) >= 2 * INPUT_BYTES;
        let old = if enough_inputs || self.dice.percent(80) { self.any_of(fits) } else { None };
        let value = old.unwrap_or_else(|| self.new_input(ty, uniform));
        self.consume(value);
        self.last_picked = Some(value);
        value
    }

    /// Truncates an integer, or extends it either way.
    pub fn resize(&mut self, value: Value, bits: u32) -> Value {
        let op = match self.scalar(value).bits().cmp(&bits) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => CastOp::Trunc,
            std::cmp::Ordering::Less => self.dice.pick(&[CastOp::ZExt, CastOp::SExt]),
        };
        self.cast(op, value, self.ty(value).with_scalar(Scalar::Int(bits)))
    }

    /// A width below `bits`, which is at least 2.
    pub fn narrower_width(&mut self, bits: u32) -> u32 {
        self.dice.pick(&NARROWED_WIDTHS[..NARROWED_WIDTHS.partition_point(|&width| width < bits)])
    }

    /// An operand that visibly fits `width` bits, fewer than the type has. So it is never the least signed number.
    pub fn narrowed(&mut self, ty: &Type, width: u32, signed: bool, uniform: bool) -> Value {
        let extension = if signed { CastOp::SExt } else { CastOp::ZExt };
        let taken = Vec::from_iter(self.last_picked);
        if matches!(width, 8 | 16 | 32) && self.dice.percent(30) {
            let narrow = self.fresh(&ty.with_scalar(Scalar::Int(width)), uniform, &taken);
            return self.cast(extension, narrow, ty.clone());
        }
        let value = self.fresh(ty, uniform, &taken);
        let spare = i64::from(self.scalar(value).bits() - width);
        match (self.dice.below(4), signed) {
            (0, _) => {
                let narrow = self.resize(value, width);
                self.cast(extension, narrow, ty.clone())
            }
            (1, false) => self.binary_with(BinaryOp::LShr, value, spare),
            (_, false) => self.binary_with(BinaryOp::And, value, mask(width) as i64),
            (1, true) => self.binary_with(BinaryOp::AShr, value, spare),
            (_, true) => {
                let high = self.binary_with(BinaryOp::Shl, value, spare);
                self.binary_with(BinaryOp::AShr, high, spare)
            }
        }
    }

    /// Two narrowed operands, which mostly agree in width and signedness.
    pub fn narrowed_pair(&mut self, ty: &Type, uniform: bool) -> [Value; 2] {
        let bits = ty.scalar().map_or(0, Scalar::bits);
        let (mut width, mut signed) = (self.narrower_width(bits), self.dice.percent(50));
        let left = self.narrowed(ty, width, signed, uniform);
        if self.dice.percent(30) {
            width = self.narrower_width(bits);
        }
        signed ^= self.dice.percent(15);
        [left, self.narrowed(ty, width, signed, uniform)]
    }

    /// Two operands, of which at most one is a constant, most often the second.
    pub fn pair(&mut self, ty: &Type, uniform: bool) -> [Value; 2] {
        let (first, second) = (self.variable(ty, uniform), self.operand(ty, uniform));
        if self.dice.percent(25) { [second, first] } else { [first, second] }
    }

    /// A shift amount that is less than the type's width, and no constant.
    pub fn variable_amount(&mut self, ty: &Type, uniform: bool) -> Value {
        match *ty {
            Type::Scalar(scalar @ Scalar::Int(bits @ 2..=64)) if self.dice.percent(45) => {
                self.input(scalar, Domain::Below(bits), uniform)
            }
            _ => {
                let amount = self.variable(ty, uniform);
                self.binary_with(BinaryOp::And, amount, (1 << self.scalar(amount).bits().ilog2()) - 1)
            }
        }
    }

    pub fn comparison(&mut self, uniform: bool) -> Value {
        let ty = self.int_type();
        let [left, right] = self.pair(&ty, uniform);
        let predicate = self.dice.pick(IntPredicate::ALL);
        self.compare(predicate, left, right)
    }

    /// A condition to branch on, which is uniform exactly if asked. Most are sure to go both ways.
    pub fn branch_condition(&mut self, uniform: bool) -> Value {
        let word = Scalar::Int(32);
        let waiting = self.waiting(|b, value| b.ty(value) == Type::I1 && b.is_uniform(value) == uniform);
        match (waiting, self.dice.below(8), uniform) {
            (Some(condition), ..6, _) => condition,
            (_, 0..=2, _) => {
                let ty = self.int_type();
                let left = if uniform { self.variable(&ty, true) } else { self.divergent(&ty) };
                let right = self.operand(&ty, uniform);
                let predicate = self.dice.pick(IntPredicate::ALL);
                self.compare(predicate, left, right)
            }
            (_, 3..=4, false) => {
                let (item, count) = (self.workitem(), self.argument(word, Domain::LaneCount));
                let predicate = self.dice.pick(&[IntPredicate::Ult, IntPredicate::Sge, IntPredicate::Ne]);
                self.compare(predicate, item, count)
            }
            _ => {
                let flag = self.input(word, if uniform { Domain::Below(2) } else { Domain::LaneFlag }, uniform);
                let predicate = self.dice.pick(&[IntPredicate::Eq, IntPredicate::Ne]);
                self.compare_with(predicate, flag, 0)
            }
        }
    }
}
