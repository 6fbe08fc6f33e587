//! The `segjit` command.

fn main() {}
