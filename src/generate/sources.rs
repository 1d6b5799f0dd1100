//! The values that come from no computation: constants and inputs, of any scalar or vector type.

use super::builder::{Builder, Value};
use super::layout::{Arena, Domain, Sharing};
use super::values::{Sampler, float_bits, mask};
use crate::ir::{Access, CastOp, Constant, Float, Literal, Op, Operand, Scalar, Type, low_mask};

/// Both sides of the limits on inline constants and 16-bit immediates, and small factors.
const IMMEDIATES: &[i64] = &[-32769, -32768, -17, -16, 3, 5, 7, 10, 64, 65, 255, 32767, 32768, 65535, 65536];

/// Integers with the bits of an inline float, or that are an inline constant reversed or inverted.
const DISGUISED: &[u64] = &[
    0x3c00,
    0xc400,
    0x3118,
    0x3f80,
    0x3c00_3c00,
    0x3f80_0000,
    0xc080_0000,
    0x3e22_f983,
    0xf800_0000,
    0xffff_ffbf,
    0x3ff0_0000_0000_0000,
    0x3fc4_5f30_6dc9_c882,
];

/// The inline constants, and their neighbours that are not.
const INLINE_FLOATS: &[f64] =
    &[0.0, 0.25, 0.5, 0.5, 1.0, 1.0, 2.0, 2.0, 4.0, 8.0, 0.5 * std::f64::consts::FRAC_1_PI, 3.0];

impl Builder<'_> {
    /// A constant that does not make an integer operation trivial, at least in some element.
    pub fn constant(&mut self, ty: &Type) -> Value {
        let &Type::Vector(scalar, length) = ty else {
            let bits = self.constant_element(ty);
            return self.value(Operand::bits(ty.clone(), bits));
        };
        let (first, pattern, chosen) = (self.constant_element(ty), self.dice.below(5), self.dice.below(length));
        let element = |index| {
            let bits = match pattern {
                0 | 1 => first,
                2 | 3 if index == chosen => first,
                2 | 3 => 0,
                _ => self.constant_element(ty),
            };
            Constant::splat(Type::Scalar(scalar), bits)
        };
        let value = Literal::Members((0..length).map(element).collect());
        self.value(Operand::Constant(Constant { ty: ty.clone(), value }))
    }

    /// The bits of a constant scalar, or of one element of a vector.
    pub fn constant_element(&mut self, ty: &Type) -> u128 {
        let scalar = ty.scalar().expect("constants are scalars or vectors");
        let mut sampler = Sampler::new(self.dice.generator(), &self.constants);
        let (kind, pick) = (sampler.rng.u8(..16), sampler.rng.u8(..) as usize);
        let bits = match scalar {
            Scalar::Int(width @ 65..) => {
                let [high, low] = [sampler.integer(width - 64), sampler.integer(64)].map(u128::from);
                return high << 64 | low;
            }
            Scalar::Int(width @ 2..) => {
                let bits = match kind {
                    0..=3 => (pick as u64 % 40).wrapping_sub(16),
                    4 => DISGUISED[pick % DISGUISED.len()],
                    5 | 6 => 0,
                    _ => sampler.integer(width),
                } & mask(width);
                let is_trivial = bits <= 1 || bits == mask(width);
                if is_trivial { (IMMEDIATES[pick % IMMEDIATES.len()] as u64 & mask(width)).max(1) } else { bits }
            }
            Scalar::Float(format) if kind < 8 => {
                let number = INLINE_FLOATS[pick % INLINE_FLOATS.len()];
                float_bits(format, if kind < 3 { -number } else { number })
            }
            // Old targets hold a half as a float, and so would fail on every signalling NaN.
            Scalar::Float(Float::Half) => match sampler.scalar(scalar) {
                nan if nan & 0x7fff > 0x7c00 => nan | 0x200,
                number => number,
            },
            _ => sampler.scalar(scalar),
        };
        self.constants.push(bits);
        u128::from(bits) & low_mask(scalar.bits())
    }

    /// A new argument or load of any type, which joins the pool.
    pub fn new_input(&mut self, ty: &Type, uniform: bool) -> Value {
        let value = match *ty {
            Type::Scalar(scalar) if matches!(scalar.bits(), 8 | 16) && self.dice.percent(40) => {
                self.part_of_word(scalar, uniform)
            }
            Type::Scalar(scalar) if scalar.bits() <= 64 => self.input(scalar, Domain::Any, uniform),
            _ => self.wide_input(ty, uniform),
        };
        self.pool.push(value);
        self.inputs.push(value);
        value
    }

    /// Unlike a narrow load, this leaves other bits beside it in its register.
    fn part_of_word(&mut self, scalar: Scalar, uniform: bool) -> Value {
        if matches!(scalar, Scalar::Int(_)) && self.dice.percent(50) {
            let word = self.input(Scalar::Int(32), Domain::Packed(scalar), uniform);
            return self.resize(word, scalar.bits());
        }
        let length = 32 / scalar.bits();
        let (vector, index) = (self.wide_input(&Type::Vector(scalar, length), uniform), self.dice.below(length));
        let index = self.literal(Type::I32, index.into());
        self.emit(Op::ExtractElement, &[vector, index], Type::Scalar(scalar))
    }

    /// A vector, or an integer of more than 64 bits.
    fn wide_input(&mut self, ty: &Type, uniform: bool) -> Value {
        let scalar = ty.scalar().expect("inputs are scalars or vectors");
        let (bits, bytes) = (scalar.bits(), ty.store_size() as u32);
        if bits % 8 != 0 {
            let whole = self.wide_input(&ty.with_scalar(Scalar::Int(bits.next_power_of_two().max(8))), uniform);
            return self.resize(whole, bits);
        }
        let domain = Domain::Packed(if bits > 64 { Scalar::Int(64) } else { scalar });
        if matches!(bytes, 2 | 4 | 8) && self.dice.percent(if uniform { 60 } else { 25 }) {
            let word = self.input(Scalar::Int(bytes * 8), domain, uniform);
            return self.cast(CastOp::Bitcast, word, ty.clone());
        }
        let word = if bits > 32 { 8 } else { 4 };
        let align = self.dice.pick(&[4, (ty.alignment() as u32).min(16)]);
        let offset = self.layout.reserve(Arena::Input, 0, align.max(word));
        for _ in 0..bytes.div_ceil(word) {
            self.layout.slot(Arena::Input, Scalar::Int(word * 8), domain, 0);
        }
        let address = self.field(Arena::Input, if uniform { Sharing::Group } else { Sharing::Owned }, offset);
        self.emit(Op::Load(Access::plain(align)), &[address], ty.clone())
    }

    /// A new argument or load of up to 64 bits, which is divergent unless `uniform`.
    pub fn input(&mut self, scalar: Scalar, domain: Domain, uniform: bool) -> Value {
        let bits = scalar.bits();
        let is_argument = uniform && self.dice.percent(65);
        let whole = match scalar {
            Scalar::Int(_) if is_argument || !bits.is_multiple_of(8) => Scalar::Int(bits.next_power_of_two().max(8)),
            _ => scalar,
        };
        let value = match (is_argument, uniform) {
            (true, _) => self.argument(whole, domain),
            (_, true) => self.load_input(whole, domain, Sharing::Group),
            _ => self.load_input(whole, domain, Sharing::Owned),
        };
        self.resize(value, bits)
    }
}
