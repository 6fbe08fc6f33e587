//! The `.sj` language: text to builder calls.
