//! `run --time`. Every timed call starts from the same memory, since a kernel's speed may depend on its data.

use std::cell::Cell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use segjit::{Context, Function, Options};

use super::Call;
use super::arguments::View;
use crate::inspect::isa_name;

/// A sample is long enough for the clock's own cost not to matter.
const SAMPLE: Duration = Duration::from_micros(20);
const BUDGET: Duration = Duration::from_millis(200);
const LEAST_SAMPLES: usize = 3;

/// Writable segments, and what they held.
pub struct Snapshot<'a>(Vec<(&'a [Cell<u8>], Vec<u8>)>);

impl<'a> Snapshot<'a> {
    pub fn take(views: &[View<'a>]) -> Self {
        let writable =
            views.iter().filter_map(|view| if let View::Writable(cells) = *view { Some(cells) } else { None });
        Snapshot(writable.map(|cells| (cells, cells.iter().map(Cell::get).collect())).collect())
    }

    fn keep_changed(&mut self) {
        self.0.retain(|(cells, bytes)| !cells.iter().map(Cell::get).eq(bytes.iter().copied()));
    }

    #[inline(never)]
    fn restore(&self) {
        for (cells, bytes) in black_box(&self.0) {
            cells.iter().zip(bytes).for_each(|(cell, &byte)| cell.set(byte));
        }
    }
}

/// Times the call under both sets of options. It leaves memory as one call under the second does.
pub fn compare<'a>(
    call: &Call<'a>,
    cx: &mut Context<'a>,
    mut before: Snapshot,
    options: [Options; 2],
) -> Result<String> {
    before.keep_changed();
    call.host.is_quiet.set(true);
    let (slow, fast) = (call.compile(cx, options[0])?, call.compile(cx, options[1])?);
    let compiling = least(|| {
        let start = Instant::now();
        call.compile(cx, options[1]).map(|_| start.elapsed())
    })?;
    let (slow_time, fast_time) = (seconds(call, cx, &slow, &before)?, seconds(call, cx, &fast, &before)?);
    let (isa, ratio) = (isa_name(fast.isa()), slow_time / fast_time);
    let (fast_time, slow_time, compiling) = (show(fast_time), show(slow_time), show(compiling.as_secs_f64()));
    Ok(format!(
        "time: {fast_time} a call on {isa}, {ratio:.1}x the speed of --opt none ({slow_time}); compiled in {compiling}"
    ))
}

/// Short calls are timed in batches, and the cost of restoring memory between them is taken off.
fn seconds(call: &Call, cx: &mut Context, function: &Function, before: &Snapshot) -> Result<f64> {
    let boxes = call.host.box_count();
    let mut sample = |batch: u32, calls: bool| -> Result<Duration> {
        call.host.keep_boxes(boxes);
        before.restore();
        let start = Instant::now();
        for turn in 0..batch {
            if turn > 0 {
                before.restore();
            }
            if calls {
                cx.call(function, &call.arguments).map_err(|trap| call.report(&trap))?;
            }
        }
        Ok(start.elapsed())
    };
    let mut batch = 1;
    while sample(batch, true)? < SAMPLE || sample(batch, true)? < SAMPLE {
        batch *= 2;
    }
    let overhead = if batch == 1 { Duration::ZERO } else { least(|| sample(batch, false))? };
    let total = least(|| sample(batch, true))?.saturating_sub(overhead);
    Ok((total.as_secs_f64() / f64::from(batch)).max(1e-10))
}

fn least(mut sample: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let (start, mut best, mut count) = (Instant::now(), Duration::MAX, 0);
    while count < LEAST_SAMPLES || count < 1000 && start.elapsed() < BUDGET {
        (best, count) = (best.min(sample()?), count + 1);
    }
    Ok(best)
}

fn show(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:.1} us", seconds * 1e6),
        ..1.0 => format!("{:.1} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}
