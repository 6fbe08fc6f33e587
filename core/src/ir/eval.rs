//! What each pure operation computes. The interpreter and the constant folder share it.
