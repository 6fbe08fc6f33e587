use super::frame_size;
use super::testing::{PlainHost, Program};
use crate::arena::test_arenas;
use crate::error::Status;
use crate::ir::{Block, Builder, Exit, Function, Lane, Op, Type, Value};

const WORD: Type = Type::I64;

fn add(f: &mut Function, block: Block, op: Op, ty: Type, args: &[Value], imm: i64) -> Value {
    f.append(block, op, ty, args, imm).unwrap()
}

/// The exit block comes first in the order, so `kept` has had its last mention before the body runs.
#[test]
fn a_value_outlives_a_loop_that_is_laid_out_after_its_last_use() {
    let arenas = test_arenas();
    let f = &mut Function::new(arenas.lasting(), 16).unwrap();
    let [header, exit, body] = [(); 3].map(|()| f.new_block().unwrap());
    let kept = add(f, Block::ENTRY, Op::Argument, WORD, &[], 0);
    add(f, Block::ENTRY, Op::Jump, Type::VOID, &[], header.0.into());
    let (counter, limit) = (add(f, header, Op::GetVar, WORD, &[], 0), add(f, header, Op::Const, WORD, &[], 3));
    let is_done = add(f, header, Op::LeS, Type::BOOL, &[limit, counter], 0);
    add(f, header, Op::Branch, Type::VOID, &[is_done], Function::branch_imm(exit, body));
    let sum = add(f, exit, Op::Add, WORD, &[kept, counter], 0);
    add(f, exit, Op::Return, Type::VOID, &[sum], 0);
    let ones = [(); 8].map(|()| add(f, body, Op::Const, WORD, &[], 1));
    let one = ones.into_iter().reduce(|a, b| add(f, body, Op::And, WORD, &[a, b], 0)).unwrap();
    let next = add(f, body, Op::Add, WORD, &[counter, one], 0);
    add(f, body, Op::SetVar, Type::VOID, &[next], 0);
    add(f, body, Op::Jump, Type::VOID, &[], header.0.into());
    assert_eq!(Program::new(f).run(&[100]), Ok(103));
}

#[test]
fn a_long_function_has_a_small_frame() {
    let arenas = test_arenas();
    let f = &mut Function::new(arenas.lasting(), 16).unwrap();
    let mut value = add(f, Block::ENTRY, Op::Argument, WORD, &[], 0);
    for variable in 0..10_000 {
        let one = add(f, Block::ENTRY, Op::Const, WORD, &[], 1);
        let next = add(f, Block::ENTRY, Op::Add, WORD, &[value, one], 0);
        add(f, Block::ENTRY, Op::SetVar, Type::VOID, &[next], variable);
        value = add(f, Block::ENTRY, Op::GetVar, WORD, &[], variable);
    }
    add(f, Block::ENTRY, Op::Return, Type::VOID, &[value], 0);
    let program = Program::new(f);
    assert_eq!((program.run(&[5]), frame_size(&program.0)), (Ok(10_005), 512));
}

#[test]
fn parameters_are_passed_all_at_once_and_a_poll_hands_over_the_state() -> crate::error::Result {
    let arenas = test_arenas();
    let mut b = Builder::new(Function::new(arenas.lasting(), 16)?, arenas.lasting())?;
    let [x, y, n] = [0, 1, 2].map(|position| b.emit(Op::Argument, WORD, &[], position).unwrap());
    let (header, exit) = (b.new_header_in(Block::NONE, [WORD; 3])?, b.new_block(&[])?);
    b.jump(header, &[x, y, n])?;
    b.start(header);
    let [x, y, n] = b.params(header).try_into().unwrap();
    let state = [b.make_const(Type::I32, 7)?, b.make_const(Type::I32, 1)?, y, x];
    b.emit(Op::Poll, Type::VOID, &state, Exit { status: Status::Interrupted, site: 9, number: 0, state_at: 0 }.pack())?;
    let (goes_on, fewer) = (b.binary_const(Op::Ne, n, 0)?, b.binary_const(Op::Sub, n, 1)?);
    b.require(goes_on, exit, &[])?;
    b.jump(header, &[y, x, fewer])?;
    b.start(exit);
    let difference = b.binary(Op::Sub, x, y)?;
    b.typed(Op::Return, Type::VOID, difference)?;
    let f = b.finish(arenas.scratch())?;

    let program = Program::new(&f);
    assert_eq!((program.run(&[10, 1, 2]), program.run(&[10, 1, 3])), (Ok(9), Ok(-9)));
    let mut host = PlainHost { args: std::vec![10, 1, 2], interrupted: true, ..PlainHost::default() };
    let trap = program.run_on(&mut host).unwrap_err();
    assert_eq!((trap.status, trap.site, trap.state_id, &host.state[..]), (Status::Interrupted, 9, 7, &[1][..]));
    Ok(())
}

#[test]
fn idle_lanes_touch_no_memory() -> crate::error::Result {
    let arenas = test_arenas();
    let mut b = Builder::new(Function::new(arenas.lasting(), 16)?, arenas.lasting())?;
    let ty = Type::new(Lane::I16, 4);
    let [base, count] = [0, 1].map(|position| b.emit(Op::Argument, WORD, &[], position).unwrap());
    let (mask, zero) = (b.typed(Op::Prefix, ty.condition(), count)?, b.i64(0)?);
    let loaded = b.emit(Op::Load, ty, &[base, zero, mask], 0)?;
    let reversed = b.shuffle(loaded, loaded, 4, &|lane| 3 - lane)?;
    b.emit(Op::Store, Type::VOID, &[base, zero, reversed, mask], 0)?;
    b.emit(Op::Return, Type::VOID, &[], 0)?;
    let mut memory: [i16; 4] = [1, -2, 3, 4];
    Program::new(&b).run(&[memory.as_mut_ptr().expose_provenance() as i64, 3]).unwrap();
    assert_eq!(memory, [0, 3, -2, 4]);
    Ok(())
}
