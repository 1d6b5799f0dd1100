//! Launches as comments in a kernel file.
