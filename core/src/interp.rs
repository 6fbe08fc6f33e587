//! The reference meaning of the IR, and the engine where no code may be generated.
