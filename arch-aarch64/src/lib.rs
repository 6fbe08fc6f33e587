//! The AArch64 target: what each operation costs, which instruction does it, and its bytes.
#![no_std]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
