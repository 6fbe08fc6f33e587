//! Segments, contexts, exits and the code heap.
