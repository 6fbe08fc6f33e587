//! The builder, the promotion of variables and states, and the removal of boxes, through the public interface.

mod boxes;
mod errors;
mod flow;
mod generated;
mod heap;
mod host;
mod states;
mod vectors;

use segjit::{Context, Runtime};

/// A context for each engine that this machine has, the interpreter first.
fn engines(runtime: &Runtime) -> Vec<Context<'_>> {
    let context = |isa| {
        let mut cx = runtime.context().unwrap();
        cx.set_option("verify", "on").unwrap();
        cx.set_option("isa", isa).is_ok().then_some(cx)
    };
    ["interpreter", "avx2", "avx512", "neon"].into_iter().filter_map(context).collect()
}

/// The engines that generate code.
fn compilers(runtime: &Runtime) -> Vec<Context<'_>> {
    let compilers = engines(runtime).split_off(1);
    if compilers.is_empty() {
        eprintln!("skipped: this machine has only the interpreter");
    }
    compilers
}
