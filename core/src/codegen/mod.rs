//! Instruction selection, register allocation, frames and block layout.
