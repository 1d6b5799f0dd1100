//! The shape of a function's control flow.
