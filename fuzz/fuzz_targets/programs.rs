//! All engines agree on the program, the inputs and the options that a tape of choices stands for.
#![no_main]

use std::cell::RefCell;

use segjit_generator::{Dice, Rig, Scale, Trial};

thread_local! {
    static RIG: RefCell<Rig> = RefCell::default();
}

libfuzzer_sys::fuzz_target!(|tape: &[u8]| {
    RIG.with_borrow_mut(|rig| {
        let trial = Trial::new(&mut Dice::new(0, tape), None, Scale::Usual, &rig.isas);
        if let Err(message) = rig.check(&trial) {
            let case = trial.cases().find(|case| rig.check(&case.clone().into()).is_err());
            panic!("{message}\n{}", case.map(|case| case.to_string()).unwrap_or_default());
        }
    })
});
