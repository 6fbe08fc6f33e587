use std::string::ToString;
use std::vec::Vec;

use super::verify::verify;
use super::{Block, Builder, Cfg, Function, Lane, Op, Rewriter, Type, Value};
use crate::arena::{Arena, Arenas, test_arenas};
use crate::error::Status;
use crate::stop::Result;

const WORD: Type = Type::I64;

fn finished<'a>(arenas: &'a Arenas, write: impl FnOnce(&mut Builder<'a>) -> Result) -> Function<'a> {
    let mut b = Builder::new(Function::new(arenas.lasting(), 8).unwrap(), arenas.lasting()).unwrap();
    write(&mut b).unwrap();
    b.finish(arenas.scratch()).unwrap()
}

/// A loop with an invariant product, a dead parameter, and a load that is made before it and again in it.
fn sample(b: &mut Builder) -> Result {
    let [base, n] = [0, 1].map(|position| b.emit(Op::Argument, WORD, &[], position).unwrap());
    let (header, exit) = (b.new_header_in(Block::NONE, [WORD, WORD])?, b.new_cold_block(&[])?);
    let first = b.load(WORD, base, 0)?;
    b.jump(header, &[n, first])?;
    b.start(header);
    let [dead, i] = b.params(header).try_into().unwrap();
    let (square, step) = (b.binary(Op::Mul, n, n)?, b.load(WORD, base, 0)?);
    let goes_on = b.binary(Op::LtS, i, square)?;
    b.require(goes_on, exit, &[])?;
    let lanes = b.lanes(Type::new(Lane::I16, 4), &|k| i64::from(k) - 1)?;
    b.store(base, 8, lanes)?;
    let (next, still_dead) = (b.binary(Op::Add, i, step)?, b.binary(Op::Xor, dead, i)?);
    b.jump(header, &[still_dead, next])?;
    b.start(exit);
    b.typed(Op::Return, Type::VOID, i).map(drop)
}

const SAMPLE: &str = "\
b0:
    v0: i64 = Argument #0
    v1: i64 = Argument #1
    v5: i64 = Load v0, 0 [<<0 +0]
    v7: i64 = Mul v1, v1
    v12: i16x4 = Lanes [-1, 0, 1, 2]
    Jump b1(v5)
b1(v3: i64):
    v8: i64 = Load v0, 0 [<<0 +0]
    v9: bool = LtS v3, v7
    Branch v9 ? b3 : b4
b2: cold
    Return v3
b3:
    Store v0, 0, v12 [<<0 +8]
    v14: i64 = Add v3, v8
    Jump b1(v14)
b4: cold
    Jump b2
";

#[test]
fn the_builder_hoists_what_is_pure_and_finishing_drops_what_is_dead() {
    let arenas = test_arenas();
    let f = finished(&arenas, sample);
    assert_eq!((f.to_string().as_str(), verify(&f, arenas.scratch())), (SAMPLE, Ok(())));
}

#[test]
fn saving_and_rewriting_change_only_numbers() -> Result {
    let arenas = test_arenas();
    let f = finished(&arenas, sample);
    let restored = Function::restore(f.save(arenas.scratch())?, arenas.lasting(), arenas.scratch())?;
    let unnumbered = |f: &Function| f.to_string().replace(|c: char| c.is_ascii_digit(), "");
    assert_eq!((unnumbered(&restored), verify(&restored, arenas.scratch())), (unnumbered(&f), Ok(())));

    let cfg = Cfg::new(&restored, arenas.scratch()).unwrap();
    let copy = finished(&arenas, |b| {
        let mut rewriter = Rewriter::new(&restored, &cfg, arenas.scratch())?;
        for &block in cfg.order() {
            assert!(rewriter.enter(b, block));
            restored.body(block).iter().try_for_each(|&value| rewriter.copy(b, value).map(drop))?;
            rewriter.copy_terminator(b, block)?;
        }
        Ok(())
    });
    assert_eq!((copy.values().count(), verify(&copy, arenas.scratch())), (f.values().count(), Ok(())));
    Ok(())
}

#[test]
fn long_operand_lists_are_mapped_inside_a_nested_scope() -> Result {
    let arenas = test_arenas();
    let f = finished(&arenas, |b| {
        let x = b.emit(Op::Argument, Type::I8, &[], 0)?;
        b.append(Op::Build, Type::new(Lane::I8, 64), &[x; 64], 0)?;
        b.emit(Op::Return, Type::VOID, &[], 0).map(drop)
    });
    let cfg = Cfg::new(&f, arenas.scratch()).unwrap();
    let mut rewriter = Rewriter::new(&f, &cfg, arenas.scratch())?;
    assert_eq!(arenas.scratch().scoped(|_| rewriter.map(f.args(Value(1))).map(<[Value]>::len)), Ok(64));
    Ok(())
}

#[test]
fn the_verifier_names_each_kind_of_fault() {
    type Breakage = fn(&mut Builder, Value, [Block; 2]) -> Result<Value>;
    let cases: [(&str, Breakage); 5] = [
        ("do not fit its operation", |b, x, _| b.append(Op::Add, Type::I32, &[x, x], 0)),
        ("do not fit its operation", |b, x, _| b.append(Op::Load, WORD, &[x], 0)),
        ("does not dominate", |b, x, _| b.append(Op::Add, WORD, &[x, Value(b.value_count() as u32)], 0)),
        ("outside the entry", |b, _, _| b.append(Op::Argument, WORD, &[], 1)),
        ("critical", |b, x, [_, other]| {
            let test = b.binary_const(Op::Eq, x, 9)?;
            b.append(Op::Branch, Type::VOID, &[test], Function::branch_imm(other, other))
        }),
    ];
    for (message, breakage) in cases {
        let arenas = test_arenas();
        let f = finished(&arenas, |b| {
            let (x, blocks) = (b.emit(Op::Argument, WORD, &[], 0)?, [b.new_block(&[])?, b.new_block(&[])?]);
            let test = b.binary_const(Op::LtS, x, 20)?;
            b.branch(test, blocks[0], blocks[1])?;
            b.start(blocks[1]);
            b.typed(Op::Return, Type::VOID, x)?;
            b.start(blocks[0]);
            let broken = breakage(b, x, blocks)?;
            if b.ty(broken) != Type::VOID {
                b.typed(Op::Return, Type::VOID, broken)?;
            }
            Ok(())
        });
        let fault = verify(&f, arenas.scratch()).unwrap_err();
        assert!(fault.to_string().contains(message), "{fault}\n{f}");
    }
}

const BLOCKS: usize = 7;

/// The blocks that can be reached from `from` in at least one step, never entering `avoided`.
fn reach(edges: &[Vec<usize>], from: usize, avoided: usize) -> [bool; BLOCKS] {
    let (mut seen, mut pending) = ([false; BLOCKS], edges[from].clone());
    while let Some(block) = pending.pop() {
        if block != avoided && !core::mem::replace(&mut seen[block], true) {
            pending.extend(&edges[block]);
        }
    }
    seen
}

fn graph<'a>(edges: &[Vec<usize>], arena: Arena<'a>) -> Result<Function<'a>> {
    let mut f = Function::new(arena, 8)?;
    (1..BLOCKS).try_for_each(|_| f.new_block().map(drop))?;
    for (block, targets) in (0..).map(Block).zip(edges) {
        let op = [Op::Return, Op::Jump, Op::Branch][targets.len()];
        f.append(block, op, Type::VOID, &[], targets.iter().rfold(0, |imm, &to| imm << 32 | to as i64)).unwrap();
    }
    Ok(f)
}

#[test]
fn dominators_and_loops_agree_with_their_definitions() -> Result {
    let (mut state, mut irreducible) = (1u64, 0);
    let mut roll = |sides: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % sides
    };
    for _ in 0..1000 {
        let edges: Vec<Vec<usize>> =
            (0..BLOCKS).map(|_| (0..roll(6).min(2)).map(|_| 1 + roll(BLOCKS - 1)).collect()).collect();
        let live: Vec<usize> = (0..BLOCKS).filter(|&block| block == 0 || reach(&edges, 0, BLOCKS)[block]).collect();
        let dominates =
            |above: usize, below: usize| above == 0 || above == below || below != 0 && !reach(&edges, 0, above)[below];
        let forward: Vec<Vec<usize>> =
            (0..BLOCKS).map(|from| edges[from].iter().copied().filter(|&to| !dominates(to, from)).collect()).collect();
        let is_reducible = live.iter().all(|&block| !reach(&forward, block, BLOCKS)[block]);
        let arenas = test_arenas();
        let cfg = Cfg::new(&graph(&edges, arenas.lasting())?, arenas.scratch());
        let refusal = cfg.as_ref().err().map(|&stopped| arenas.scratch().cause(stopped).status());
        assert_eq!(refusal, (!is_reducible).then_some(Status::Unsupported));
        let Ok(cfg) = cfg else {
            irreducible += 1;
            continue;
        };
        for (&a, &b) in live.iter().flat_map(|a| live.iter().map(move |b| (a, b))) {
            let (header, block) = (Block(a as u32), Block(b as u32));
            let leads_back = |&latch: &usize| a == b || latch == b || reach(&edges, b, a)[latch];
            let mut latches = live.iter().copied().filter(|&from| edges[from].contains(&a) && dominates(a, from));
            assert_eq!(cfg.dominates(header, block), dominates(a, b), "{edges:?}");
            assert_eq!(
                cfg.is_header(header) && cfg.is_in_loop(block, header),
                latches.any(|l| leads_back(&l)),
                "{edges:?}"
            );
            assert!(!forward[a].contains(&b) || cfg.position(header) < cfg.position(block), "{edges:?}");
        }
    }
    assert!((20..900).contains(&irreducible));
    Ok(())
}
