//! Many short lists in two flat arrays.

use super::{Arena, Vec};
use crate::stop::Result;

const END: u32 = u32::MAX;

/// A list for each number below some count. Each gives its latest item first.
pub struct Lists<'a, T> {
    heads: &'a mut [u32],
    links: Vec<'a, (T, u32)>,
}

impl<'a, T: Copy> Lists<'a, T> {
    pub fn new(count: usize, arena: Arena<'a>) -> Result<Self> {
        Ok(Lists { heads: arena.filled(count, END)?, links: arena.vec() })
    }

    pub fn push(&mut self, list: usize, item: T) -> Result {
        self.links.try_push((item, self.heads[list]))?;
        self.heads[list] = self.links.len() as u32 - 1;
        Ok(())
    }

    pub fn get(&self, list: usize) -> impl Iterator<Item = T> {
        let mut at = self.heads[list];
        core::iter::from_fn(move || {
            let item;
            (item, at) = *self.links.get(at as usize)?;
            Some(item)
        })
    }

    pub fn latest(&self, list: usize) -> Option<T> {
        self.get(list).next()
    }

    /// How many items there are in all.
    pub fn total(&self) -> usize {
        self.links.len()
    }
}
