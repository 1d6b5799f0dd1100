//! What the IR means.
