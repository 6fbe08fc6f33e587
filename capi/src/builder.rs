//! The builder. Each function takes a null one, and turns a bad argument into the builder's sticky error.

use core::ffi::c_char;
use core::mem::ManuallyDrop;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::Ordering::{Relaxed, Release};

use arrayvec::ArrayVec;
use segjit_core::arena::Arenas;
use segjit_core::build::{self, Attributes, Block, Callee, ForLoop, Indexing, MAX_PARAMS, Op, Type, Value, Variable};
use segjit_core::error;
use segjit_core::error::{Error, Result, Status};
use segjit_core::runtime::{Context, Function, Runtime};

use crate::function::compile;
use crate::{NULL_ARGUMENT, array, on_context, output, string};

pub const REASSOC: u32 = 1;
pub const VALUE_BOXES: u32 = 2;
pub const PURE: u32 = 4;

/// `sj_builder`.
pub struct Builder {
    /// It lives in `arenas`.
    inner: ManuallyDrop<build::Builder<'static>>,
    arenas: NonNull<Arenas>,
    runtime: &'static Runtime,
}

impl Builder {
    fn create(runtime: &'static Runtime) -> Result<NonNull<Builder>> {
        let memory = runtime.memory();
        let arenas = memory.place(Arenas::new(memory.0)?)?;
        // SAFETY: the arenas stay in place until the builder has been dropped.
        let inner = build::Builder::new(unsafe { arenas.as_ref() }.lasting()).map(ManuallyDrop::new);
        // SAFETY: if this fails, nothing refers to them.
        let inner = inner.inspect_err(|_| unsafe { memory.discard(arenas) })?;
        runtime.dependents.fetch_add(1, Relaxed);
        memory.place(Builder { inner, arenas, runtime })
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: both are dropped once, the arenas last.
        unsafe {
            ManuallyDrop::drop(&mut self.inner);
            self.runtime.memory().discard(self.arenas);
        }
        self.runtime.dependents.fetch_sub(1, Release);
    }
}

type This<'a> = Option<&'a mut Builder>;

/// Reads no argument once an error has stuck.
fn step<T: Default>(builder: This, job: impl FnOnce(&mut build::Builder<'static>) -> Result<T>) -> T {
    forward(builder, |b| b.attempt(job))
}

/// A step whose arguments are all for the inner builder to judge.
fn forward<T: Default>(builder: This, job: impl FnOnce(&mut build::Builder<'static>) -> T) -> T {
    builder.map(|builder| job(&mut builder.inner)).unwrap_or_default()
}

#[inline(always)]
fn ty(code: u32) -> Result<Type> {
    Type::from_code(code).ok_or(error!(InvalidProgram, "this number is not a type"))
}

unsafe fn signature(
    parameters: *const u32,
    count: usize,
    result: u32,
) -> Result<(ArrayVec<Type, MAX_PARAMS>, Option<Type>)> {
    if count > MAX_PARAMS {
        return Err(error!(LimitExceeded, "a function has more than SJ_MAX_PARAMETERS parameters"));
    }
    // SAFETY: the host gave that many.
    let parameters = unsafe { array(parameters, count) }?.iter().map(|&code| ty(code)).collect::<Result<_>>()?;
    Ok((parameters, (result != 0).then(|| ty(result)).transpose()?))
}

fn allow(attributes: u32, allowed: u32) -> Result {
    if attributes & !allowed == 0 {
        Ok(())
    } else {
        Err(error!(InvalidProgram, "this function cannot have that attribute"))
    }
}

fn op(number: u32) -> Result<Op> {
    Op::ALL.get(number as usize).copied().ok_or(error!(InvalidProgram, "this number is not an operation"))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_builder_new(context: Option<&Context>, out: *mut *mut Builder) -> Status {
    // SAFETY: see the header. A runtime cannot be freed while it has a builder.
    unsafe {
        NonNull::new(out).inspect(|out| out.write(null_mut()));
        on_context(context, |context| {
            output(out, null_mut(), || {
                Builder::create(NonNull::from_ref(context.runtime()).as_ref()).map(NonNull::as_ptr)
            })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_builder_free(builder: *mut Builder) {
    let Some(builder) = NonNull::new(builder) else { return };
    // SAFETY: see the header. Its memory goes back before it lets go of the runtime, whose heap that is.
    unsafe {
        let moved = builder.read();
        moved.runtime.memory().discard(builder.cast::<ManuallyDrop<Builder>>());
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_builder_status(builder: This) -> Status {
    builder.map_or(Status::OutOfMemory, |builder| builder.inner.status().map_or_else(Error::status, |()| Status::Ok))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_compile(
    context: Option<&Context>,
    builder: This,
    function: Callee,
    name: *const c_char,
    out: *mut *mut Function,
) -> Status {
    // SAFETY: see the header.
    unsafe {
        let name = if name.is_null() { Ok("") } else { string(name) };
        let builder =
            builder.ok_or(error!(OutOfMemory, "the builder is null, as it is when there was no memory for it"));
        compile(context, out, builder.and_then(|builder| Ok((builder, name?))), |context, (builder, name)| {
            context.compile(name, None, &mut |options, bindings, arenas| {
                builder.inner.finish(function, options, bindings, arenas.lasting(), arenas.scratch())
            })
        })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_site(builder: This, site: u32) {
    forward(builder, |b| b.set_site(site));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_build_function(
    builder: This,
    parameters: *const u32,
    count: usize,
    result: u32,
    attributes: u32,
) -> Callee {
    step(builder, |b| {
        // SAFETY: see the header.
        let (parameters, result) = unsafe { signature(parameters, count, result) }?;
        allow(attributes, REASSOC | VALUE_BOXES)?;
        let attributes = Attributes { reassoc: attributes & REASSOC != 0, value_boxes: attributes & VALUE_BOXES != 0 };
        Ok(b.declare(&parameters, result, attributes))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_build_extern_function(
    builder: This,
    name: *const c_char,
    parameters: *const u32,
    count: usize,
    result: u32,
    attributes: u32,
) -> Callee {
    step(builder, |b| {
        // SAFETY: see the header.
        let (name, (parameters, result)) = unsafe { (string(name)?, signature(parameters, count, result)?) };
        allow(attributes, PURE)?;
        Ok(b.declare_host(name, &parameters, result, attributes == PURE))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_define(builder: This, function: Callee) {
    forward(builder, |b| b.define(function));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_parameter(builder: This, position: usize) -> Variable {
    forward(builder, |b| b.parameter(position))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_build_call(builder: This, function: Callee, args: *const Value, count: usize) -> Value {
    // SAFETY: see the header.
    step(builder, |b| Ok(b.call(function, unsafe { array(args, count) }?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_return(builder: This, value: Value) {
    forward(builder, |b| b.ret((value.0 != 0).then_some(value)));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_variable(builder: This, of: u32) -> Variable {
    step(builder, |b| Ok(b.variable(ty(of)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_get(builder: This, variable: Variable) -> Value {
    forward(builder, |b| b.get(variable))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_set(builder: This, variable: Variable, value: Value) {
    forward(builder, |b| b.set(variable, value));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_type_of(builder: This, value: Value) -> u32 {
    step(builder, |b| Ok(b.type_of(value).map_or(0, Type::code)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_int(builder: This, of: u32, value: i64) -> Value {
    step(builder, |b| Ok(b.int(ty(of)?, value)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_build_float(builder: This, of: u32, value: *const f64) -> Value {
    // SAFETY: see the header.
    step(builder, |b| Ok(b.float(ty(of)?, *unsafe { value.as_ref() }.ok_or(NULL_ARGUMENT)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_bits(builder: This, of: u32, bits: u64) -> Value {
    step(builder, |b| Ok(b.constant(ty(of)?, bits as i64)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_unary(builder: This, operation: u32, a: Value) -> Value {
    step(builder, |b| Ok(b.apply(op(operation)?, &[a])))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_binary(builder: This, operation: u32, x: Value, y: Value) -> Value {
    step(builder, |b| Ok(b.apply(op(operation)?, &[x, y])))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_ternary(builder: This, operation: u32, x: Value, y: Value, z: Value) -> Value {
    step(builder, |b| Ok(b.apply(op(operation)?, &[x, y, z])))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_cast(builder: This, value: Value, to: u32) -> Value {
    step(builder, |b| Ok(b.cast(value, ty(to)?)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_build_extern_segment(builder: This, name: *const c_char) -> Value {
    // SAFETY: see the header.
    step(builder, |b| Ok(b.extern_segment(unsafe { string(name) }?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_element_count(builder: This, of: u32, segment: Value) -> Value {
    step(builder, |b| Ok(b.element_count(ty(of)?, segment)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_load(builder: This, of: u32, segment: Value, index: Value) -> Value {
    step(builder, |b| Ok(b.load(ty(of)?, segment, Indexing::Element, index)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_store(builder: This, segment: Value, index: Value, value: Value) {
    forward(builder, |b| b.store(segment, Indexing::Element, index, value));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_load_at(builder: This, of: u32, segment: Value, offset: Value) -> Value {
    step(builder, |b| Ok(b.load(ty(of)?, segment, Indexing::Byte, offset)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_store_at(builder: This, segment: Value, offset: Value, value: Value) {
    forward(builder, |b| b.store(segment, Indexing::Byte, offset, value));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_load_raw(builder: This, of: u32, address: Value) -> Value {
    step(builder, |b| Ok(b.load_raw(ty(of)?, address)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_store_raw(builder: This, address: Value, value: Value) {
    forward(builder, |b| b.store_raw(address, value));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_build_vector(builder: This, of: u32, lanes: *const Value, count: usize) -> Value {
    // SAFETY: see the header.
    step(builder, |b| Ok(b.vector(ty(of)?, unsafe { array(lanes, count) }?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_lane(builder: This, vector: Value, lane: u32) -> Value {
    forward(builder, |b| b.lane(vector, lane))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_build_shuffle(builder: This, x: Value, y: Value, lanes: *const u32, count: usize) -> Value {
    // SAFETY: see the header.
    step(builder, |b| Ok(b.shuffle(x, y, unsafe { array(lanes, count) }?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_block(builder: This) -> Block {
    forward(builder, |b| b.block())
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_switch_to(builder: This, block: Block) {
    forward(builder, |b| b.switch_to(block));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_jump(builder: This, to: Block) {
    forward(builder, |b| b.jump(to));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_branch(builder: This, condition: Value, then: Block, otherwise: Block) {
    forward(builder, |b| b.branch(condition, then, otherwise));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_for(builder: This, start: Value, end: Value, inclusive: bool, step: i64) -> ForLoop {
    forward(builder, |b| b.begin_for(start, end, inclusive, step))
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_end_for(builder: This, for_loop: ForLoop) {
    forward(builder, |b| b.end_for(for_loop));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_build_state(builder: This, id: u32, values: *const Value, count: usize) {
    // SAFETY: see the header.
    step(builder, |b| unsafe { array(values, count) }.map(|values| b.state(id, values)));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_guard(builder: This, condition: Value) {
    forward(builder, |b| b.guard(condition));
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_build_poll(builder: This) {
    forward(builder, |b| b.poll());
}
