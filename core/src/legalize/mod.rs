//! Splits vectors into registers, and expands what the target refuses.
