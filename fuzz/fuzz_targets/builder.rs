//! Any sequence of builder calls gives an error, or a function on which all engines agree.
#![no_main]

use segjit_generator::{Dice, Rig};

libfuzzer_sys::fuzz_target!(|tape: &[u8]| {
    Rig::default().check_builder_calls(Dice::new(0, tape)).unwrap();
});
