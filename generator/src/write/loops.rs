//! Loops of every shape. Each visits positions in `0..n`, in some order.

use std::mem::take;

use super::accesses::Index;
use super::{Loop, Writer};
use crate::program::{Reach, Role, Usage};
use crate::tree::{Node, expression, statement};
use crate::types::{Class, Type};

type Body<'w> = fn(&mut Writer<'w>) -> Vec<Node>;

impl<'w> Writer<'w> {
    pub(super) fn rows(&mut self) -> Node {
        let rows = self.parameter("rows", self.counter, Role::Rows, 1);
        self.read(rows)
    }

    /// A loop, with the statements that it needs before and after it.
    pub(super) fn counted_loop(&mut self, row: Option<String>, write_body: Body<'w>) -> Vec<Node> {
        let outer = (self.inside.take(), take(&mut self.before), take(&mut self.bumps), take(&mut self.after));
        let (i, shape) = (self.name("x"), if self.dice.percent(40) { 0 } else { self.dice.below(24) });
        self.inside = Some(Loop { position: i.clone(), row, may_continue: shape < 11 });
        let test = (shape == 17).then(|| self.comparison(Type::BOOL, 0));
        let mut body = self.scoped(write_body);
        body.append(&mut self.bumps);
        let whole = self.shaped(shape, &i, Node::block(body), test);
        let statements = [take(&mut self.before), whole, take(&mut self.after)].concat();
        (self.inside, self.before, self.bumps, self.after) = outer;
        statements
    }

    fn shaped(&mut self, shape: usize, i: &str, body: Node, test: Option<Node>) -> Vec<Node> {
        let (ty, mut n, j) = (self.counter, self.count(), self.name("j"));
        if let Some(row) = self.inside.as_ref().and_then(|inside| inside.row.clone()).filter(|_| self.dice.percent(6)) {
            n = expression!(ty, "($ - {row})", n);
        }
        let (step, is_signed) = (self.dice.pick(&[1, 1, 1, 2, 3, 4]), ty.class == Class::Signed);
        let from_zero = statement!("let {i}: {ty} = 0;");
        let whole = match shape {
            1 if is_signed => statement!("for {i} in 0..=$ - 1 {{$}}", n, body),
            2 => {
                let first = self.offset();
                statement!("for {i} in $..$ {{$}}", self.read(first), n, body)
            }
            3 => statement!("for {i} in 0..$ step {step} {{$}}", n, body),
            4 if is_signed => statement!("for {i} in $ - 1..=0 step -{step} {{$}}", n, body),
            4 | 5 => statement!("for {j} in $..0 step -1 {{ let {i} = {j} - 1;$}}", n, body),
            6 => {
                let bias = self.parameter("bias", ty, Role::Bias, 1);
                let (low, inclusive) = (self.program.parameters[bias].name.clone(), self.dice.pick(&["", "", "="]));
                let less = if inclusive.is_empty() { "" } else { " - 1" };
                statement!("for {j} in {low}..{inclusive}{low} + ${less} {{ let {i} = {j} - {low};$}}", n, body)
            }
            7 => {
                let count = *self.program.fixed_count.get_or_insert(self.dice.pick(&[1, 3, 4, 8, 16, 31, 32, 64, 100]));
                statement!("for {i} in 0{ty}..{count} {{$}}", body)
            }
            8 => {
                let element = self.number_type(1);
                let segment = self.segment(element, false);
                let (s, size) = (self.program.parameters[segment].name.clone(), element.bytes());
                self.usage(segment).reaches.push(Reach { fixed: size, step: size, ..Reach::default() });
                let length = expression!(Type::I64, "{s}.{element}.len").cast(ty);
                statement!("for {i} in 0..min($, $) {{$}}", n, length, body)
            }
            9 => return vec![statement!("let {i} = $;", n), statement!("while {i} > 0 {{ {i} -= 1;$}}", body)],
            10 => {
                let header = statement!("while {j} < $ {{ let {i} = {j}; {j} += 1;$}}", n, body);
                return vec![statement!("let {j}: {ty} = 0;"), header];
            }
            11 | 12 => return self.observed(i, from_zero, statement!("while {i} < $ {{$ {i} += {step}; }}", n, body)),
            13 => return self.observed(i, from_zero, statement!("while {i} != $ {{$ {i} += 1; }}", n, body)),
            14 => {
                let whole = statement!(
                    "if $ > 0 {{ while true {{$ {i} += 1; if {i} >= $ {{ break; }} }} }}",
                    n.clone(),
                    body,
                    n
                );
                return self.observed(i, from_zero, whole);
            }
            15 => {
                let start = statement!("let {i}: {ty} = 0; let {j} = $;", n);
                return self.observed(i, start, statement!("while {j} > 0 {{$ {i} += 1; {j} -= 1; }}", body));
            }
            16 if is_signed => {
                let start = statement!("let {i} = $ - 1;", n);
                return self.observed(i, start, statement!("while {i} >= 0 {{$ {i} -= {step}; }}", body));
            }
            18 => {
                let stride = self.parameter("stride", ty, Role::Stride, 2);
                let whole = statement!("while {i} < $ {{$ {i} += $; }}", n, body, self.read(stride));
                return self.observed(i, from_zero, whole);
            }
            19 => {
                let (start, order) =
                    (statement!("let {i}: {ty} = 0; let {j} = $;", n), self.dice.pick(&["<", "<", "<=", "!="]));
                return self.observed(
                    &j,
                    start,
                    statement!("while {i} {order} {j} {{$ {i} += 1; {j} -= {step}; }}", body),
                );
            }
            20 | 21 => {
                let other = self.integer_type();
                let tests = [
                    format!("{i} + {step} <= $"),
                    format!("$ - {i} >= {step}"),
                    format!("{i} * {step} < $"),
                    format!("!({i} >= $)"),
                    format!("({i} as {other}) < ($ as {other})"),
                ];
                let text = format!("while {} {{$ {i} += {step}; }}", self.dice.pick(&tests));
                return self.observed(i, from_zero, Node { text, ..statement!("", n, body) });
            }
            22 => {
                let bias = self.parameter("bias", ty, Role::Bias, 1);
                let (low, order) = (self.program.parameters[bias].name.clone(), self.dice.pick(&["<", "<=", "!="]));
                let whole =
                    statement!("while {j} {order} {low} + $ {{ let {i} = {j} - {low};$ {j} += {step}; }}", n, body);
                return self.observed(&j, statement!("let {j} = {low};"), whole);
            }
            23 => {
                let order = self.dice.pick(&["==", ">="]);
                let whole = statement!("while true {{$ if {i} + 1 {order} $ {{ break; }} {i} += 1; }}", body, n);
                return self.observed(i, from_zero, whole);
            }
            _ => match test {
                Some(test) => {
                    return self.observed(
                        i,
                        from_zero,
                        statement!("while {i} < $ && $ {{$ {i} += 1; }}", n, test, body),
                    );
                }
                None => statement!("for {i} in 0..$ {{$}}", n, body),
            },
        };
        vec![whole]
    }

    /// A `while` loop, whose counter may be looked at afterwards.
    fn observed(&mut self, counter: &str, start: Node, whole: Node) -> Vec<Node> {
        let counter = super::Variable { name: counter.into(), ty: self.counter, is_mutable: false };
        [start, whole].into_iter().chain(self.dice.percent(50).then(|| self.output(&counter))).collect()
    }

    /// A loop of constant length inside another, as over the taps of a filter.
    pub(super) fn few_trips(&mut self) -> Vec<Node> {
        let (ty, counter, tap, trips) =
            (self.value_type(), self.counter, self.name("tap"), self.dice.pick(&[1, 2, 3, 3, 4, 5, 8, 9]));
        let (start, step) = (self.leaf(ty), self.dice.pick(&[1, 1, trips]));
        let (total, declaration) = self.declare(start, ty, true);
        let (total, segment, Index { node, reach }) = (total.name, self.segment(ty, false), self.linear(step, 0));
        let index =
            Index { node: expression!(counter, "($ + {tap})", node), reach: Reach { fixed: trips - 1, ..reach } };
        let body = self.scoped(|this| {
            this.scope.push(super::Variable { name: tap.clone(), ty: counter, is_mutable: false });
            let sample = this.place(segment, ty, index).into_load(ty);
            let sum = statement!("{total} += $ * $;", sample, this.leaf(ty));
            let more = match this.dice.below(6) {
                0 => vec![statement!("if $ {{ break; }}", this.condition())],
                1 => vec![statement!("if $ {{ {total} = $; }}", this.condition(), this.value(ty))],
                2 if this.spend() => this.loop_statement(),
                _ => Vec::new(),
            };
            Node::block([sum].into_iter().chain(more))
        });
        let whole = match self.dice.below(5) {
            0 => statement!("for {tap} in 0{counter}..={trips} - 1 {{$}}", body),
            1 => statement!("for {tap} in {trips}{counter} - 1..=0 step -2 {{$}}", body),
            _ => statement!("for {tap} in 0{counter}..{trips} {{$}}", body),
        };
        vec![declaration, whole, statement!("$ = {total};", self.target(ty))]
    }

    /// Every row adds to the same place, as in a product of matrices, so rows can be jammed.
    fn row_update(&mut self) -> Vec<Node> {
        let (ty, op) = (self.theme, self.dice.pick(&["+", "+", "-", "*", ""]));
        let (segment, index) = (self.segment(ty, true), self.linear(1, 0));
        vec![statement!("$ {op}= $ * $;", self.place(segment, ty, index), self.leaf(ty), self.load(ty))]
    }

    /// What the inner loop carries is either made afresh for each row or kept through the nest.
    pub(super) fn nest(&mut self) -> Vec<Node> {
        let (y, z, rows) = (self.name("y"), self.name("z"), self.rows());
        let (write_body, ty): (Body<'w>, _) =
            (if self.dice.percent(25) { Self::row_update } else { Self::loop_body }, self.theme);
        let mut inner = self.scoped(|this| {
            let index = Index { node: expression!(this.counter, "{y}"), reach: Reach { fixed: 8, ..Reach::default() } };
            let mut statements = Vec::new();
            if this.dice.percent(35) {
                let segment = this.segment(ty, false);
                let weight = this.place(segment, ty, index).into_load(ty);
                statements.push(this.declare(weight, ty, false).1);
            }
            [statements, this.counted_loop(Some(y.clone()), write_body)].concat()
        });
        let is_declaration = |statement: &&Node| statement.text.starts_with("let v") && !statement.mentions(&y);
        let kept = if self.dice.percent(50) { inner.iter().take_while(is_declaration).count() } else { 0 };
        let mut statements: Vec<Node> = inner.drain(..kept).collect();
        if self.dice.percent(10) {
            inner.extend(self.counted_loop(Some(y.clone()), Self::loop_body));
        }
        let body = Node::block(inner);
        statements.push(match self.dice.below(8) {
            0 => statement!("for {y} in 1..$ {{$}}", rows, body),
            1 => statement!("for {z} in $..0 step -1 {{ let {y} = {z} - 1;$}}", rows, body),
            2 => statement!("for {z} in 0..3 {{ for {y} in 0..$ {{$}} }}", rows, body),
            3 => statement!("for {y} in 0..$ {{ for {z} in 0..$ {{$}} }}", rows.clone(), rows, body),
            _ => statement!("for {y} in 0..$ {{$}}", rows, body),
        });
        statements
    }

    /// The loop of [`Family::Aliasing`](crate::program::Family::Aliasing). Its first segment is the source.
    pub(super) fn copy_loop(&mut self) -> Node {
        let (ty, n) = (self.integer_type(), self.count());
        let [source, target] = [false, true].map(|is_written| {
            let segment = self.new_segment(ty);
            let reaches = vec![Reach { fixed: ty.bytes(), step: ty.bytes(), ..Reach::default() }];
            *self.usage(segment) = Usage { reaches, is_written, ..Default::default() };
            self.program.parameters[segment].name.clone()
        });
        let op = self.dice.pick(&["+", "^", "-"]);
        statement!("for i in 0..$ {{ {target}.{ty}[i] = {source}.{ty}[i] {op} $; }}", n, self.invariant(ty))
    }
}
