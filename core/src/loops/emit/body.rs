//! The one body emitter: it widens a recipe to any piece.

use arrayvec::ArrayVec;

use super::{Emitter, Strip};
use crate::ir::{Block, Builder, Lane, Op, Shape, Type, Value};
use crate::loops::STRIP;
use crate::loops::arithmetic::{Stride, narrow_check};
use crate::loops::plan::{JAM, Piece, VectorPlan};
use crate::loops::recipe::{Id, Kind, Node};
use crate::stop::Result;

/// One use of a piece.
#[derive(Clone, Copy)]
pub struct Run {
    pub piece: Piece,
    /// Its first iteration, and how many it has.
    pub start: Value,
    pub len: Value,
    pub is_streaming: bool,
    /// Where to go, with nothing done, if a lane leaves or traps.
    pub on_exit: Block,
    /// `on_exit` takes the number of iterations before the first such lane.
    pub locates_exit: bool,
}

impl Run {
    /// For a piece without exits.
    pub fn plain(piece: Piece, start: Value, len: Value) -> Run {
        Run { piece, start, len, is_streaming: false, on_exit: Block::NONE, locates_exit: false }
    }
}

/// How one of several jammed rows meets the others.
#[derive(Clone, Copy, Default)]
pub struct Relay {
    /// What the row before would have stored.
    pub incoming: Option<Value>,
    /// Another row follows, so the store is left out.
    pub is_followed: bool,
}

pub struct Body<'b, 's, 'e, 'f, 'c> {
    pub e: &'b mut Emitter<'e, 'f, 'c>,
    pub strip: &'b mut Strip<'s>,
    pub plan: &'b VectorPlan<'b>,
    pub run: Run,
    pub lanes: u32,
    /// The first iteration that each chunk's lanes stand for, whether they are live or not.
    pub chunks: ArrayVec<Value, 4>,
    /// In a masked piece, the live lanes are those of the latest iterations, so that the last of them has a known lane.
    pub is_late: bool,
    pub relay: Relay,
    pub values: &'e mut [Value],
    /// By access and chunk, the whole records that a load has read, as they lie in memory.
    pub records: &'e mut [[Value; 4]],
    /// The accumulators before the piece and after it, as `accumulators` lays them out.
    pub state: &'b [Value],
    pub after: &'e mut [Value],
    /// The lanes that leave, as far as they are not yet tested.
    leaving: Option<Value>,
}

impl<'e> Emitter<'e, '_, '_> {
    /// Gives the accumulators after it. If it can stop short, it sets `run.len` to how many iterations it ran.
    pub fn piece(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        run: &mut Run,
        state: &[Value],
    ) -> Result<&'e [Value]> {
        let later_rows = core::mem::take(&mut self.jammed);
        let mut relay = Relay { incoming: None, is_followed: !later_rows.is_empty() };
        let mut outcome = self.row_of_piece(strip, plan, run, state, &mut relay)?;
        for left in (0..later_rows.len()).rev() {
            relay.is_followed = left > 0;
            outcome = self.row_of_piece(&mut later_rows[JAM as usize - 2 - left], plan, run, state, &mut relay)?;
        }
        self.jammed = later_rows;
        Ok(outcome)
    }

    fn row_of_piece(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        run: &mut Run,
        state: &[Value],
        relay: &mut Relay,
    ) -> Result<&'e [Value]> {
        self.assert_in_range(strip, run.start, run.len)?;
        let is_late = matches!(run.piece, Piece::Masked { .. }) && (plan.is_mirrored || plan.is_chained);
        let chunks = chunk_starts(self.b, *run, is_late)?;
        let (values, after) =
            (self.arena.filled(plan.recipe.graph.nodes.len(), Value::NONE)?, self.joined(state, &[])?);
        let has_rolled = plan.layouts.iter().any(|layout| layout.is_rolled);
        let records = self.arena.filled(if has_rolled { plan.layouts.len() } else { 0 }, [Value::NONE; 4])?;
        let mut body = Body {
            e: self,
            strip,
            plan,
            run: *run,
            lanes: run.piece.lanes(),
            chunks,
            is_late,
            relay: *relay,
            values,
            records,
            state,
            after,
            leaving: None,
        };
        for (time, &id) in plan.recipe.order.iter().enumerate() {
            body.values[id.index()] = body.node(id, time)?;
        }
        body.test_exits()?;
        body.accumulate()?;
        (*relay, run.len) = (body.relay, body.run.len);
        Ok(body.after)
    }
}

fn chunk_starts(b: &mut Builder, run: Run, is_late: bool) -> Result<ArrayVec<Value, 4>> {
    let (chunks, lanes) = match run.piece {
        Piece::Overlapped { chunks, lanes } => (chunks, lanes),
        other => (1, other.lanes()),
    };
    let mut starts = ArrayVec::new();
    for chunk in 0..chunks {
        let skip = if chunk == 0 && !is_late {
            b.i64(0)?
        } else {
            let last = b.binary_const(Op::Add, run.len, -i64::from(lanes))?;
            if chunk + 1 == chunks { last } else { b.binary_const(Op::MinU, last, i64::from(chunk * lanes))? }
        };
        starts.try_push(b.binary(Op::Add, run.start, skip)?)?;
    }
    Ok(starts)
}

impl Body<'_, '_, '_, '_, '_> {
    pub fn ty(&self, lane: Lane) -> Type {
        Type::new(if lane == Lane::Bool { Lane::M32 } else { lane }, self.lanes)
    }

    pub fn chunk_lanes(&self) -> u32 {
        self.lanes / self.chunks.len() as u32
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        let value = self.values[id.index()];
        if self.e.b.ty(value).is_vector() { Ok(value) } else { self.splat(value, self.lanes) }
    }

    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Result<Value> {
        let lane = self.e.b.ty(scalar).lane();
        self.e.b.emit(Op::Splat, Type::new(self.ty(lane).lane(), lanes), &[scalar], 0)
    }

    pub fn concat(&mut self, parts: &[Value]) -> Result<Value> {
        concat(self.e.b, parts)
    }

    /// A mask, for lanes as wide as those of `like`.
    pub fn fit(&mut self, mask: Value, like: Type) -> Result<Value> {
        self.e.b.convert(Op::ResizeMask, mask, like.condition().lane())
    }

    /// Both masks, either of which may be all lanes.
    pub fn both(&mut self, mask: Option<Value>, other: Option<Value>) -> Result<Option<Value>> {
        let (Some(mask), Some(other)) = (mask, other) else { return Ok(mask.or(other)) };
        let other = self.fit(other, self.e.b.ty(mask))?;
        self.e.b.binary(Op::And, mask, other).map(Some)
    }

    /// For a masked piece, the lanes of `ty` that belong to live iterations, when these rise or fall along it.
    pub fn within_count(&mut self, ty: Type, rising: bool) -> Result<Option<Value>> {
        let (b, mask) = (&mut *self.e.b, ty.condition());
        if !matches!(self.run.piece, Piece::Masked { .. }) {
            return Ok(None);
        }
        let live = b.binary_const(Op::Mul, self.run.len, i64::from(ty.lanes() / self.lanes))?;
        if rising != self.is_late {
            return b.typed(Op::Prefix, mask, live).map(Some);
        }
        let all = b.i64(ty.lanes().into())?;
        let idle = b.binary(Op::Sub, all, live)?;
        let idle = b.typed(Op::Prefix, mask, idle)?;
        b.unary(Op::Not, idle).map(Some)
    }

    /// The lanes that run an iteration for the first time, or `None` for all.
    pub fn fresh(&mut self, like: Type) -> Result<Option<Value>> {
        let Piece::Overlapped { lanes, .. } = self.run.piece else {
            return self.within_count(like, !self.plan.is_mirrored);
        };
        // A chunk that is pulled back by `k` repeats its `k` earliest iterations.
        let (ty, is_mirrored) = (like.as_int(), self.plan.is_mirrored);
        let thresholds = self.e.b.lanes(ty, &|lane| i64::from(if is_mirrored { lane } else { lane ^ (lanes - 1) }))?;
        let len = self.e.b.resize(self.run.len, ty.lane(), true)?;
        let len = self.splat(len, self.lanes)?;
        // Not every target compares without signs, but a signed byte cannot hold a length of 128.
        self.e.b.binary(if self.lanes < 128 { Op::LtS } else { Op::LtU }, thresholds, len).map(Some)
    }

    /// `value` in the fresh lanes, and `otherwise` in the rest.
    pub fn if_fresh(&mut self, value: Value, otherwise: Value) -> Result<Value> {
        match self.fresh(self.e.b.ty(value))? {
            Some(fresh) => self.e.b.select(fresh, value, otherwise),
            None => Ok(value),
        }
    }

    /// `origin + stride * j` for the iteration `j` of each lane, in the type of the two.
    fn linear(&mut self, origin: Value, stride: Value, since: Value) -> Result<Value> {
        let (lane, lanes, is_mirrored) = (self.e.b.ty(origin).lane(), self.chunk_lanes(), self.plan.is_mirrored);
        let place = move |lane: u32| i64::from(if is_mirrored { lanes - 1 - lane } else { lane });
        let steps = match self.e.b.constant(stride) {
            Some(stride) => self.e.b.lanes(Type::new(lane, lanes), &|lane| place(lane).wrapping_mul(stride))?,
            None => {
                let (places, stride) = (self.e.b.lanes(Type::new(lane, lanes), &place)?, self.splat(stride, lanes)?);
                self.e.b.binary(Op::Mul, places, stride)?
            }
        };
        let mut parts = ArrayVec::<Value, 4>::new();
        for chunk in 0..self.chunks.len() {
            let j = self.e.b.binary(Op::Sub, self.chunks[chunk], since)?;
            let j = self.e.b.resize(j, lane, true)?;
            let travel = self.e.b.binary(Op::Mul, j, stride)?;
            let first = self.e.b.binary(Op::Add, origin, travel)?;
            let first = self.splat(first, lanes)?;
            parts.push(self.e.b.binary(Op::Add, first, steps)?);
        }
        self.concat(&parts)
    }

    /// The iteration of each lane, counted from `since`.
    pub fn positions(&mut self, lane: Lane, since: Value) -> Result<Value> {
        let (zero, one) = (self.e.b.make_const(Type::scalar(lane), 0)?, self.e.b.make_const(Type::scalar(lane), 1)?);
        self.linear(zero, one, since)
    }

    #[inline(never)]
    fn node(&mut self, id: Id, time: usize) -> Result<Value> {
        let (graph, node) = (&self.plan.recipe.graph, &self.plan.recipe.graph[id]);
        match node.kind {
            Kind::Const => self.e.b.make_const(Type::scalar(node.lane), graph.range(id).min),
            Kind::Once(number) => Ok(self.strip.fixed_loads[usize::from(number)]),
            Kind::Fixed(value) => {
                let value = self.e.first(self.strip, value)?;
                self.e.b.convert(Op::Narrow, value, node.lane)
            }
            Kind::Counter(value) => {
                let (first, stride, zero) =
                    (self.e.first(self.strip, value)?, self.e.stride(self.strip, value)?, self.e.b.i64(0)?);
                let (first, stride) =
                    (self.e.b.convert(Op::Narrow, first, node.lane)?, self.e.b.convert(Op::Narrow, stride, node.lane)?);
                self.linear(first, stride, zero)
            }
            Kind::InRange(condition) => self.in_range(condition),
            Kind::Op(op) => self.operation(op, node),
            Kind::Load(number) => self.load(usize::from(number), node),
            Kind::Gather(number) => self.gather(usize::from(number), node),
            Kind::Table(number, groups) => self.look_up(usize::from(number), groups, node),
            Kind::Store(number) => self.store(usize::from(number), node, time).map(|()| Value::NONE),
            Kind::Exit { .. } => {
                let leaves = self.value(node.args[0])?;
                self.leaving = Some(match self.leaving {
                    Some(earlier) => {
                        let leaves = self.fit(leaves, self.e.b.ty(earlier))?;
                        self.e.b.binary(Op::Or, earlier, leaves)?
                    }
                    None => leaves,
                });
                Ok(Value::NONE)
            }
            Kind::Variable(number) => self.picks(self.plan.slot(usize::from(number))),
            Kind::Scan(number, op) => self.scan(usize::from(number), op, node.args),
            Kind::Shifted(number) => self.shifted(usize::from(number), node.args[0]),
        }
    }

    fn operation(&mut self, op: Op, node: &Node) -> Result<Value> {
        let mut args = ArrayVec::<Value, 3>::new();
        for id in node.operands() {
            args.push(if node.is_uniform { self.values[id.index()] } else { self.value(id)? });
        }
        if node.is_uniform {
            self.e.b.emit(op, Type::scalar(node.lane), &args, 0)
        } else {
            self.lanewise(node, &mut args)
        }
    }

    /// The operation of `node` on vectors.
    pub fn lanewise(&mut self, node: &Node, args: &mut [Value]) -> Result<Value> {
        let Kind::Op(op) = node.kind else { return Ok(Value::NONE) };
        // Masks take the width of the values that they select, or else meet at the narrowest, which has the fewest
        // registers. A constant or a splat fits any width for free.
        let b = &*self.e.b;
        let rank = |arg: Value| {
            u32::from(b.ty(arg).is_mask()) << 31
                | u32::from(matches!(b[arg].op, Op::Const | Op::Splat)) << 30
                | b.ty(arg).bits()
        };
        let like = b.ty(args.iter().fold(args[0], |best, &arg| if rank(arg) < rank(best) { arg } else { best }));
        for arg in args.iter_mut() {
            if self.e.b.ty(*arg).is_mask() {
                *arg = self.fit(*arg, like)?;
            }
        }
        let is_test = matches!(op.shape(), Shape::IntTest | Shape::FloatTest);
        let ty = if is_test || node.lane == Lane::Bool { like.condition() } else { like.with_lane(node.lane) };
        self.e.b.emit(op, ty, args, 0)
    }

    fn in_range(&mut self, condition: Value) -> Result<Value> {
        let &[index, limit] = self.e.l.f.args(condition) else { return Ok(Value::NONE) };
        let Some(Stride::Known(stride)) = self.strip.analysis.evolution(index).stride() else { return Ok(Value::NONE) };
        let (first, limit) = (self.e.first(self.strip, index)?, self.e.first(self.strip, limit)?);
        let (b, steps) = (&mut *self.e.b, STRIP - 1);
        let steps = b.i64(steps)?;
        let [offset, limit] = narrow_check(b, first, stride, steps, limit)?;
        let (offset, limit) = (b.resize(offset, Lane::I32, true)?, b.resize(limit, Lane::I32, true)?);
        let (stride, zero) = (b.make_const(Type::I32, stride)?, b.i64(0)?);
        let (indices, limit) = (self.linear(offset, stride, zero)?, self.splat(limit, self.lanes)?);
        self.e.b.binary(Op::LtU, indices, limit)
    }

    /// Nothing after this point happens for a lane that has met an exit, or for a later one.
    pub fn test_exits(&mut self) -> Result {
        let Some(leaving) = self.leaving.take() else { return Ok(()) };
        let live = self.within_count(self.e.b.ty(leaving), !self.plan.is_mirrored)?;
        let leaving = self.both(Some(leaving), live)?.unwrap_or(leaving);
        if live.is_some() && !self.is_late && self.plan.leaves_early() && !self.plan.only_searches() {
            let before = self.before_first(leaving)?;
            self.run.len = self.e.b.binary(Op::MinU, self.run.len, before)?;
            return Ok(());
        }
        let any = self.e.b.typed(Op::Any, Type::BOOL, leaving)?;
        let none = self.e.b.unary(Op::Not, any)?;
        if !self.run.locates_exit {
            return self.e.b.require(none, self.run.on_exit, &[]);
        }
        let (found, rest) = (self.e.b.new_block(&[])?, self.e.b.new_block(&[])?);
        self.e.b.require(none, found, &[])?;
        self.e.b.jump(rest, &[])?;
        if self.e.b.start(found) {
            let before = self.before_first(leaving)?;
            self.e.b.jump(self.run.on_exit, &[before])?;
        }
        self.e.b.start(rest);
        Ok(())
    }

    /// How many of the run's iterations come before the first whose lane is in `mask`, or 64.
    fn before_first(&mut self, mask: Value) -> Result<Value> {
        let bits = self.iteration_bits(mask)?;
        self.e.b.unary(if self.plan.is_mirrored { Op::Clz } else { Op::Ctz }, bits)
    }

    /// Bit `k`, from the top if lanes are mirrored, is set if the lane of the run's iteration `k` is in `mask`.
    pub fn iteration_bits(&mut self, mask: Value) -> Result<Value> {
        let (lanes, is_mirrored) = (self.chunk_lanes(), self.plan.is_mirrored);
        let b = &mut *self.e.b;
        let mut all = b.i64(0)?;
        for (chunk, &start) in self.chunks.iter().enumerate() {
            let (mask, skip) = (part(b, mask, lanes, chunk as u32)?, b.binary(Op::Sub, start, self.run.start)?);
            let (bits, top) = (b.typed(Op::MaskBits, Type::I64, mask)?, b.i64(64 - i64::from(lanes))?);
            let shift = if is_mirrored { b.binary(Op::Sub, top, skip)? } else { skip };
            let bits = b.binary(Op::Shl, bits, shift)?;
            all = b.binary(Op::Or, all, bits)?;
        }
        Ok(all)
    }
}

pub fn concat(b: &mut Builder, parts: &[Value]) -> Result<Value> {
    let ty = b.ty(parts[0]);
    if parts.len() == 1 {
        Ok(parts[0])
    } else {
        b.emit(Op::Concat, ty.with_lanes(ty.lanes() * parts.len() as u32), parts, 0)
    }
}

/// Number `index` of the parts of `vector` that have `lanes` lanes.
pub fn part(b: &mut Builder, vector: Value, lanes: u32, index: u32) -> Result<Value> {
    let ty = b.ty(vector);
    match lanes {
        _ if lanes == ty.lanes() => Ok(vector),
        1 => b.emit(Op::Extract, ty.element(), &[vector], index.into()),
        _ => b.emit(Op::Part, ty.with_lanes(lanes), &[vector], i64::from(index * lanes)),
    }
}

pub fn halves(b: &mut Builder, vector: Value) -> Result<[Value; 2]> {
    let lanes = b.ty(vector).lanes() / 2;
    Ok([part(b, vector, lanes, 0)?, part(b, vector, lanes, 1)?])
}

/// All ones where `mask` is set, and 0 elsewhere. Unlike a mask, that can be shuffled.
pub fn mask_as_lanes(b: &mut Builder, mask: Value) -> Result<Value> {
    let ty = b.ty(mask).as_int();
    let (ones, zeros) = (b.make_const(ty, -1)?, b.make_const(ty, 0)?);
    b.select(mask, ones, zeros)
}
