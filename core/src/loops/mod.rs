//! Loops: analyse, plan, emit.
