//! How the lanes of each access lie in memory.

use super::Setting;
use crate::arena::Arena;
use crate::ir::{Op, Type};
use crate::loops::analysis::{Access, Analysis, Evolution};
use crate::loops::arithmetic::Stride;
use crate::loops::recipe::{Home, Id, Kind, Recipe};
use crate::stop::Result;

/// Wider records waste most of what is loaded.
const MAX_FIELDS: i64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placed {
    /// No node makes the access.
    Unused,
    /// At one address.
    Fixed,
    /// Side by side.
    Dense,
    /// It is number `field` of a record of `fields` elements, counting from the first that the access's group touches.
    /// The group is the loads, or the stores, of one record; `used` has a bit for each field of it.
    Record { fields: u8, field: u8, used: u8 },
    /// Side by side, but only the lanes of its mask.
    Compressed,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub placed: Placed,
    /// In bytes.
    pub stride: i64,
    /// The stride is known only at run time, and must be tested.
    pub is_assumed: bool,
    /// The target cannot mask or compress this store, so the lanes of its mask are stored one at a time.
    pub is_by_lanes: bool,
    /// The group of this store is computed as its records lie in memory. See `records`.
    pub is_rolled: bool,
    /// When the access is made, among the nodes. A group of stores is made with the last of them.
    pub time: u16,
}

impl Layout {
    fn new(placed: Placed, stride: i64) -> Layout {
        Layout { placed, stride, is_assumed: false, is_by_lanes: false, is_rolled: false, time: 0 }
    }
}

fn is_record(analysis: &Analysis, access: &Access) -> bool {
    matches!(analysis.stream(access).evolution, Evolution::Linear(Stride::Known(stride)) if stride.abs() != i64::from(access.ty.bytes()))
}

pub fn has_records(analysis: &Analysis) -> bool {
    analysis.accesses.iter().any(|access| is_record(analysis, access))
}

pub fn mostly_falls(analysis: &Analysis, layouts: &[Layout]) -> bool {
    let weight = |(access, layout): (&Access, &Layout)| match layout.placed {
        _ if layout.is_by_lanes => i64::from(u32::MAX),
        Placed::Dense => layout.stride.signum() * i64::from(access.ty.bytes()),
        Placed::Compressed => i64::from(u32::MAX),
        _ => 0,
    };
    analysis.accesses.iter().zip(layouts).map(weight).sum::<i64>() < 0
}

pub(super) fn lay_out<'a>(
    analysis: &Analysis,
    recipe: &Recipe,
    setting: Setting,
    arena: Arena<'a>,
) -> Result<&'a [Layout]> {
    let layouts = arena.filled(analysis.accesses.len(), Layout::new(Placed::Unused, 0))?;
    for (time, node) in recipe.nodes().enumerate() {
        if let Kind::Once(number) | Kind::Load(number) | Kind::Store(number) = node.kind {
            let access = &analysis.accesses[usize::from(number)];
            layouts[usize::from(number)] =
                Layout { time: time as u16, ..place(analysis, access, node.args[0] != Id::NONE, setting)? };
        }
    }
    for carried in recipe.carried.iter() {
        if let Home::Memory(number) = carried.home {
            layouts[usize::from(number)].placed = Placed::Fixed;
        }
    }
    for number in 0..layouts.len() {
        if let Placed::Record { used: 0, .. } = layouts[number].placed {
            group(analysis, layouts, number, setting)?;
        }
    }
    super::records::roll(analysis, recipe, layouts);
    Ok(layouts)
}

/// Without cheap masks, a group of stores that leaves a gap is made record by record, if its fields are side by side and
/// make one integer. Gives how many they are.
pub fn run_of(placed: Placed, access: &Access, has_masks: bool) -> Option<u32> {
    let Placed::Record { fields, used, .. } = placed else { return None };
    let run = used.trailing_ones();
    let is_one_integer = u32::from(used) >> run == 0 && run.is_power_of_two() && run * access.ty.bytes() <= 8;
    (access.is_store && !has_masks && run < u32::from(fields) && is_one_integer).then_some(run)
}

#[inline(always)]
fn can_mask(op: Op, element: Type, setting: Setting) -> bool {
    setting.costs.masked_cost(op, element.with_lanes(setting.costs.vector_bits() / element.bits())).is_some()
}

fn place(analysis: &Analysis, access: &Access, is_masked: bool, setting: Setting) -> Result<Layout> {
    let size = i64::from(access.ty.bytes());
    let evolution = analysis.stream(access).evolution;
    // Masks that are not cheap are not trusted to keep an access off an unmapped page either.
    let is_maskable =
        setting.has_masks || access.is_store && access.is_unguarded && can_mask(Op::Store, access.ty, setting);
    let register = access.ty.with_lanes(setting.costs.vector_bits() / access.ty.bits());
    let is_compressed = matches!(evolution, Evolution::Cursor { .. });
    let is_by_lanes =
        is_masked && !is_maskable || is_compressed && setting.costs.cost(Op::Compress, register, register).is_none();
    let rises_densely = evolution.stride() == Some(Stride::Known(size));
    if is_by_lanes && !(is_masked && access.is_store && rises_densely && !setting.has_masks) {
        return Err(analysis.refuse(if is_masked {
            "it has a conditional access that this target cannot mask"
        } else {
            "this target cannot compress such elements"
        }));
    }
    let (placed, stride) = match evolution {
        Evolution::Fixed => (Placed::Fixed, 0),
        Evolution::Linear(Stride::Runtime(())) => (Placed::Dense, size),
        Evolution::Linear(Stride::Known(stride)) if stride.abs() == size => (Placed::Dense, stride),
        Evolution::Linear(Stride::Known(stride)) if stride % size != 0 => {
            return Err(analysis.refuse("its stride is no multiple of its elements"));
        }
        Evolution::Linear(Stride::Known(stride)) if stride.abs() / size > MAX_FIELDS => {
            return Err(analysis.refuse("its stride is too wide"));
        }
        Evolution::Linear(_) if is_masked && !setting.has_masks || !access.is_unguarded => {
            return Err(analysis.refuse("it has a conditional access with a stride"));
        }
        Evolution::Linear(Stride::Known(stride)) => {
            (Placed::Record { fields: (stride.abs() / size) as u8, field: 0, used: 0 }, stride)
        }
        Evolution::Cursor { .. } if rises_densely && access.is_store => (Placed::Compressed, size),
        _ => return Err(analysis.refuse("an address moves as the data says")),
    };
    let is_assumed = evolution == Evolution::Linear(Stride::Runtime(()));
    Ok(Layout { is_assumed, is_by_lanes, ..Layout::new(placed, stride) })
}

/// Makes a group of the lowest access that is like number `seed` and has none yet, and of those in its record.
fn group(analysis: &Analysis, layouts: &mut [Layout], seed: usize, setting: Setting) -> Result {
    let (like, stride) = (&analysis.accesses[seed], layouts[seed].stride.abs());
    let size = i64::from(like.ty.bytes());
    while let Placed::Record { fields, used: 0, .. } = layouts[seed].placed {
        let is_open = |(access, layout): &(&Access, &Layout)| {
            (access.stream, access.ty, access.is_store) == (like.stream, like.ty, like.is_store)
                && matches!(layout.placed, Placed::Record { used: 0, .. })
        };
        let open = || analysis.accesses.iter().zip(&*layouts).filter(is_open);
        let start = open().fold(like.offset, |start, (access, _)| start.min(access.offset));
        let field_of = |access: &Access| {
            Some(i64::from(access.offset - start)).filter(|at| at % size == 0 && *at < stride).map(|at| at / size)
        };
        let (mut used, mut last) = (0u8, 0);
        for (field, time) in open().filter_map(|(access, layout)| Some((field_of(access)?, layout.time))) {
            if like.is_store && used >> field & 1 != 0 {
                return Err(analysis.refuse("it stores to one field twice"));
            }
            (used, last) = (used | 1 << field, last.max(time));
        }
        let has_gaps = like.is_store && used.trailing_ones() != u32::from(fields);
        if has_gaps
            && !can_mask(Op::Store, like.ty, setting)
            && run_of(Placed::Record { fields, field: 0, used }, like, false).is_none()
        {
            return Err(analysis.refuse("its stores leave gaps that this target cannot mask"));
        }
        for (access, layout) in analysis.accesses.iter().zip(layouts.iter_mut()) {
            if let Some(field) = field_of(access).filter(|_| is_open(&(access, layout))) {
                layout.placed = Placed::Record { fields, field: field as u8, used };
                layout.time = if like.is_store { last } else { layout.time };
            }
        }
    }
    Ok(())
}
