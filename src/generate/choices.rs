//! The decisions of one step, read from its bytes.

use arbitrary::Arbitrary;
use fastrand::Rng;
use std::hash::Hasher;

pub const CHOICE_BYTES: usize = 30;

pub type ChoiceBytes = [u8; CHOICE_BYTES];

/// Each decision takes the next byte, so that a mutation of one byte changes one decision. When they run out, a
/// generator seeded by the same bytes goes on: a step never reads another's.
pub struct Choices {
    bytes: ChoiceBytes,
    next: usize,
    overflow: Rng,
}

impl Choices {
    pub fn new(bytes: ChoiceBytes) -> Choices {
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write(&bytes);
        Choices { bytes, next: 0, overflow: Rng::with_seed(hasher.finish()) }
    }

    fn byte(&mut self) -> u8 {
        self.next += 1;
        self.bytes.get(self.next - 1).copied().unwrap_or_else(|| self.overflow.u8(..))
    }

    /// `limit` is 1 to 256.
    pub fn below(&mut self, limit: u32) -> u32 {
        u32::from(self.byte()) * limit / 256
    }

    pub fn between(&mut self, least: u32, most: u32) -> u32 {
        least + self.below(most - least + 1)
    }

    /// A zero byte says no.
    pub fn percent(&mut self, chance: u32) -> bool {
        99 - self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize].clone()
    }

    /// The weights add up to 256 or less.
    pub fn weighted<T: Clone>(&mut self, options: &[(u32, T)]) -> T {
        let ticket = self.below(options.iter().map(|option| option.0).sum());
        options[holder_of(ticket, options.iter().map(|option| option.0))].1.clone()
    }

    /// For a decision that takes many bits, such as a constant.
    pub fn generator(&mut self) -> Rng {
        Rng::with_seed(u32::from_le_bytes(std::array::from_fn(|_| self.byte())).into())
    }
}

/// The index of the weight that covers `ticket`, which is less than their sum.
pub fn holder_of(ticket: u32, weights: impl Iterator<Item = u32>) -> usize {
    let mut end = 0;
    weights
        .take_while(|weight| {
            end += weight;
            end <= ticket
        })
        .count()
}

/// One step of a recipe.
#[derive(Clone, Copy, PartialEq, Eq, Arbitrary)]
pub struct Step {
    /// Selects a row of the table, by weight.
    pub kind: u16,
    pub choices: ChoiceBytes,
}

impl Step {
    pub const BYTES: usize = size_of::<u16>() + CHOICE_BYTES;
}
