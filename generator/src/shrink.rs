//! Makes a failing case smaller, one step at a time, for as long as it keeps failing.

use crate::check::Case;
use crate::inputs::{Argument, Fill};
use crate::program::Role;
use crate::tree::{Kind, Node};

pub fn shrink(mut case: Case, still_fails: impl Fn(&Case) -> bool) -> Case {
    // What such a case expects holds only for the program and the input as they are.
    let mut has_shrunk = case.input.path.is_none();
    while std::mem::take(&mut has_shrunk) {
        for step in [smaller_body, fewer_helpers, simpler_input, fewer_options] {
            let mut at = 0;
            while let Some(candidates) = step(&case, at) {
                match candidates.into_iter().find(&still_fails) {
                    Some(smaller) => (case, has_shrunk) = (smaller, true),
                    None => at += 1,
                }
            }
        }
    }
    case
}

/// The node at a position in preorder.
fn nth<'n>(node: &'n mut Node, position: &mut usize) -> Option<&'n mut Node> {
    let Some(rest) = position.checked_sub(1) else { return Some(node) };
    *position = rest;
    node.children.iter_mut().find_map(|child| nth(child, position))
}

/// The topmost nodes of one kind below `node`.
fn nearest(node: &Node, kind: Kind) -> Vec<Node> {
    node.children
        .iter()
        .flat_map(|child| if child.kind == kind { vec![child.clone()] } else { nearest(child, kind) })
        .collect()
}

fn replacements(node: &Node) -> Vec<Node> {
    match node.kind {
        Kind::Expression(ty) => {
            let literals = [0, 1].map(|value| Node::literal(ty, ty.encode(value)));
            if literals.contains(node) { Vec::new() } else { [nearest(node, node.kind), literals.into()].concat() }
        }
        Kind::Block => {
            let statements = &node.children;
            let with =
                |at: usize, middle: &[Node]| Node::block([&statements[..at], middle, &statements[at + 1..]].concat());
            let without = (0..statements.len()).rev().map(|at| with(at, &[]));
            let unwrapped = |at: usize| {
                nearest(&statements[at], Kind::Block).into_iter().map(move |inner| with(at, &inner.children))
            };
            without.chain((0..statements.len()).flat_map(unwrapped)).collect()
        }
        Kind::Other => Vec::new(),
    }
}

fn changed(case: &Case, change: impl FnOnce(&mut Case)) -> Case {
    let mut copy = case.clone();
    change(&mut copy);
    copy
}

fn smaller_body(case: &Case, at: usize) -> Option<Vec<Case>> {
    let replace =
        |node: Node| changed(case, |case| *nth(&mut case.program.body, &mut { at }).expect("it was found") = node);
    Some(replacements(nth(&mut case.program.body.clone(), &mut { at })?).into_iter().map(replace).collect())
}

fn fewer_helpers(case: &Case, at: usize) -> Option<Vec<Case>> {
    (at < case.program.helpers.children.len())
        .then(|| vec![changed(case, |case| _ = case.program.helpers.children.remove(at))])
}

fn fewer_options(case: &Case, at: usize) -> Option<Vec<Case>> {
    (at < case.options.len()).then(|| vec![changed(case, |case| _ = case.options.remove(at))])
}

fn simpler_input(case: &Case, at: usize) -> Option<Vec<Case>> {
    let Some(parameter) = case.program.parameters.get(at) else {
        let calm = (case.input.interrupts > 0).then(|| changed(case, |case| case.input.interrupts = 0));
        return (at == case.program.parameters.len()).then(|| calm.into_iter().collect());
    };
    Some(match case.input.arguments[at] {
        Argument::Scalar(bits) if parameter.ty.is_int() && !matches!(parameter.role, Role::Bias) => {
            let value = parameter.ty.integer(bits);
            let steps = [0, value / 2, value - value / 8, value - value.signum()];
            let smaller =
                steps.into_iter().filter(|&smaller| smaller != value && (value.abs() < 1 << 17 || smaller == 0));
            smaller
                .map(|value| changed(case, |case| case.input.arguments[at] = Argument::Scalar(value as u64)))
                .collect()
        }
        Argument::Segment(view)
            if case.input.buffers[view.buffer].fill != Fill::Zero
                && case.program.family != crate::Family::Reassociated =>
        {
            let plainer =
                [Fill::Zero, Fill::Ramp(1)].into_iter().filter(|&fill| fill != case.input.buffers[view.buffer].fill);
            plainer.map(|fill| changed(case, |case| case.input.buffers[view.buffer].fill = fill)).collect()
        }
        _ => Vec::new(),
    })
}
