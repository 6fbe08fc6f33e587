//! Segments, and the many ways to spell a place in one.

use super::Writer;
use crate::program::{Family, Parameter, Reach, Role, Usage};
use crate::tree::{Kind, Node, expression, statement};
use crate::types::{Class, Type};

/// An index, with its reach in elements.
pub(super) struct Index {
    pub node: Node,
    pub reach: Reach,
}

impl Writer<'_> {
    pub(super) fn position(&mut self) -> Node {
        match self.inside.as_ref().map(|inside| &inside.position) {
            Some(name) => expression!(self.counter, "{name}"),
            None => Node::literal(self.counter, 0),
        }
    }

    /// A segment for elements of `ty`. Tame loops keep what they read apart from what they write, at least by name.
    pub(super) fn segment(&mut self, ty: Type, is_written: bool) -> usize {
        let is_exact = self.program.family == Family::Reassociated;
        let (mixes, is_crowded) = (self.is_wild() || self.dice.percent(3) && !is_exact, self.is_crowded() && !is_exact);
        let fits = |parameter: &Parameter| match &parameter.role {
            Role::Segment(_) if mixes || is_crowded => {
                parameter.ty == ty.lane() || parameter.ty.is_int() && ty.is_int()
            }
            Role::Segment(usage) => parameter.ty == ty.lane() && !usage.is_written && !is_written,
            _ => false,
        };
        let found =
            self.dice.pick_any((0..self.program.parameters.len()).filter(|&at| fits(&self.program.parameters[at])));
        let at = found.filter(|_| mixes || is_crowded || self.dice.percent(65)).unwrap_or_else(|| self.new_segment(ty));
        self.usage(at).is_written |= is_written;
        at
    }

    pub(super) fn new_segment(&mut self, ty: Type) -> usize {
        let (name, usage) = (self.name("s"), Usage { is_bound: self.dice.percent(2), ..Usage::default() });
        self.program.parameters.push(Parameter { name, ty: ty.lane(), role: Role::Segment(usage) });
        self.program.parameters.len() - 1
    }

    pub(super) fn usage(&mut self, segment: usize) -> &mut Usage {
        let Role::Segment(usage) = &mut self.program.parameters[segment].role else { unreachable!("it is a segment") };
        usage
    }

    pub(super) fn load(&mut self, ty: Type) -> Node {
        let (segment, index) = (self.segment(ty, false), self.index(false));
        self.place(segment, ty, index).into_load(ty)
    }

    pub(super) fn target(&mut self, ty: Type) -> Node {
        let (segment, index) = (self.segment(ty, true), self.index(true));
        self.place(segment, ty, index)
    }

    /// `step * position + fixed`
    pub(super) fn linear(&mut self, step: i64, fixed: i64) -> Index {
        let (ty, position) = (self.counter, self.position());
        let scaled = match self.dice.below(3) {
            _ if step == 1 => position,
            0 => expression!(ty, "($ * {step})", position),
            1 if step == 2 || step == 4 => {
                expression!(ty, "($ << $)", position, Node::literal(ty, step.ilog2().into()))
            }
            _ => expression!(ty, "({step} * $)", position),
        };
        let node = if fixed == 0 { scaled } else { expression!(ty, "($ + {fixed})", scaled) };
        Index { node, reach: Reach { step, fixed, ..Reach::default() } }
    }

    pub(super) fn with_offset(&mut self, Index { node, reach }: Index) -> Index {
        let (ty, offset) = (self.counter, self.offset());
        let node = match self.dice.below(5) {
            0 => expression!(ty, "($ + $)", self.read(offset), node),
            1 => expression!(Type::I64, "($ + $)", node.cast(Type::I64), self.read(offset).cast(Type::I64)),
            _ => expression!(ty, "($ + $)", node, self.read(offset)),
        };
        Index { node, reach: Reach { offset: Some((offset, 1)), ..reach } }
    }

    fn fixed_index(&mut self) -> Index {
        let fixed = self.dice.between(0, 9);
        let index =
            Index { node: Node::literal(self.counter, fixed as u64), reach: Reach { fixed, ..Reach::default() } };
        if self.dice.percent(30) { self.with_offset(index) } else { index }
    }

    fn index(&mut self, is_written: bool) -> Index {
        let Some(inside) = self.inside.clone() else { return self.fixed_index() };
        let (ty, rising) = (self.counter, Reach { step: 1, ..Reach::default() });
        let is_free = !is_written && self.dice.percent(60) || self.is_wild();
        if let Some(row) = inside.row.filter(|_| self.dice.percent(75)) {
            let (row, fixed) = (expression!(ty, "{row}"), self.dice.pick(&[0, 0, 0, 1, 2]));
            let node = match self.dice.below(9) {
                3 => {
                    let pitch = self.parameter("pitch", ty, Role::Pitch, 2);
                    let node = expression!(ty, "($ * $ + $)", row, self.read(pitch), self.position());
                    return self.with_offset(Index { node, reach: Reach { fixed: 24, spans_rows: true, ..rising } });
                }
                4 => expression!(ty, "(($ - 1 - $) * $ + $)", self.rows(), row, self.count(), self.position()),
                0 if is_free => return Index { node: row, reach: Reach { fixed: 8, ..Reach::default() } },
                1 if is_free => expression!(ty, "($ * $ + $)", self.position(), self.rows(), row),
                2 => expression!(ty, "($ + $ * $)", self.linear(1, fixed).node, self.count(), row),
                _ => expression!(ty, "($ * $ + $)", row, self.count(), self.linear(1, fixed).node),
            };
            return Index { node, reach: Reach { fixed, spans_rows: true, ..rising } };
        }
        let index = match self.dice.below(40) {
            0..4 => {
                let fixed = self.dice.pick(&[1, 1, 2, 3, 4, 8, 17]);
                self.linear(1, fixed)
            }
            4..7 => Index { node: expression!(ty, "($ - 1 - $)", self.count(), self.position()), reach: rising },
            7..10 if is_free => {
                let step = self.dice.pick(&[2, 2, 3, 4, 5, 8]);
                let fixed = self.dice.between(0, step - 1);
                self.linear(step, fixed)
            }
            10 => {
                let stride = self.parameter("stride", ty, Role::Stride, 2);
                let node = expression!(ty, "($ * $)", self.position(), self.read(stride));
                return self.with_offset(Index { node, reach: Reach { stride: Some(stride), ..rising } });
            }
            11..13 if is_free => return self.fixed_index(),
            13..15 if is_free => return self.data_index(),
            15 if self.is_wild() => {
                let op = self.dice.pick(&["/ 2", ">> 1", "& 15", "% 7", "^ 0"]);
                Index { node: expression!(ty, "($ {op})", self.position()), reach: rising }
            }
            16 => {
                let (name, start) = (self.name("at"), self.dice.between(0, 3));
                self.before.push(statement!("let {name}: {ty} = {start};"));
                self.bumps.push(statement!("{name} += 1;"));
                Index { node: expression!(ty, "{name}"), reach: Reach { fixed: start, ..rising } }
            }
            17 | 18 if is_free => {
                let (i, n, by) = (self.position(), self.count(), self.dice.pick(&[1, 1, 2, 5]));
                let node = match self.dice.below(5) {
                    0 => expression!(ty, "min($ + {by}, $ - 1)", i, n),
                    1 => expression!(ty, "max($ - {by}, 0)", i),
                    2 => expression!(ty, "min(max($ - {by}, 0), $ - 1)", i, n),
                    3 => expression!(ty, "(if $ + {by} < $ {{ $ + {by} }} else {{ $ }})", i.clone(), n, i.clone(), i),
                    _ => expression!(ty, "(if $ >= {by} {{ $ - {by} }} else {{ 0 }})", i.clone(), i),
                };
                Index { node, reach: rising }
            }
            19 => {
                let (bias, other) = (self.parameter("bias", ty, Role::Bias, 1), self.integer_type());
                let moved = expression!(ty, "($ + $)", self.position(), self.read(bias)).cast(other);
                Index {
                    node: expression!(other, "($ - $)", moved, self.read(bias).cast(other)).cast(ty),
                    reach: rising,
                }
            }
            20 if self.dice.percent(40) => {
                let (step, index) =
                    (self.dice.pick(&[2, 3, 4]), expression!(ty, "($ - 1 - $)", self.count(), self.position()));
                Index { node: expression!(ty, "($ * {step})", index), reach: Reach { step, ..rising } }
            }
            _ => self.linear(1, 0),
        };
        if self.dice.percent(18) { self.with_offset(index) } else { index }
    }

    /// An index that is read from memory.
    pub(super) fn data_index(&mut self) -> Index {
        let (ty, limit) = (self.integer_type(), self.dice.pick(&[4, 16, 64, 100]));
        let (segment, index) = (self.new_segment(ty), self.linear(1, 0));
        let loaded = self.place(segment, ty, index).into_load(ty);
        let (node, fixed) = match self.dice.below(6) {
            0 if ty == Type::U8 => (loaded, 255),
            1 => (expression!(ty, "($ & ({limit} - 1))", loaded), limit - 1),
            2 if ty.class == Class::Unsigned => (expression!(ty, "($ % {limit})", loaded), limit - 1),
            3 => (expression!(ty, "max(min($, {limit}), 0)", loaded), limit),
            _ => {
                self.usage(segment).holds_indices = Some(limit);
                (loaded, limit - 1)
            }
        };
        Index { node, reach: Reach { fixed, ..Reach::default() } }
    }

    /// Element `index` of a segment, as the target of an assignment.
    pub(super) fn place(&mut self, segment: usize, ty: Type, Index { node, reach }: Index) -> Node {
        let (size, s) = (ty.bytes(), self.program.parameters[segment].name.clone());
        let offset = reach.offset.map(|(parameter, _)| (parameter, size));
        let mut reach = Reach { fixed: (reach.fixed + 1) * size, offset, step: reach.step * size, ..reach };
        let Kind::Expression(index_type) = node.kind else { unreachable!("an index is an expression") };
        let (form, shift) = (self.dice.below(40), size.ilog2());
        let bytes = |node: Node, dice: &mut crate::dice::Dice| match dice.below(3) {
            0 if index_type.bits >= 32 => expression!(index_type, "($ * {size})", node).cast(Type::I64),
            1 => expression!(Type::I64, "($ << {shift})", node.cast(Type::I64)),
            _ => expression!(Type::I64, "({size} * $)", node.cast(Type::I64)),
        };
        let place = match form {
            0 | 1 => statement!("{s}.{ty}@[$]", bytes(node, self.dice)),
            // Skewed, small integers read as large ones, whose float sums would depend on their order.
            2 if ty.is_int() && self.program.family != Family::Reassociated => {
                let skew = self.dice.between(1, 7);
                reach.fixed += skew;
                statement!("{s}.{ty}@[$ + {skew}]", bytes(node, self.dice))
            }
            3 => statement!("raw.{ty}@[{s}.address + $]", bytes(node, self.dice)),
            4 if self.dice.percent(40) => {
                statement!("raw.{ty}@[$ + {size} + {s}.address - {size}]", bytes(node, self.dice))
            }
            5 => statement!("{s}.slice($, {size}).{ty}[0]", bytes(node, self.dice)),
            6 if self.inside.is_some() && self.dice.percent(50) => {
                let name = self.name("view");
                reach.fixed += size;
                self.before.push(statement!("let {name} = {s}.slice({size}, {s}.len - {size});"));
                statement!("{name}.{ty}[$]", node)
            }
            7 if self.dice.percent(50) => statement!("{s}.{ty}[check_index($, {s}.{ty}.len)]", node.cast(Type::I64)),
            _ => statement!("{s}.{ty}[$]", node),
        };
        self.usage(segment).reaches.push(reach);
        place
    }
}

impl Node {
    /// Reads the target of an assignment.
    pub(super) fn into_load(self, ty: Type) -> Node {
        Node { kind: Kind::Expression(ty), ..self }
    }
}
