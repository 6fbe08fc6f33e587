//! Turns variables into SSA values.
