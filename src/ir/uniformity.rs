//! Which values and blocks are the same for all lanes of a wave.
