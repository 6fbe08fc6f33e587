//! Gives each integer node the narrowest lanes that will do, and writes the recipe again in them.
//!
//! Two things make a node narrow. Its users may *demand* only its low bits, or its *range* may fit fewer bits.
//! The invariant: a node's narrow form has the true value's low bits, as many as are demanded or as the form has.
//! If the form has fewer than are demanded, the range fits it, so that extending gives the rest.

use super::{Graph, Id, Kind, Node, Recipe, Rule, Style};
use crate::arena::Arena;
use crate::ir::ranges::Range;
use crate::ir::{Lane, Op, Shape, Type};
use crate::stop::Result;

pub const LANES: [Lane; 4] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64];

pub struct Narrower<'n, 'a> {
    pub old: &'n Graph<'a>,
    pub new: Graph<'a>,
    pub style: Style,
    demands: &'a mut [u32],
    forms: &'a mut [Id],
    /// The width at which each node comes without being converted, or 0 if any width is as cheap.
    widths: &'a mut [u32],
}

pub fn narrow<'a>(recipe: &mut Recipe<'a>, style: Style, arena: Arena<'a>) -> Result {
    let (old, count) = (&recipe.graph, recipe.graph.nodes.len());
    let (demands, forms, widths) = (arena.filled(count, 0)?, arena.filled(count, Id::NONE)?, arena.filled(count, 0)?);
    let mut n = Narrower { old, style, new: Graph::new(arena, count + 8)?, demands, forms, widths };
    recipe.carried_roots(arena)?.iter().for_each(|&root| n.demands[root.index()] = old[root].lane.bits());
    recipe.order.iter().rev().for_each(|&id| n.pass_demand(id));
    recipe.order.iter().try_for_each(|&id| n.rewrite(id))?;
    for carried in recipe.carried.iter_mut() {
        match &mut carried.rule {
            Rule::Fold(fold) => *fold = n.fold(*fold)?,
            Rule::Horner { term: id, .. }
            | Rule::Last(id)
            | Rule::Delayed { next: id, .. }
            | Rule::Running(id)
            | Rule::Cursor { moves: id }
            | Rule::Chosen { value: id, .. } => *id = n.whole(*id)?,
            Rule::ChosenCounter { .. } | Rule::Unchanged | Rule::LastOf(_) => {}
        }
    }
    for choice in recipe.choices.iter_mut() {
        choice.when = n.whole(choice.when)?;
    }
    recipe.graph = n.new;
    recipe.list_needed(arena)
}

pub fn fits(range: Range, lane: Lane, signed: bool) -> bool {
    if signed { range.fits_signed(lane.bits()) } else { range.fits_unsigned(lane.bits()) }
}

/// The narrowest lane that holds the range, signed or unsigned.
pub fn holder(range: Range) -> Lane {
    LANES.iter().copied().find(|&lane| fits(range, lane, true) || fits(range, lane, false)).unwrap_or(Lane::I64)
}

/// The form of an order-dependent operation that reads its operands as unsigned.
pub fn unsigned(op: Op) -> Op {
    match op {
        Op::LtS => Op::LtU,
        Op::LeS => Op::LeU,
        Op::MinS => Op::MinU,
        Op::MaxS => Op::MaxU,
        Op::DistanceS => Op::DistanceU,
        other => other,
    }
}

pub fn is_int(lane: Lane) -> bool {
    Type::scalar(lane).is_int()
}

impl Narrower<'_, '_> {
    pub fn demand(&self, id: Id) -> u32 {
        self.demands[id.index()]
    }

    /// The width of the narrowest lane that holds all values of `id`.
    #[inline(never)]
    pub fn held_bits(&self, id: Id) -> u32 {
        holder(self.old.range(id)).bits()
    }

    #[inline(never)]
    pub fn fits(&self, id: Id, lane: Lane, signed: bool) -> bool {
        fits(self.old.range(id), lane, signed)
    }

    pub fn shift_count(&self, node: &Node) -> Option<u32> {
        Some(self.old.as_constant(node.args[1].present()?)? as u32 & (node.lane.bits() - 1))
    }

    /// The most that a shift can shift by, if its count is a constant or never needs masking.
    fn largest_count(&self, node: &Node) -> Option<u32> {
        self.shift_count(node).or_else(|| {
            let counts = self.old.range(node.args[1]);
            (counts.is_non_negative() && counts.max < node.lane.bits().into()).then_some(counts.max as u32)
        })
    }

    /// The low bits of a sum, a product or a bitwise operation need only the low bits of its operands.
    fn pass_demand(&mut self, id: Id) {
        let (node, own) = (&self.old[id], self.demand(id));
        let passed = match node.kind {
            _ if !is_int(node.lane) => u32::MAX,
            Kind::Table(..) => 8,
            Kind::Op(Op::And) => {
                self.old.as_constant(node.args[1]).map_or(own, |mask| own.min(64 - mask.leading_zeros()))
            }
            Kind::Op(Op::Add | Op::Sub | Op::Mul | Op::Or | Op::Xor | Op::Not | Op::Select) => own,
            Kind::Op(Op::ExtendS | Op::ExtendU | Op::Narrow) => own,
            // The count gets the same demand, and all that matters of it is in its low byte.
            Kind::Op(Op::Shl) => own.max(8),
            Kind::Op(Op::ShrS | Op::ShrU) => self.largest_count(node).map_or(u32::MAX, |count| (own + count).max(8)),
            _ => u32::MAX,
        };
        for arg in node.operands() {
            self.demands[arg.index()] = self.demand(arg).max(passed.min(self.old[arg].lane.bits()));
        }
    }

    /// Whether it is as cheap to make at one width as at another.
    fn is_free(&self, id: Id) -> bool {
        matches!(self.old[id].kind, Kind::Const | Kind::Fixed(_) | Kind::Counter(_))
    }

    /// The narrowest width at which one of `operands` comes unconverted. Going below it would take more conversions
    /// than narrowing the result does.
    pub fn natural(&self, operands: &[Id]) -> u32 {
        let widths = operands.iter().filter_map(|id| self.widths.get(id.index()).copied());
        widths.filter(|&width| width > 0).min().unwrap_or(0)
    }

    /// The node in its own type.
    pub fn whole(&mut self, id: Id) -> Result<Id> {
        if id == Id::NONE { Ok(id) } else { self.get(id, self.old[id].lane) }
    }

    /// The node in `lane`, which is no wider than its type.
    pub fn get(&mut self, mut id: Id, lane: Lane) -> Result<Id> {
        while let Kind::Op(Op::Narrow | Op::ExtendS | Op::ExtendU) = self.old[id].kind
            && lane.bits() <= self.old[self.old[id].args[0]].lane.bits()
        {
            id = self.old[id].args[0];
        }
        let Node { kind, args, .. } = self.old[id];
        match kind {
            Kind::Const => self.new.constant(lane, self.old.range(id).min),
            Kind::Fixed(_) | Kind::Counter(_) => self.new.add(kind, lane, &[]),
            Kind::Op(op @ (Op::ExtendS | Op::ExtendU)) => {
                let source = self.whole(args[0])?;
                self.extend(op, source, lane)
            }
            Kind::Op(Op::Select) if self.is_free(args[1]) && self.is_free(args[2]) => {
                let operands = [self.whole(args[0])?, self.get(args[1], lane)?, self.get(args[2], lane)?];
                self.new.add(kind, lane, &operands)
            }
            Kind::Op(op @ (Op::Add | Op::Shl)) if self.is_better_redone(id, lane) => self.apply(op, lane, &args),
            _ => {
                let form = self.forms[id.index()];
                let width = self.new[form].lane;
                if lane.bits() < width.bits() {
                    self.new.add_op(Op::Narrow, lane, &[form])
                } else {
                    self.extend(if self.fits(id, width, false) { Op::ExtendU } else { Op::ExtendS }, form, lane)
                }
            }
        }
    }

    /// Whether the node's form is one step from an extension already, so that extending it would make two.
    fn is_better_redone(&self, id: Id, lane: Lane) -> bool {
        let (form, [_, other, _]) = (self.new[self.forms[id.index()]], self.old[id].args);
        form.kind == self.old[id].kind
            && form.lane.bits() < lane.bits()
            && matches!(self.new[form.args[0]].kind, Kind::Op(Op::ExtendS | Op::ExtendU))
            && self.old.as_constant(other).is_some()
    }

    fn extend(&mut self, op: Op, source: Id, lane: Lane) -> Result<Id> {
        match self.new[source] {
            Node { lane: same, .. } if same == lane => Ok(source),
            Node { kind: Kind::Op(inner), args, .. } if inner == Op::ExtendU || inner == op => {
                self.new.add_op(inner, lane, &args)
            }
            _ => self.new.add_op(op, lane, &[source]),
        }
    }

    /// `op` in `lane`, on old nodes.
    pub fn apply(&mut self, op: Op, lane: Lane, operands: &[Id]) -> Result<Id> {
        let mut args = [Id::NONE; 3];
        for (arg, &old) in args.iter_mut().zip(operands).filter(|(_, old)| **old != Id::NONE) {
            *arg = if self.old[old].lane == Lane::Bool { self.whole(old)? } else { self.get(old, lane)? };
        }
        self.new.add_op(op, if op.shape() == Shape::IntTest { Lane::Bool } else { lane }, &args)
    }

    fn rewrite(&mut self, id: Id) -> Result {
        let node = &self.old[id];
        let width = match node.kind {
            _ if self.is_free(id) => 0,
            Kind::Op(Op::ExtendS | Op::ExtendU | Op::Narrow) => self.natural(&node.args).min(node.lane.bits()),
            Kind::Op(Op::Select) if self.is_free(node.args[1]) && self.is_free(node.args[2]) => {
                self.natural(&node.args).max(self.held_bits(id)).min(node.lane.bits())
            }
            _ => {
                let form = match self.idiom(id)? {
                    Some(form) => form,
                    None => self.narrowed(id)?,
                };
                let form = if self.keeps_invariant(id, form) { form } else { self.copy(node)? };
                self.forms[id.index()] = form;
                if node.is_uniform { 0 } else { self.width_of_form(form, node) }
            }
        };
        self.widths[id.index()] = width;
        Ok(())
    }

    /// An operation may be exact in narrow lanes while the range analysis is too coarse to say how to extend it.
    fn keeps_invariant(&self, id: Id, form: Id) -> bool {
        let lane = self.new[form].lane;
        !is_int(lane) || lane.bits() >= self.demand(id).min(self.held_bits(id))
    }

    fn width_of_form(&self, form: Id, old: &Node) -> u32 {
        match self.new[form] {
            Node { kind: Kind::InRange(_), .. } => 32,
            Node { kind: Kind::Op(op), args, .. } if op.shape() == Shape::IntTest => self.new[args[0]].lane.bits(),
            Node { lane: Lane::Bool, .. } => self.natural(&old.args),
            other => other.lane.bits(),
        }
    }

    fn narrowed(&mut self, id: Id) -> Result<Id> {
        let node = &self.old[id];
        let [a, b, _] = node.args;
        let Kind::Op(op) = node.kind else { return self.copy(node) };
        let operand = self.old[if op == Op::Select { b } else { a }].lane;
        let at_least = |bits: u32| Lane::int(bits.min(operand.bits()));
        let needed = self.demand(id).min(self.held_bits(id));
        match (op, (is_int(operand) && op.is_shift()).then(|| self.largest_count(node)).flatten()) {
            _ if !is_int(operand) => self.copy(node),
            (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Not, _) => {
                self.apply(op, at_least(needed.max(self.natural(&node.args))), &node.args)
            }
            (Op::Select, _) => self.select(at_least(needed.max(self.natural(&node.args[1..]))), node.args),
            (Op::Shl, Some(count)) => self.shift(op, needed.max(count + 1), node),
            (Op::ShrS | Op::ShrU, Some(count)) => {
                // Either the bits that are shifted in go unread, or they are what the operand's range implies.
                let (range, read) = (self.old.range(a), self.demand(id) + count);
                let implied = if op == Op::ShrS || range.is_non_negative() { holder(range).bits() } else { u32::MAX };
                self.shift(if range.is_non_negative() { Op::ShrU } else { op }, read.min(implied).max(count + 1), node)
            }
            (
                Op::Eq
                | Op::Ne
                | Op::LtS
                | Op::LeS
                | Op::LtU
                | Op::LeU
                | Op::MinS
                | Op::MinU
                | Op::MaxS
                | Op::MaxU
                | Op::DistanceS,
                _,
            ) => {
                // Both extensions keep the unsigned order, and numbers that are not negative have only one order.
                let range = self.old.range(a).union(self.old.range(b));
                let lane = at_least(holder(range).bits().max(self.natural(&node.args)));
                self.apply(if fits(range, lane, true) { op } else { unsigned(op) }, lane, &node.args)
            }
            (Op::Popcount | Op::DistanceU, _) if node.operands().all(|arg| self.old.range(arg).is_non_negative()) => {
                let bits = node.operands().map(|arg| self.held_bits(arg)).fold(self.natural(&node.args), u32::max);
                self.apply(op, at_least(bits), &node.args)
            }
            (Op::Abs, _) => {
                let lane = LANES.iter().copied().find(|&lane| self.fits(a, lane, true)).unwrap_or(operand);
                self.apply(op, at_least(lane.bits().max(self.natural(&[a]))), &[a])
            }
            (Op::IntToFloatS | Op::IntToFloatU, _) => self.int_to_float(op, node.lane, a),
            _ => self.copy(node),
        }
    }

    /// A zero goes last, where a target with masks gets it from the other side's own instruction.
    fn select(&mut self, lane: Lane, [condition, then, otherwise]: [Id; 3]) -> Result<Id> {
        let is_int_test = matches!(self.old[condition].kind, Kind::Op(op) if op.shape() == Shape::IntTest);
        if !is_int_test || self.old.as_constant(then) != Some(0) {
            return self.apply(Op::Select, lane, &[condition, then, otherwise]);
        }
        let condition = self.whole(condition)?;
        let opposite = self.new.add_op(Op::Not, Lane::Bool, &[condition])?;
        let operands = [opposite, self.get(otherwise, lane)?, self.get(then, lane)?];
        self.new.add_op(Op::Select, lane, &operands)
    }

    /// In lanes of at least `bits`. Bytes are slow to shift by a count for each.
    fn shift(&mut self, op: Op, bits: u32, node: &Node) -> Result<Id> {
        let ([value, count, _], known) = (node.args, self.shift_count(node));
        let bits = bits.max(self.natural(&[value])).max(if known.is_some() { 8 } else { 16 });
        let lane = Lane::int(bits.min(node.lane.bits()));
        let count = match known {
            Some(count) => self.new.constant(lane, count.into())?,
            None => self.get(count, lane)?,
        };
        let operands = [self.get(value, lane)?, count];
        self.new.add_op(op, lane, &operands)
    }

    /// Signed 32-bit lanes are what every target converts best.
    fn int_to_float(&mut self, op: Op, lane: Lane, source: Id) -> Result<Id> {
        let range = self.old.range(source);
        let is_small = fits(range, Lane::I32, true) && (op == Op::IntToFloatS || range.is_non_negative());
        if is_small && self.old[source].lane.bits() >= 32 {
            let source = self.get(source, Lane::I32)?;
            self.new.add_op(Op::IntToFloatS, lane, &[source])
        } else {
            let source = self.whole(source)?;
            self.new.add_op(op, lane, &[source])
        }
    }

    fn copy(&mut self, node: &Node) -> Result<Id> {
        let mut args = [Id::NONE; 3];
        for (position, &old) in node.args.iter().enumerate() {
            args[position] = match (node.kind, position) {
                (Kind::Table(..), 2) => self.get(old, Lane::I8)?,
                (Kind::Gather(_), 2) if self.old.range(old).fits_unsigned(31) => self.get(old, Lane::I32)?,
                _ => self.whole(old)?,
            };
        }
        self.new.add(node.kind, node.lane, &args)
    }
}
