//! What legal code looks like, where its speed depends on that.

use segjit_core::costs::Costs;
use segjit_core::ir::{Address, Lane, Op, Type, Value};
use segjit_core::legalize::estimate;
use segjit_core::options::VectorBits;
use segjit_x86_64::{Cpu, Level, Vendor};

use crate::engines::legal_operations;
use crate::program::Domain::Any;
use crate::program::{Case, Writer};

fn x86(level: Level) -> &'static dyn Costs {
    segjit_x86_64::backend(Cpu { level, vendor: Vendor::Amd }, VectorBits::Max)
}

/// The operations on vectors that the program becomes, in order, less those that cost nothing.
fn shape(costs: &dyn Costs, write: impl Fn(&mut Writer) + Send + Sync + 'static) -> Vec<Op> {
    let mut ops = legal_operations(costs, &Case { name: String::new(), lanes: 256, write: Box::new(write) });
    ops.retain(|op| {
        !matches!(op, Op::Const | Op::Lanes | Op::Bitcast | Op::MaskToLanes | Op::LanesToMask | Op::ResizeMask)
    });
    ops
}

fn count(ops: &[Op], op: Op) -> usize {
    ops.iter().filter(|&&other| other == op).count()
}

fn convert(w: &mut Writer, op: Op, value: Value, lane: Lane) -> Value {
    w.emit(op, w.b.ty(value).with_lane(lane), &[value], 0)
}

#[test]
fn a_load_is_cut_to_suit_its_extensions_and_each_part_is_finished_before_the_next() {
    let ops = shape(x86(Level::Avx2), |w| {
        let bytes = w.loaded(Type::new(Lane::I8, 32), Any);
        let words = convert(w, Op::ExtendU, bytes, Lane::I32);
        let squares = w.binary(Op::Mul, words, words);
        w.output(squares);
    });
    assert_eq!(ops, [[Op::Load, Op::ExtendU, Op::Mul].repeat(4), vec![Op::Store; 4]].concat());
}

#[test]
fn a_load_that_is_also_used_whole_is_made_once() {
    let ops = shape(x86(Level::Avx2), |w| {
        let bytes = w.loaded(Type::new(Lane::I8, 32), Any);
        let words = convert(w, Op::ExtendU, bytes, Lane::I32);
        w.output(words);
        w.output_at(128, bytes);
    });
    assert_eq!(count(&ops, Op::Load), 1);
}

#[test]
fn narrowing_packs_and_then_shuffles_once() {
    let ops = shape(x86(Level::Avx2), |w| {
        let words = w.loaded(Type::new(Lane::I32, 32), Any);
        let bytes = convert(w, Op::NarrowSatU, words, Lane::I8);
        w.output(bytes);
    });
    assert_eq!((count(&ops, Op::Pack), count(&ops, Op::Shuffle), ops.len()), (3, 1, 9));
}

#[test]
fn a_prefix_is_made_once_for_all_widths() {
    let ops = shape(x86(Level::Avx512), |w| {
        let (count, no_index) = (w.loaded(Type::I64, Any), w.constant(Type::I64, 0));
        let prefix = w.emit(Op::Prefix, Type::new(Lane::M32, 64), &[count], 0);
        let narrow = convert(w, Op::ResizeMask, prefix, Lane::M16);
        let loaded = w.emit(Op::Load, Type::new(Lane::I32, 64), &[w.buffer, no_index, prefix], Address::at(0).pack());
        let halves = convert(w, Op::Narrow, loaded, Lane::I16);
        w.emit(Op::Store, Type::VOID, &[w.buffer, no_index, halves, narrow], Address::at(0).pack());
    });
    assert_eq!((count(&ops, Op::Prefix), count(&ops, Op::Concat)), (1, 0));
}

#[test]
fn the_fields_of_records_share_their_shuffles() {
    for (level, fields, expected) in [(Level::Avx512, 4, 8), (Level::Avx2, 4, 12), (Level::Avx2, 3, 9)] {
        let lanes = x86(level).vector_bits() / 32;
        let ops = shape(x86(level), move |w| {
            let [a, b] = [(); 2].map(|()| w.loaded(Type::new(Lane::F32, 2 * lanes), Any));
            for field in 0..fields {
                let table = w.table(2, (0..lanes).map(|k| i64::from(k * fields + field)));
                let column = w.emit(Op::Shuffle, Type::new(Lane::F32, lanes), &[a, b], table);
                w.output_at(field * lanes * 4, column);
            }
        });
        assert_eq!(count(&ops, Op::Shuffle), expected, "{fields} fields on {level:?}");
    }
}

#[test]
fn fields_that_are_only_moved_are_never_taken_apart() {
    let ops = shape(x86(Level::Avx2), |w| {
        let (pixels, plane) = (w.loaded(Type::new(Lane::I8, 128), Any), Type::new(Lane::I8, 32));
        let planes = [2, 1, 0, 3].map(|field| {
            let table = w.table(2, (0..32).map(|k| 4 * k + field));
            w.emit(Op::Shuffle, plane, &[pixels, pixels], table)
        });
        let joined = w.emit(Op::Concat, w.b.ty(pixels), &planes, 0);
        let table = w.table(2, (0..128).map(|k| k % 4 * 32 + k / 4));
        let swapped = w.emit(Op::Shuffle, w.b.ty(pixels), &[joined, joined], table);
        w.output(swapped);
    });
    assert_eq!(count(&ops, Op::Shuffle), 4);
}

#[test]
fn estimates_follow_splitting_and_expansion() {
    let (avx2, words, longs) = (x86(Level::Avx2), Type::new(Lane::I32, 32), Type::new(Lane::I64, 4));
    assert_eq!(estimate(avx2, Op::Add, words, words), 4);
    assert_eq!(estimate(avx2, Op::Mul, longs, longs), 8);
    assert_eq!(estimate(avx2, Op::NarrowSatU, words.with_lane(Lane::I8), words), 5);
    assert!(estimate(avx2, Op::ShrU, words.with_lane(Lane::I8), Type::I8) <= 2);
    assert!(estimate(avx2, Op::DivU, longs, longs) > 4 * estimate(avx2, Op::DivU, Type::I64, Type::I64));
}
