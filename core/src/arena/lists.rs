//! Many short lists in two flat arrays.

use super::{Arena, Box, Vec};
use crate::stop::Result;

const END: u32 = u32::MAX;

/// A list for each number below some count. Each gives its latest item first.
pub struct Lists<'a, T>(Box<'a, Arrays<'a, T>>);

struct Arrays<'a, T> {
    heads: &'a mut [u32],
    links: Vec<'a, (T, u32)>,
}

impl<'a, T: Copy + 'a> Lists<'a, T> {
    pub fn new(count: usize, arena: Arena<'a>) -> Result<Self> {
        arena.boxed(Arrays { heads: arena.filled(count, END)?, links: arena.vec() }).map(Lists)
    }

    pub fn push(&mut self, list: usize, item: T) -> Result {
        let Arrays { heads, links } = &mut *self.0;
        links.try_push((item, heads[list]))?;
        heads[list] = links.len() as u32 - 1;
        Ok(())
    }

    pub fn get(&self, list: usize) -> impl Iterator<Item = T> {
        let mut at = self.0.heads[list];
        core::iter::from_fn(move || {
            let item;
            (item, at) = *self.0.links.get(at as usize)?;
            Some(item)
        })
    }

    pub fn latest(&self, list: usize) -> Option<T> {
        self.get(list).next()
    }

    /// How many items there are in all.
    pub fn total(&self) -> usize {
        self.0.links.len()
    }
}
