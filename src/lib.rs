//! A small JIT that turns checked loops on memory segments into vector code.
