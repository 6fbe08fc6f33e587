//! Breaks plans on purpose, to see the assertion predicates fire. The file tests cover plans that are whole.

use super::analysis::Purpose;
use super::{Plan, replace_loops};
use crate::arena::test_arenas;
use crate::costs::{Cost, Costs};
use crate::error::Status;
use crate::interp::testing::{Program, simplified};
use crate::ir::{Builder, Cfg, Function, Op, Type};
use crate::options::{Opt, Options, Verify};

struct Anything {
    has_masks: bool,
}

impl Costs for Anything {
    fn vector_bits(&self) -> u32 {
        256
    }

    fn cost(&self, _: Op, _: Type, _: Type) -> Option<Cost> {
        Some(1)
    }

    fn masked_cost(&self, _: Op, _: Type) -> Option<Cost> {
        self.has_masks.then_some(1)
    }

    fn has_address_mode(&self, _: Type, _: Option<u8>, _: i32) -> bool {
        true
    }
}

/// The source arrives unrolled, so its stride is not that of any one check.
const UNROLLED: &str = "fn f(first: i64, end: i64, limit: i64) -> i32 {
    let sum: i32 = 0;
    for i in first..end step 2 {
        let x = check_index(i, limit) as i32;
        sum += x * x ^ check_index(i + 1, limit) as i32 * 7 ^ x >> 3;
    }
    return sum;
}";

/// Runs `UNROLLED` under plans whose hoisted checks are `error` too low, for each kind of piece.
fn statuses(error: i64, args: [i64; 3]) -> [Status; 3] {
    [(Opt::Full, true), (Opt::Full, false), (Opt::Scalar, false)].map(|(opt, has_masks)| {
        let (arenas, options) = (test_arenas(), Options { opt, verify: Verify::On, ..Options::default() });
        let (lasting, scratch) = (arenas.lasting(), arenas.scratch());
        let (_, old) = simplified(UNROLLED, &arenas);
        let (cfg, mut b) =
            (Cfg::new(&old, scratch).unwrap(), Builder::new(Function::new(lasting, 0).unwrap(), lasting).unwrap());
        let planner: super::Planner = &|l, arena| {
            let mut plan = Plan::new(l, &Anything { has_masks }, &options, arena)?;
            assert_eq!(plan.versions[0].vector.is_ok(), opt == Opt::Full);
            let checks = plan.versions[0].analysis.bounds.iter_mut().filter(|bound| bound.purpose == Purpose::Check);
            checks.for_each(|bound| bound.offset -= error);
            Ok(plan)
        };
        replace_loops(&old, &cfg, &mut b, planner, &options, &mut lasting.vec(), scratch).unwrap();
        Program::new(&b.finish(scratch).unwrap()).run(&args).map_or_else(|trap| trap.status, |_| Status::Ok)
    })
}

#[test]
fn a_whole_plan_asserts_nothing_past_its_last_live_lane() {
    for end in [2, 20, 64, 128, 130, 1000] {
        assert_eq!(statuses(0, [0, end, end]), [Status::Ok; 3]);
        assert_eq!(statuses(0, [0, end, end - 1]), [Status::OutOfBounds; 3]);
    }
}

#[test]
fn the_last_lane_fires_when_a_bound_is_one_too_low() {
    for end in [40, 128, 1000] {
        assert_eq!(statuses(1, [2, end, end - 1]), [Status::InternalError; 3]);
    }
}

#[test]
fn the_first_lane_fires_when_a_bound_is_one_too_high() {
    for end in [41, 1001] {
        assert_eq!(statuses(-1, [-1, end, 2000]), [Status::InternalError; 3]);
    }
}
