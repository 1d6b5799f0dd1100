//! What registers and memory hold before anything sets them.

use std::sync::LazyLock;

/// Bytes are copied from a pool, which is far cheaper than drawing them. It is small enough to stay in the cache.
const POOL_BYTES: usize = 32 << 10;

static POOL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut pool = vec![0; POOL_BYTES];
    fastrand::Rng::with_seed(0x6761_7262_6167_6521).fill(&mut pool);
    pool
});

pub struct Garbage {
    rng: fastrand::Rng,
    pool: &'static [u8],
}

impl Garbage {
    pub fn new(seed: u64) -> Garbage {
        Garbage { rng: fastrand::Rng::with_seed(seed), pool: &POOL }
    }

    pub fn word(&mut self) -> u32 {
        self.rng.u32(..)
    }

    /// Lengthens `bytes` to `length`.
    pub fn extend(&mut self, bytes: &mut Vec<u8>, length: usize) {
        while bytes.len() < length {
            bytes.extend_from_slice(self.take((length - bytes.len()).min(POOL_BYTES / 2)));
        }
    }

    /// Takes at most a few thousand words.
    pub fn fill(&mut self, words: &mut [u32]) {
        let (source, _) = self.take(words.len() * 4).as_chunks();
        for (word, bytes) in words.iter_mut().zip(source) {
            *word = u32::from_le_bytes(*bytes);
        }
    }

    pub fn take(&mut self, length: usize) -> &'static [u8] {
        &self.pool[self.rng.usize(..POOL_BYTES - length)..][..length]
    }
}
