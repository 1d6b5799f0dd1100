//! Driving LLVM.
