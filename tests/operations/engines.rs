//! Runs a case before and after compiling it, and compares.

use segjit::platform::SystemHeap;
use segjit_core::arena::Arenas;
use segjit_core::codegen::{Backend, Settings};
use segjit_core::costs::Costs;
use segjit_core::error::Status;
use segjit_core::interp::{self, Host, Segment, Trap};
use segjit_core::ir::{Address, Builder, Cfg, Function, Lane, Op, Rewriter, Type, Value, eval, verify};
use segjit_core::legalize::{Lowering, estimate, legalize};
use segjit_core::stop;

use crate::pages::Pages;
use crate::program::{Agreement, Case, Random, Writer};

pub enum Engine<'t> {
    /// The interpreter runs what is legal for these costs.
    Interpreted(&'t dyn Costs),
    /// This machine runs the code.
    Native(&'t dyn Backend),
    /// The code is generated, but the interpreter runs what it was generated from.
    Foreign(&'t dyn Backend),
}

/// Passes the buffer's address as the only argument. The programs use nothing else.
struct Buffer(u64);

impl Host for Buffer {
    fn argument(&self, _: usize) -> u64 {
        self.0
    }

    fn segment(&self, _: usize) -> Segment {
        unreachable!()
    }

    fn is_addressable(&mut self, _: u64, _: u64, _: bool) -> bool {
        unreachable!()
    }

    fn is_interrupted(&self) -> bool {
        false
    }

    fn poll(&mut self) -> bool {
        unreachable!()
    }

    fn call(&mut self, _: u16, _: &[u64]) -> Option<u64> {
        unreachable!()
    }

    fn allocate(&mut self, _: u16, _: usize) -> Option<u64> {
        unreachable!()
    }

    fn payload_offset(&self) -> u64 {
        0
    }

    fn state_buffer(&mut self, _: usize) -> &mut [u64] {
        &mut []
    }

    fn exit(&mut self, trap: Trap) -> Status {
        trap.status
    }
}

/// Reads the argument by this operation, and leaves `Return` as it is.
struct Entry(Op);

impl Lowering for Entry {
    fn prologue(&mut self, _: &mut Builder) -> stop::Result {
        Ok(())
    }

    fn lower(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], imm: i64) -> stop::Result<Value> {
        b.append(if op == Op::Argument { self.0 } else { op }, ty, args, imm)
    }
}

type Runner<'r> = Box<dyn Fn(&mut [u8]) + 'r>;

fn interpreter<'a, 'r>(f: &Function, b: &mut Builder<'a>, arenas: &'a Arenas) -> Runner<'r> {
    let program = interp::translate(&for_interpreter(f, b, arenas).unwrap(), arenas.scratch()).unwrap().to_vec();
    // SAFETY: programs keep their accesses in the buffer.
    Box::new(move |buffer| _ = unsafe { interp::run(&program, &mut Buffer(buffer.as_mut_ptr() as u64)) }.unwrap())
}

fn native<'r>(code: &[u8]) -> Runner<'r> {
    let code = Pages::of_code(code);
    Box::new(move |buffer| {
        // SAFETY: the code is a C function of the buffer's address, and keeps its accesses in the buffer.
        let status = unsafe { std::mem::transmute::<*const u8, extern "C" fn(*mut u8) -> i32>(code.as_ptr()) }(
            buffer.as_mut_ptr(),
        );
        assert_eq!(status, 0);
    })
}

/// Every lane is read, since the indices in these programs are all in range.
fn gather(b: &mut Builder, ty: Type, args: &[Value], address: i64) -> stop::Result<Value> {
    let indices = b.resize(args[2], Lane::I64, true)?;
    let lane = |k: u32| {
        let index = b.append(Op::Extract, Type::I64, &[indices], k.into())?;
        b.append(Op::Load, ty.element(), &[args[0], index], address)
    };
    let lanes = (0..ty.lanes()).map(lane).collect::<stop::Result<Vec<Value>>>()?;
    let (loaded, zero) = (b.append(Op::Build, ty, &lanes, 0)?, b.make_const(ty, 0)?);
    b.append(Op::Select, ty, &[args[1], loaded, zero], 0)
}

/// The interpreter has no `Gather`, and no frame, for which the buffer does as well.
fn for_interpreter<'a>(f: &Function, b: &mut Builder<'a>, arenas: &'a Arenas) -> stop::Result<Function<'a>> {
    let cfg = Cfg::new(f, arenas.scratch()).unwrap();
    let mut map = Rewriter::new(f, &cfg, arenas.scratch())?;
    for &block in cfg.order() {
        if !map.start(b, block) {
            continue;
        }
        map.map_params(b, block);
        for &value in f.body(block) {
            let (op, imm) = match f[value].op {
                Op::StackArea | Op::NativeParam => (Op::Argument, 0),
                op if op.has_data() => (op, b.intern(f.data(value))?),
                op => (op, f[value].imm),
            };
            let args = map.map(f.args(value))?;
            let new = match op {
                Op::Gather => gather(b, f.ty(value), args, imm)?,
                _ => b.append(op, f.ty(value), args, imm)?,
            };
            map.set(value, new);
        }
        map.copy_terminator(b, block)?;
    }
    finish(b, arenas)
}

/// Whether the target said that it selects this instruction.
fn is_legal(costs: &dyn Costs, f: &Function, value: Value) -> bool {
    let (op, ty, args) = (f[value].op, f.ty(value), f.args(value));
    let last = args.last().map_or(ty, |&arg| f.ty(arg));
    let accepts = |op: Op| costs.cost(op, ty, last).is_some();
    match op {
        _ if ty.bits() > costs.vector_bits() => false,
        Op::Load | Op::Store => {
            let (data, address) = (if op == Op::Load { ty } else { f.ty(args[2]) }, Address::unpack(f[value].imm));
            let shift = (f.constant(args[1]) != Some(0)).then_some(address.shift);
            costs.has_address_mode(data, shift, address.offset)
                && (!last.is_mask() || costs.masked_cost(op, data).is_some())
        }
        Op::Pack | Op::Reduce => accepts(op) && accepts(Op::from_imm(f[value].imm)),
        Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl if matches!(f[args[1]].op, Op::Const | Op::Splat) => {
            accepts(op) || costs.cost(op, ty, ty.element()).is_some()
        }
        Op::Part if f[value].imm == 0 && !ty.is_mask() => true,
        Op::Shuffle => ty == last,
        _ => !eval::evaluates(op) && op != Op::Gather || accepts(op),
    }
}

fn write<'w, 'a>(case: &Case, b: &'w mut Builder<'a>, arenas: &'a Arenas) -> (Function<'a>, Writer<'w, 'a>) {
    let (buffer, slot) = (b.append(Op::Argument, Type::I64, &[], 0).unwrap(), 8 * case.lanes + 64);
    let (random, agreement) = (Random::new(&case.name), Agreement::Lanes(Lane::I8));
    let mut w = Writer { b, random, buffer, slot, inputs: Vec::new(), agreement };
    (case.write)(&mut w);
    let status = w.constant(Type::I32, 0);
    w.emit(Op::Return, Type::VOID, &[status], 0);
    (finish(w.b, arenas).unwrap(), w)
}

/// Leaves a new builder in place of the finished one.
fn finish<'a>(b: &mut Builder<'a>, arenas: &'a Arenas) -> stop::Result<Function<'a>> {
    let fresh = Builder::new(Function::new(arenas.lasting(), 64)?, arenas.lasting())?;
    std::mem::replace(b, fresh).finish(arenas.scratch())
}

fn legalized<'a>(
    old: &Function,
    b: &mut Builder<'a>,
    costs: &dyn Costs,
    argument: Op,
    arenas: &'a Arenas,
) -> stop::Result<Function<'a>> {
    legalize(old, &Cfg::new(old, arenas.scratch()).unwrap(), b, costs, &mut Entry(argument), arenas.scratch())?;
    finish(b, arenas)
}

/// The operations of the legal program that take or give vectors.
pub fn legal_operations(costs: &dyn Costs, case: &Case) -> Vec<Op> {
    let arenas = Arenas::new(&SystemHeap).unwrap();
    let b = &mut Builder::new(Function::new(arenas.lasting(), 64).unwrap(), arenas.lasting()).unwrap();
    let (old, _) = write(case, b, &arenas);
    let f = legalized(&old, b, costs, Op::Argument, &arenas).unwrap();
    let has_vector = |value: &Value| f.args(*value).iter().chain([value]).any(|&value| f.ty(value).is_vector());
    f.values().filter(has_vector).map(|value| f[value].op).collect()
}

impl Engine<'_> {
    fn costs(&self) -> &dyn Costs {
        match self {
            Engine::Interpreted(costs) => *costs,
            Engine::Native(backend) | Engine::Foreign(backend) => *backend,
        }
    }

    pub fn check(&self, case: &Case) -> Result<(), String> {
        let arenas = Arenas::new(&SystemHeap).unwrap();
        let (lasting, scratch, costs) = (arenas.lasting(), arenas.scratch(), self.costs());
        let b = &mut Builder::new(Function::new(lasting, 64).unwrap(), lasting).unwrap();
        let (old, mut w) = write(case, b, &arenas);
        verify::verify(&old, scratch)
            .map_err(|error| format!("the case is at fault: {error} at {}\n{old}", error.site))?;
        let is_missing = |value: Value| {
            let ty = old.ty(value);
            old[value].op == Op::Compress
                && (ty.bits() > costs.vector_bits() || costs.cost(Op::Compress, ty, ty).is_none())
        };
        if old.values().any(is_missing) {
            return Ok(());
        }

        for value in old.values().filter(|&value| eval::evaluates(old[value].op) || old[value].op == Op::Gather) {
            let operand = old.ty(*old.args(value).last().unwrap_or(&value));
            if estimate(costs, old[value].op, old.ty(value), operand) >= 1 << 16 {
                return Err(format!("{} is estimated to be impossible", old.display(value)));
            }
        }
        let argument = if matches!(self, Engine::Interpreted(_)) { Op::Argument } else { Op::NativeParam };
        let new = legalized(&old, w.b, costs, argument, &arenas)
            .map_err(|stopped| format!("{}\n{old}", lasting.cause(stopped)))?;
        let shown = |fault: String| format!("{fault}\n{old}\n{new}");
        verify::verify(&new, scratch).map_err(|error| shown(format!("{error} at {}", error.site)))?;
        if let Some(value) = new.values().find(|&value| !is_legal(costs, &new, value)) {
            return Err(shown(format!("the target refuses {}", new.display(value))));
        }
        let generate = |backend: &dyn Backend| {
            let settings = Settings { thunk: 0, verify: true };
            backend
                .generate(&new, settings, lasting, scratch)
                .map_err(|stopped| shown(lasting.cause(stopped).to_string()))
        };
        let runner = match self {
            Engine::Interpreted(_) => interpreter(&new, w.b, &arenas),
            Engine::Native(backend) => native(generate(*backend)?.bytes),
            Engine::Foreign(backend) => generate(*backend).map(|_| interpreter(&new, w.b, &arenas))?,
        };
        let reference = interpreter(&old, w.b, &arenas);
        compare(case, &mut w, &reference, &runner).map_err(shown)
    }
}

fn compare(case: &Case, w: &mut Writer, reference: &Runner, runner: &Runner) -> Result<(), String> {
    let slot = w.slot as usize;
    let mut inputs: Vec<u8> = (0..slot * (w.inputs.len() + 1)).map(|_| w.random.bits() as u8).collect();
    let lanes_of = |bytes: &[u8], ty: Type| -> Vec<i64> {
        (0..ty.lanes()).map(|k| eval::table_entry(bytes, ty.lane().bytes(), k)).collect()
    };
    let mut buffer = Pages::new(inputs.len());
    for _ in 0..(128 / case.lanes).max(4) {
        for (bytes, &(ty, domain)) in inputs.chunks_mut(slot).skip(1).zip(&w.inputs) {
            for lane in bytes.chunks_mut(ty.lane().bytes() as usize).take(ty.lanes() as usize) {
                lane.copy_from_slice(&domain.draw(ty.lane(), &mut w.random).to_le_bytes()[..lane.len()]);
            }
        }
        let [expected, found] = [reference, runner].map(|run| {
            buffer.copy_from_slice(&inputs);
            run(&mut buffer);
            buffer.to_vec()
        });
        if expected == found {
            continue;
        }
        let (Agreement::Lanes(lane) | Agreement::Sum(_, lane)) = w.agreement;
        let [expected, found] = [expected, found].map(|buffer| meaning(&buffer, w.agreement));
        if let Some(at) = expected.iter().zip(&found).position(|(expected, found)| expected != found) {
            let inputs: Vec<_> =
                inputs.chunks(slot).skip(1).zip(&w.inputs).map(|(bytes, input)| lanes_of(bytes, input.0)).collect();
            return Err(format!(
                "{lane:?} lane {at} is {:#x}, not {:#x}\ninputs: {inputs:x?}",
                found[at], expected[at]
            ));
        }
    }
    Ok(())
}

/// The lanes of a buffer, with what may differ made alike.
fn meaning(buffer: &[u8], agreement: Agreement) -> Vec<i64> {
    let (Agreement::Lanes(lane) | Agreement::Sum(_, lane)) = agreement;
    let read = |k: u32| match eval::table_entry(buffer, lane.bytes(), k) {
        bits if Type::scalar(lane).is_float() && eval::to_f64(lane, bits).is_nan() => -1,
        bits => bits,
    };
    let mut lanes: Vec<i64> = (0..buffer.len() as u32 / lane.bytes()).map(read).collect();
    if let Agreement::Sum(count, _) = agreement {
        let sum = lanes.drain(..count as usize).fold(0, i64::wrapping_add);
        lanes.insert(0, lane.normalize(sum));
    }
    lanes
}
