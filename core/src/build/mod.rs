//! The builder that hosts use: typed values, variables, blocks and inlined calls.
