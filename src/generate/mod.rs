//! Kernels and inputs to test with.
