//! Compiling, calling and describing functions.

use core::ffi::c_void;
use core::fmt::Write;
use core::ptr::{NonNull, null_mut};

use arrayvec::ArrayString;
use segjit_core::build::Type;
use segjit_core::error::{Result, Status};
use segjit_core::remark::{self, Fate, What};
use segjit_core::runtime::{Context, Function, Word};

use crate::config::ISAS;
use crate::{NULL_ARGUMENT, on_context};

/// Runs a compilation, which fills the error record itself, on what `check` makes of the arguments.
///
/// # Safety
/// `out` must be null or writable.
pub unsafe fn compile<T>(
    context: Option<&Context>,
    out: *mut *mut Function,
    arguments: Result<T>,
    job: impl FnOnce(&Context, T) -> Result<NonNull<Function>>,
) -> Status {
    let out = NonNull::new(out);
    // SAFETY: it is writable.
    out.inspect(|out| unsafe { out.write(null_mut()) });
    let Some(context) = context else { return Status::InvalidArgument };
    match out.ok_or(NULL_ARGUMENT).and_then(|out| Ok((out, arguments?))) {
        Err(error) => context.fail(error),
        // SAFETY: it is writable.
        Ok((out, arguments)) => job(context, arguments).map_or_else(
            |error| error.status(),
            |function| unsafe {
                out.write(function.as_ptr());
                Status::Ok
            },
        ),
    }
}

#[cfg(feature = "lang")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_compile_source(
    context: Option<&Context>,
    source: *const core::ffi::c_char,
    len: usize,
    name: *const core::ffi::c_char,
    out: *mut *mut Function,
) -> Status {
    // SAFETY: see the header.
    unsafe {
        let arguments = crate::array(source.cast(), len).and_then(|source| Ok((source, crate::string(name)?)));
        compile(context, out, arguments, |context, (source, name)| {
            context.compile_source(source, name, None, &mut Default::default())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_call(
    context: Option<&Context>,
    function: *mut Function,
    args: *const Word,
    count: usize,
    result: *mut Word,
) -> Status {
    let Some(context) = context else { return refuse_call(None) };
    let Some(function) = NonNull::new(function) else { return refuse_call(Some(context)) };
    // SAFETY: see the header.
    unsafe { context.call(function, args.cast(), count, result.cast()) }
}

/// Out of line, and unable to unwind, so that `sj_call` needs no frame.
#[cold]
#[inline(never)]
extern "C" fn refuse_call(context: Option<&Context>) -> Status {
    context.map_or(Status::InvalidArgument, |context| context.fail(NULL_ARGUMENT))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_function_free(context: Option<&Context>, function: *mut Function) -> Status {
    let Some(function) = NonNull::new(function) else { return Status::Ok };
    // SAFETY: see the header.
    on_context(context, |context| unsafe { context.free_function(function) })
}

/// `sj_function_info`.
#[repr(C)]
pub struct Info {
    pub code: *const c_void,
    pub code_size: usize,
    pub total_size: usize,
    pub stack_size: usize,
    pub peak_arena: usize,
    pub compilations: usize,
    pub remark_count: usize,
    pub parameter_count: usize,
    pub result: u32,
    pub isa: u32,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_function_describe(function: *const Function, out: *mut Info) -> Status {
    // SAFETY: see the header.
    let Some((function, out)) = unsafe { function.as_ref() }.zip(NonNull::new(out)) else {
        return Status::InvalidArgument;
    };
    let statistics = function.statistics();
    let info = Info {
        code: function.code().first().map_or(core::ptr::null(), |first| core::ptr::from_ref(first).cast()),
        code_size: statistics.code_size,
        total_size: statistics.total_size,
        stack_size: statistics.stack_size,
        peak_arena: statistics.peak_arena,
        compilations: statistics.compilations,
        remark_count: function.remarks().len(),
        parameter_count: function.parameters().len(),
        result: function.result().map_or(0, Type::code),
        isa: ISAS.iter().position(|&isa| isa == function.isa()).unwrap_or_default() as u32,
    };
    // SAFETY: see the header.
    unsafe { out.write(info) };
    Status::Ok
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_function_parameter(function: *const Function, position: usize) -> u32 {
    // SAFETY: see the header.
    unsafe { function.as_ref() }.and_then(|function| function.parameters().get(position)).map_or(0, |ty| ty.code())
}

/// `SJ_REMARK_*`.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum RemarkKind {
    Vectorized,
    Scalar,
    Technique,
    AliasTests,
    CheckRemoved,
    CheckHoisted,
    CheckVectorized,
    CheckKept,
    BoxRemoved,
    BoxKept,
}

const TEXT_SIZE: usize = 244;

/// `sj_remark`.
#[repr(C)]
pub struct Remark {
    pub site: u32,
    pub kind: RemarkKind,
    pub count: u32,
    pub text: [u8; TEXT_SIZE],
}

impl From<remark::Remark> for Remark {
    fn from(remark::Remark { site, what }: remark::Remark) -> Remark {
        let (kind, count) = match what {
            What::Vectorized { lanes } => (RemarkKind::Vectorized, lanes),
            What::Scalar { unroll, .. } => (RemarkKind::Scalar, unroll.max(1).into()),
            What::Uses(_) => (RemarkKind::Technique, 0),
            What::AliasTests { pairs } => (RemarkKind::AliasTests, pairs),
            What::Check { fate: Fate::Removed, .. } => (RemarkKind::CheckRemoved, 0),
            What::Check { fate: Fate::Hoisted | Fate::HoistedFromNest, .. } => (RemarkKind::CheckHoisted, 0),
            What::Check { fate: Fate::PerVector | Fate::Narrowed, .. } => (RemarkKind::CheckVectorized, 0),
            What::Check { fate: Fate::Kept(_), .. } => (RemarkKind::CheckKept, 0),
            What::BoxRemoved => (RemarkKind::BoxRemoved, 0),
            What::BoxKept { .. } => (RemarkKind::BoxKept, 0),
        };
        let (mut words, mut text) = (ArrayString::<{ TEXT_SIZE - 1 }>::new(), [0; TEXT_SIZE]);
        _ = write!(words, "{what}");
        text[..words.len()].copy_from_slice(words.as_bytes());
        Remark { site, kind, count: count.into(), text }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_function_remark(function: *const Function, index: usize, out: *mut Remark) -> bool {
    // SAFETY: see the header.
    unsafe {
        let remark = function.as_ref().and_then(|function| function.remarks().get(index));
        remark.zip(NonNull::new(out)).map(|(&remark, out)| out.write(remark.into())).is_some()
    }
}
