//! Where a box must be made early so that its identity is kept.
//!
//! Passing a box to a parameter may give it a second name, and if it is not made yet, each name would later make an
//! object of its own. Names between which such a box can pass form a *web*. A box from the host joins none.
//!
//! A use is *blind* if it cannot tell: it is a return or a state, so the call ends there; it has no other name of
//! the web; and no box of the web can have gone to a host function before. The host then sees only one object that was
//! made for the web. Every other use but `Unbox` is *telling*, and so is passing to a parameter with a telling use.
//!
//! The invariant is that a box that is not made has at most one name with a telling use ahead. Only an edge can break
//! it: by passing a name to such a parameter and either to another, or while the name itself still has such a use
//! ahead. There the box is made first.

use crate::arena::{Arena, Lists, Sets, Vec};
use crate::error::Site;
use crate::ir::{Block, Cfg, Exit, Function, Op, Value};
use crate::remark::{Remark, Remarks, What};
use crate::stop::Result;

/// How many blocks the searches for telling uses may visit, for each instruction. Past that, one is assumed.
const BUDGET: usize = 64;

/// A `Box` that may reach a name.
#[derive(Clone, Copy)]
pub struct Origin {
    pub vector_type: u16,
    pub site: Site,
}

/// The costliest thing that may become of a box.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Removed,
    InState,
    Returned,
    Passed,
    Shared,
}

#[derive(Clone, Copy)]
struct Name {
    origin: Option<Origin>,
    /// A `Box` outside `#[value_boxes]` may reach it.
    keeps_identity: bool,
    is_telling: bool,
    fate: Fate,
}

/// The jump at the end of `from` passes `arg` to `param`.
#[derive(Clone, Copy)]
struct Edge {
    from: Block,
    arg: Value,
    param: Value,
}

pub struct Names<'s> {
    f: &'s Function<'s>,
    cfg: &'s Cfg<'s>,
    names: &'s mut [Name],
    by_arg: Lists<'s, Edge>,
    by_param: Lists<'s, Edge>,
    /// For each name, the blocks that have a telling use of it.
    telling_uses: Lists<'s, Block>,
    /// For each block, the names that are made before its jump.
    made_early: Lists<'s, Value>,
    pending: Vec<'s, Value>,
}

impl<'s> Names<'s> {
    pub fn analyse(f: &'s Function<'s>, cfg: &'s Cfg<'s>, scratch: Arena<'s>) -> Result<Self> {
        let blank = Name { origin: None, keeps_identity: false, is_telling: false, fate: Fate::Removed };
        let mut names = Names {
            f,
            cfg,
            names: scratch.filled(f.value_count(), blank)?,
            by_arg: Lists::new(f.value_count(), scratch)?,
            by_param: Lists::new(f.value_count(), scratch)?,
            telling_uses: Lists::new(f.value_count(), scratch)?,
            made_early: Lists::new(f.block_count(), scratch)?,
            pending: scratch.vec(),
        };
        names.list_edges()?;
        let mut webs = names.spread_origins(scratch)?;
        names.classify_uses(&mut webs, scratch)?;
        names.spread_back()?;
        names.find_sharing_edges(scratch)?;
        names.spread_back()?;
        Ok(names)
    }

    /// None if the name always has an object from the host.
    pub fn origin(&self, name: Value) -> Option<Origin> {
        self.names[name.index()].origin
    }

    pub fn is_made_on_edge(&self, name: Value, from: Block) -> bool {
        self.made_early.get(from.index()).any(|made| made == name)
    }

    pub fn explain(&self, remarks: &mut Remarks) -> Result {
        for value in self.f.bodies(self.cfg.order()).filter(|&value| self.f[value].op == Op::Box) {
            let kept = |why| What::BoxKept { why };
            let what = match self.names[value.index()].fate {
                Fate::Removed => What::BoxRemoved,
                Fate::InState => kept("a state names it, so it is made if the call leaves to the host"),
                Fate::Returned => kept("it may be returned, and is made only then"),
                Fate::Passed => kept("it may be passed to a host function, and is made only then"),
                Fate::Shared => {
                    kept("two variables may share it, and its identity is seen; #[value_boxes] gives that up")
                }
            };
            remarks.try_push(Remark { site: Exit::unpack(self.f[value].imm).site, what })?;
        }
        Ok(())
    }

    fn list_edges(&mut self) -> Result {
        let f = self.f;
        for &from in self.cfg.order() {
            let [to] = *f.successors(from) else { continue };
            for (&arg, &param) in f.passed(from).iter().zip(f.params(to)) {
                if f.ty(arg).is_box() {
                    self.by_arg.push(arg.index(), Edge { from, arg, param })?;
                    self.by_param.push(param.index(), Edge { from, arg, param })?;
                }
            }
        }
        Ok(())
    }

    /// Follows each `Box` to the names that it reaches, and gives their webs.
    fn spread_origins(&mut self, scratch: Arena<'s>) -> Result<Sets<'s>> {
        let mut webs = Sets::new(self.f.value_count(), scratch)?;
        for value in self.f.bodies(self.cfg.order()).filter(|&value| self.f[value].op == Op::Box) {
            let (Exit { number, site, .. }, name) = (Exit::unpack(self.f[value].imm), &mut self.names[value.index()]);
            name.origin = Some(Origin { vector_type: number & !Exit::VALUE_BOX, site });
            name.keeps_identity = number & Exit::VALUE_BOX == 0;
            self.pending.try_push(value)?;
        }
        while let Some(arg) = self.pending.pop() {
            let Name { origin, keeps_identity, .. } = self.names[arg.index()];
            for Edge { param, .. } in self.by_arg.get(arg.index()) {
                webs.unite(arg.index(), param.index());
                let name = &mut self.names[param.index()];
                if name.origin.is_none() || keeps_identity && !name.keeps_identity {
                    (name.origin, name.keeps_identity) = (name.origin.or(origin), keeps_identity);
                    self.pending.try_push(param)?;
                }
            }
        }
        Ok(webs)
    }

    fn classify_uses(&mut self, webs: &mut Sets, scratch: Arena) -> Result {
        let (f, cfg) = (self.f, self.cfg);
        let first_escapes = self.first_escapes(webs, scratch)?;
        // For each web, the latest instruction that has one of its names, and that name, or none if it has several.
        let seen = scratch.filled(f.value_count(), (Value::NONE, Value::NONE))?;
        for user in f.walk(cfg.order()).filter(|&user| !matches!(f[user].op, Op::Jump | Op::Unbox)) {
            let (op, block, state_at) = (f[user].op, f[user].block, f.own_args(user).len());
            let boxes = || f.args(user).iter().copied().enumerate().filter(|&(_, arg)| f.ty(arg).is_box());
            for (_, name) in boxes() {
                let seen = &mut seen[webs.leader(name.index())];
                *seen = (user, if seen.0 != user || seen.1 == name { name } else { Value::NONE });
            }
            for (position, name) in boxes() {
                let fate = match op {
                    Op::Eq => Fate::Removed,
                    Op::Return => Fate::Returned,
                    _ if position < state_at => Fate::Passed,
                    _ => Fate::InState,
                };
                let web = webs.leader(name.index());
                let ends_call = matches!(fate, Fate::Returned | Fate::InState);
                let is_blind = ends_call && seen[web].1 == name && cfg.position(block) < first_escapes[web] as usize;
                if !is_blind {
                    self.telling_uses.push(name.index(), block)?;
                }
                self.raise(name, !is_blind, fate)?;
            }
        }
        Ok(())
    }

    /// For each web, a position in the order of blocks before which none of its boxes has gone to a host function.
    /// Only a back edge leads to a lower position, and none leads below the header of the outermost loop.
    fn first_escapes<'t>(&self, webs: &mut Sets, scratch: Arena<'t>) -> Result<&'t [u32]> {
        let (f, cfg) = (self.f, self.cfg);
        let (firsts, lowest) = (scratch.filled(f.value_count(), u32::MAX)?, scratch.filled(f.block_count(), 0)?);
        for &block in cfg.order() {
            lowest[block.index()] =
                lowest.get(cfg.around(block).index()).copied().unwrap_or(cfg.position(block) as u32);
            for &call in f.body(block).iter().filter(|&&value| matches!(f[value].op, Op::CallHost | Op::CallPure)) {
                for arg in f.own_args(call) {
                    let first = &mut firsts[webs.leader(arg.index())];
                    *first = lowest[block.index()].min(*first);
                }
            }
        }
        Ok(firsts)
    }

    fn raise(&mut self, value: Value, is_telling: bool, fate: Fate) -> Result {
        if self.names[value.index()].raise(is_telling, fate) {
            self.pending.try_push(value)?;
        }
        Ok(())
    }

    /// What holds of a parameter's uses holds of its arguments'.
    fn spread_back(&mut self) -> Result {
        while let Some(param) = self.pending.pop() {
            let Name { is_telling, fate, .. } = self.names[param.index()];
            for Edge { arg, .. } in self.by_param.get(param.index()) {
                if self.names[arg.index()].raise(is_telling, fate) {
                    self.pending.try_push(arg)?;
                }
            }
        }
        Ok(())
    }

    fn find_sharing_edges(&mut self, scratch: Arena) -> Result {
        let f = self.f;
        let mut ahead = Ahead {
            live: scratch.filled(f.block_count(), Value::NONE)?,
            pending: scratch.vec(),
            budget: BUDGET * f.value_count(),
        };
        for name in f.values() {
            let Name { origin: Some(origin), keeps_identity, .. } = self.names[name.index()] else { continue };
            let is_telling = |edge: &Edge| keeps_identity && self.names[edge.param.index()].is_telling;
            let telling_edges = || self.by_arg.get(name.index()).filter(is_telling).map(|edge| edge.from);
            let is_exact = telling_edges().next().is_none()
                || ahead.mark(f, self.cfg, name, self.telling_uses.get(name.index()).chain(telling_edges()))?;
            let (mut passed_from, mut is_shared) = (Block::NONE, false);
            for edge in self.by_arg.get(name.index()) {
                let has_second_name = is_telling(&edge)
                    && (core::mem::replace(&mut passed_from, edge.from) == edge.from
                        || !is_exact
                        || ahead.live[f[edge.param].block.index()] == name);
                // Signed and unsigned boxes can meet in a slot of a state, and the allocator tells them apart.
                let changes_type = self.origin(edge.param).is_some_and(|other| other.vector_type != origin.vector_type);
                if (has_second_name || changes_type) && self.made_early.latest(edge.from.index()) != Some(name) {
                    self.made_early.push(edge.from.index(), name)?;
                    is_shared = true;
                }
            }
            if is_shared {
                self.raise(name, false, Fate::Shared)?;
            }
        }
        Ok(())
    }
}

impl Name {
    /// Whether that changed anything.
    fn raise(&mut self, is_telling: bool, fate: Fate) -> bool {
        let before = (self.is_telling, self.fate);
        (self.is_telling, self.fate) = (self.is_telling | is_telling, self.fate.max(fate));
        before != (self.is_telling, self.fate)
    }
}

/// Finds the blocks at whose start a name has a telling use ahead.
struct Ahead<'s> {
    /// The latest name that each block was marked for.
    live: &'s mut [Value],
    pending: Vec<'s, Block>,
    budget: usize,
}

impl Ahead<'_> {
    /// Walks back from the uses to the definition. Gives false if the budget ran out.
    fn mark(&mut self, f: &Function, cfg: &Cfg, name: Value, mut uses: impl Iterator<Item = Block>) -> Result<bool> {
        self.pending.clear();
        uses.try_for_each(|block| self.pending.try_push(block))?;
        while let Some(block) = self.pending.pop() {
            if block != f[name].block && core::mem::replace(&mut self.live[block.index()], name) != name {
                let Some(left) = self.budget.checked_sub(cfg.preds(block).len()) else { return Ok(false) };
                self.budget = left;
                self.pending.try_extend_from_slice(cfg.preds(block))?;
            }
        }
        Ok(true)
    }
}
