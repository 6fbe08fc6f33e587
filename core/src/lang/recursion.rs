//! Calls are inlined, so none may lead back to its own function, even where nothing that is compiled calls it.

use super::diagnostic::{Source, Span, invalid};
use super::items::File;
use crate::arena::Arena;
use crate::error::Result;

/// A call between two items of the file.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub caller: usize,
    pub callee: usize,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    OnPath,
    Done,
}

/// Searches depth first. The calls of one function are consecutive; some functions' calls may be listed twice.
pub(super) fn refuse(source: &Source, file: &File, calls: &[Call], arena: Arena) -> Result {
    let next_call = arena.filled(file.items.len(), calls.len())?;
    for (at, call) in calls.iter().enumerate().rev() {
        next_call[call.caller] = at;
    }
    let (visits, mut path) = (arena.filled(file.items.len(), Visit::NotYet)?, arena.vec());
    for start in calls.iter().map(|call| call.caller) {
        path.try_push(start)?;
        while let Some(&caller) = path.last() {
            let Some(call) = calls.get(next_call[caller]).filter(|call| call.caller == caller) else {
                visits[caller] = Visit::Done;
                path.pop();
                continue;
            };
            visits[caller] = Visit::OnPath;
            next_call[caller] += 1;
            match visits[call.callee] {
                Visit::NotYet => path.try_push(call.callee)?,
                Visit::Done => {}
                Visit::OnPath => {
                    let name = source.quote(call.span);
                    return Err(invalid!(
                        source,
                        call.span,
                        "this call of {name} is recursive, and calls are inlined: write a loop"
                    ));
                }
            }
        }
    }
    Ok(())
}
