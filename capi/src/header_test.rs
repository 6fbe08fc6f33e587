//! Holds the header to the Rust side.
