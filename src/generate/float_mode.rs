//! The freedom that a kernel gives the compiler with floats.

use super::choices::Choices;
use crate::ir::{Flags, Function};

type Attribute = (&'static str, &'static str);

const FLUSH_SINGLE: Attribute = ("denormal-fp-math-f32", "preserve-sign,preserve-sign");
const KEEP_SINGLE: Attribute = ("denormal-fp-math-f32", "ieee,ieee");
const FLUSH_ALL: Attribute = ("denormal-fp-math", "preserve-sign,preserve-sign");
const NO_IEEE: Attribute = ("amdgpu-ieee", "false");
const NO_CLAMP: Attribute = ("amdgpu-dx10-clamp", "false");

const ASSUMING: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ);
const REWRITING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

#[derive(Clone, Copy)]
pub struct FloatMode {
    attributes: &'static [Attribute],
    /// The fast-math flags that instructions may have.
    pub flags: Flags,
}

const fn mode(attributes: &'static [Attribute], flags: Flags) -> FloatMode {
    FloatMode { attributes, flags }
}

const MODES: &[(u32, FloatMode)] = &[
    (54, mode(&[], Flags::empty())),
    // `v_mad_f32` and `v_mad_mix` flush, so they are only selected in these two.
    (8, mode(&[FLUSH_SINGLE], Flags::empty())),
    (6, mode(&[FLUSH_ALL], Flags::empty())),
    (1, mode(&[FLUSH_ALL, KEEP_SINGLE], Flags::empty())),
    (5, mode(&[], Flags::CONTRACT)),
    (3, mode(&[FLUSH_SINGLE], Flags::CONTRACT.union(Flags::ARCP))),
    (7, mode(&[], ASSUMING)),
    (4, mode(&[], ASSUMING.union(REWRITING))),
    (2, mode(&[FLUSH_ALL], ASSUMING.union(REWRITING))),
    // What an output modifier needs.
    (5, mode(&[FLUSH_ALL, NO_IEEE], Flags::NSZ)),
    (2, mode(&[NO_IEEE], Flags::empty())),
    (2, mode(&[NO_CLAMP], Flags::empty())),
    (1, mode(&[NO_IEEE, NO_CLAMP], Flags::NNAN)),
];

impl FloatMode {
    pub fn choose(dice: &mut Choices) -> FloatMode {
        dice.weighted(MODES)
    }

    /// Whether a correctly rounded operation has one right result, apart from the bits of a NaN.
    pub fn is_strict(self) -> bool {
        self.flags.is_empty() && !self.attributes.iter().any(|&it| it == FLUSH_SINGLE || it == FLUSH_ALL)
    }

    /// Whether an instruction can double or halve its own result.
    pub fn has_output_modifiers(self) -> bool {
        self.attributes.contains(&NO_IEEE) && self.attributes.contains(&FLUSH_ALL)
    }

    /// All functions of a kernel must state the same mode, since a call does not switch it.
    pub fn state(self, function: &mut Function) {
        function.attributes.extend(self.attributes.iter().map(|&(key, value)| (key.into(), Some(value.into()))));
    }
}
