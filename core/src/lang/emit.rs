//! Checked nodes to calls of the builder.

use arrayvec::ArrayVec;

use super::UNBALANCED;
use super::diagnostic::Source;
use super::items::{File, ItemKind};
use super::syntax::{Access, Kind, Node};
use crate::arena::{Arena, Vec};
use crate::build::{Block, Builder, Callee, MAX_PARAMS, Op, Type, Value, Variable};
use crate::error::Result;

/// A variable that is never assigned is only a name for its value.
#[derive(Clone, Copy)]
enum Local {
    Fixed(Value),
    Assigned(Variable),
}

/// A condition that has been branched on: the blocks for false and for true. Neither has been started.
type Fork = [Block; 2];

/// An `if` that has not ended.
#[derive(Clone, Copy, Default)]
struct Choice {
    /// Where the current arm's test leads if it fails.
    otherwise: Option<Block>,
    end: Option<Block>,
    result: Option<Variable>,
}

#[derive(Clone, Copy)]
struct Loop {
    next: Block,
    exit: Block,
}

#[derive(Clone, Copy, Default)]
struct Declared {
    callee: Option<Callee>,
    is_wanted: bool,
}

pub(super) struct Emitter<'e, 'd, 't, 'a> {
    source: &'e Source<'d, 't>,
    file: &'e File<'t>,
    b: &'e mut Builder<'a>,
    items: &'t mut [Declared],
    /// Functions that have been called; some have been defined since.
    called: Vec<'t, usize>,

    values: Vec<'t, Value>,
    /// Stands above `values`, from the node that makes it to the next.
    fork: Option<Fork>,
    locals: Vec<'t, Local>,
    lanes: Vec<'t, u32>,
    choices: Vec<'t, Choice>,
    loops: Vec<'t, Loop>,
    /// For each unfinished test: the header of a `while`, or where a `&&` or `||` goes once its left side decides it.
    targets: Vec<'t, Block>,
}

impl<'e, 'd, 't, 'a> Emitter<'e, 'd, 't, 'a> {
    pub fn new(
        source: &'e Source<'d, 't>,
        file: &'e File<'t>,
        b: &'e mut Builder<'a>,
        arena: Arena<'t>,
    ) -> Result<Self> {
        Ok(Emitter {
            source,
            file,
            b,
            items: arena.filled(file.items.len(), Declared::default())?,
            called: arena.vec(),
            values: arena.with_capacity(8)?,
            fork: None,
            locals: arena.with_capacity(14)?,
            lanes: arena.vec(),
            choices: arena.vec(),
            loops: arena.vec(),
            targets: arena.vec(),
        })
    }

    /// The builder's handle for an item. If it is a function of the file, its definition is wanted from now on.
    pub fn callee(&mut self, number: usize) -> Result<Callee> {
        if let Some(callee) = self.items[number].callee {
            return Ok(callee);
        }
        let item = &self.file.items[number];
        let types: ArrayVec<Type, MAX_PARAMS> = item.parameters.iter().map(|parameter| parameter.ty).collect();
        let is_wanted = item.kind == ItemKind::Function;
        let callee = match is_wanted {
            true => self.b.declare(&types, item.result, item.attributes),
            false => self.b.declare_host(item.name, &types, item.result, item.is_pure),
        };
        self.items[number] = Declared { callee: Some(callee), is_wanted };
        self.called.try_push(number)?;
        Ok(callee)
    }

    pub fn next_wanted(&mut self) -> Option<usize> {
        core::iter::from_fn(|| self.called.pop()).find(|&function| self.items[function].is_wanted)
    }

    pub fn define_if_wanted(&mut self, function: usize, nodes: &[Node]) -> Result {
        let Declared { callee: Some(callee), is_wanted: true } = self.items[function] else { return Ok(()) };
        self.items[function].is_wanted = false;
        self.locals.clear();
        let item = &self.file.items[function];
        self.b.set_site(item.line);
        self.b.define(callee);
        for (at, node) in nodes.iter().enumerate() {
            self.b.set_site(node.line);
            self.node(node.kind)?;
            if let Some(fork) = self.fork.take_if(|_| !nodes.get(at + 1).is_some_and(takes_fork)) {
                self.merge(fork)?;
            }
            self.b.status().map_err(|error| self.source.blame(node.span, error))?;
        }
        if item.result.is_none() {
            self.b.ret(None);
        }
        self.b.status()
    }

    #[inline]
    fn node(&mut self, kind: Kind) -> Result {
        match kind {
            Kind::Constant(ty, bits) => self.make(0, |b, _| b.constant(ty, bits))?,
            Kind::Bool(truth) => self.make(0, |b, _| b.constant(Type::BOOL, truth.into()))?,
            Kind::Get(local) => match self.locals[local as usize] {
                Local::Fixed(value) => self.values.try_push(value)?,
                Local::Assigned(variable) => self.make(0, |b, _| b.get(variable))?,
            },
            Kind::Bound(item) => {
                let name = self.file.items[item as usize].name;
                self.make(0, |b, _| b.extern_segment(name))?;
            }
            Kind::Apply(Op::Not, _) if self.fork.is_some() => self.fork = self.fork.map(|[no, yes]| [yes, no]),
            Kind::Apply(op, count) => self.make(count as usize, |b, operands| b.apply(op, operands))?,
            Kind::Cast(to) => self.make(1, |b, value| b.cast(value[0], to))?,
            Kind::Count(ty) => self.make(1, |b, segment| b.element_count(ty, segment[0]))?,
            Kind::Construct(ty, count) => self.make(count as usize, |b, lanes| b.vector(ty, lanes))?,
            Kind::Extract(lane) => self.make(1, |b, vector| b.lane(vector[0], lane))?,
            Kind::Lane(lane) => self.lanes.try_push(lane)?,
            Kind::Shuffle => self.shuffle()?,
            Kind::Load(access) => self.make(place_size(access), |b, place| load(b, access, place))?,
            Kind::Fetch(access) => {
                let value = load(self.b, access, &self.values[self.values.len() - place_size(access)..]);
                self.values.try_push(value)?;
            }
            Kind::Store(access) => self.take(place_size(access) + 1, |b, operands| match *operands {
                [segment, index, value] => b.store(segment, access.indexing, index, value),
                _ => b.store_raw(operands[0], operands[1]),
            }),
            Kind::CallItem(item) => self.call(item as usize)?,
            Kind::Shortcut { decided_by } => self.shortcut(decided_by)?,
            Kind::Logic { decided_by, .. } => self.logic(decided_by)?,

            Kind::Parameter { is_assigned, .. } => {
                let variable = self.b.parameter(self.locals.len());
                let local = if is_assigned { Local::Assigned(variable) } else { Local::Fixed(self.b.get(variable)) };
                self.locals.try_push(local)?;
            }
            Kind::Let { is_assigned, .. } => {
                let local = if is_assigned { Local::Assigned(self.keep(None)?) } else { Local::Fixed(self.pop()?) };
                self.locals.try_push(local)?;
            }
            Kind::Set(local) => {
                let Local::Assigned(variable) = self.locals[local as usize] else { return Err(UNBALANCED) };
                self.keep(Some(variable))?;
            }
            Kind::Drop => _ = self.pop()?,
            Kind::Return { has_value } => self.take(has_value.into(), |b, value| b.ret(value.first().copied())),
            Kind::Guard => self.take(1, |b, condition| b.guard(condition[0])),
            Kind::State { id, count, polls } => {
                self.take(count as usize, |b, values| b.state(id, values));
                if polls {
                    self.b.poll();
                }
            }
            Kind::Poll => self.b.poll(),
            Kind::If { .. } => self.choices.try_push(Choice::default())?,
            Kind::Then => self.choice()?.otherwise = Some(self.enter_if_true()?),
            Kind::Else => self.end_arm()?,
            Kind::Yield => {
                let result = self.choice()?.result;
                self.choice()?.result = Some(self.keep(result)?);
            }
            Kind::EndIf => self.end_if()?,
            Kind::While => self.begin_while()?,
            Kind::Do | Kind::Forever => {
                let exit = if let Kind::Do = kind { self.enter_if_true()? } else { self.b.block() };
                self.loops.try_push(Loop { next: self.targets.pop().ok_or(UNBALANCED)?, exit })?;
            }
            Kind::For { is_inclusive, step } => {
                let begun = self.take(2, |b, bounds| b.begin_for(bounds[0], bounds[1], is_inclusive, step));
                self.locals.try_push(Local::Fixed(begun.counter))?;
                self.loops.try_push(Loop { next: begun.next, exit: begun.exit })?;
            }
            Kind::Break => self.b.jump(self.loops.last().ok_or(UNBALANCED)?.exit),
            Kind::Continue => self.b.jump(self.loops.last().ok_or(UNBALANCED)?.next),
            Kind::EndLoop => {
                let Loop { next, exit } = self.loops.pop().ok_or(UNBALANCED)?;
                self.b.jump(next);
                self.b.switch_to(exit);
            }
            Kind::Nothing | Kind::Open | Kind::Close => {}
            Kind::Number { .. } | Kind::Name | Kind::Assign | Kind::Call { .. } | Kind::List(_) | Kind::Subscript => {
                return Err(crate::error!(InternalError, "a node was not checked"));
            }
        }
        Ok(())
    }

    /// Gives the top `count` values to `job`, and removes them.
    #[inline]
    fn take<T>(&mut self, count: usize, job: impl FnOnce(&mut Builder, &[Value]) -> T) -> T {
        let first = self.values.len() - count;
        let result = job(self.b, &self.values[first..]);
        self.values.truncate(first);
        result
    }

    #[inline]
    fn make(&mut self, count: usize, job: impl FnOnce(&mut Builder, &[Value]) -> Value) -> Result {
        let value = self.take(count, job);
        Ok(self.values.try_push(value)?)
    }

    fn pop(&mut self) -> Result<Value> {
        self.values.pop().ok_or(UNBALANCED)
    }

    /// Moves the top value into `variable`, or into a new one.
    fn keep(&mut self, variable: Option<Variable>) -> Result<Variable> {
        let value = self.pop()?;
        let ty = self.b.type_of(value).ok_or(UNBALANCED)?;
        let variable = variable.unwrap_or_else(|| self.b.variable(ty));
        self.b.set(variable, value);
        Ok(variable)
    }

    fn shuffle(&mut self) -> Result {
        let (second, first) = (self.pop()?, self.pop()?);
        self.values.try_push(self.b.shuffle(first, second, &self.lanes))?;
        self.lanes.clear();
        Ok(())
    }

    fn call(&mut self, number: usize) -> Result {
        let (callee, item) = (self.callee(number)?, &self.file.items[number]);
        let result = self.take(item.parameters.len(), |b, arguments| b.call(callee, arguments));
        if item.result.is_some() { Ok(self.values.try_push(result)?) } else { Ok(()) }
    }

    /// Branches on the top operand, unless that has been done.
    fn take_fork(&mut self) -> Result<Fork> {
        if let Some(fork) = self.fork.take() {
            return Ok(fork);
        }
        let (condition, yes, no) = (self.pop()?, self.b.block(), self.b.block());
        self.b.branch(condition, yes, no);
        Ok([no, yes])
    }

    /// Goes on where the top operand is true, and gives the block for where it is false.
    fn enter_if_true(&mut self) -> Result<Block> {
        let [no, yes] = self.take_fork()?;
        self.b.switch_to(yes);
        Ok(no)
    }

    fn shortcut(&mut self, decided_by: bool) -> Result {
        let fork = self.take_fork()?;
        self.b.switch_to(fork[usize::from(!decided_by)]);
        Ok(self.targets.try_push(fork[usize::from(decided_by)])?)
    }

    fn logic(&mut self, decided_by: bool) -> Result {
        let (decided, side) = (self.targets.pop().ok_or(UNBALANCED)?, usize::from(decided_by));
        let mut fork = self.fork.unwrap_or_else(|| [self.b.block(); 2]);
        let own = core::mem::replace(&mut fork[side], decided);
        if self.fork.replace(fork).is_some() {
            self.b.switch_to(own);
            self.b.jump(decided);
        } else {
            self.take(1, |b, right| b.branch(right[0], fork[1], fork[0]));
        }
        Ok(())
    }

    /// Turns a fork back into a `bool`.
    fn merge(&mut self, fork: Fork) -> Result {
        let (variable, end) = (self.b.variable(Type::BOOL), self.b.block());
        for (truth, block) in (0..).zip(fork) {
            self.b.switch_to(block);
            let value = self.b.constant(Type::BOOL, truth);
            self.b.set(variable, value);
            self.b.jump(end);
        }
        self.b.switch_to(end);
        self.make(0, |b, _| b.get(variable))
    }

    fn choice(&mut self) -> Result<&mut Choice> {
        self.choices.last_mut().ok_or(UNBALANCED)
    }

    fn end_arm(&mut self) -> Result {
        let choice = self.choices.last_mut().ok_or(UNBALANCED)?;
        let end = *choice.end.get_or_insert_with(|| self.b.block());
        self.b.jump(end);
        self.b.switch_to(choice.otherwise.take().ok_or(UNBALANCED)?);
        Ok(())
    }

    fn end_if(&mut self) -> Result {
        let Choice { otherwise, end, result } = self.choices.pop().ok_or(UNBALANCED)?;
        for block in [otherwise, end].into_iter().flatten() {
            self.b.jump(end.unwrap_or(block));
            self.b.switch_to(block);
        }
        result.map_or(Ok(()), |result| self.make(0, |b, _| b.get(result)))
    }

    fn begin_while(&mut self) -> Result {
        let header = self.b.block();
        self.b.jump(header);
        self.b.switch_to(header);
        Ok(self.targets.try_push(header)?)
    }
}

/// Whether a node can take its last operand as a fork, so that conditions become branches and never a merged `bool`.
fn takes_fork(node: &Node) -> bool {
    matches!(node.kind, Kind::Then | Kind::Do | Kind::Shortcut { .. } | Kind::Logic { .. } | Kind::Apply(Op::Not, _))
}

/// How many operands name the place of an access.
fn place_size(access: Access) -> usize {
    if access.is_raw { 1 } else { 2 }
}

fn load(b: &mut Builder, access: Access, place: &[Value]) -> Value {
    match *place {
        [segment, index] => b.load(access.ty, segment, access.indexing, index),
        _ => b.load_raw(access.ty, place[0]),
    }
}
