//! `sj_config`, and runtimes.

use core::alloc::Layout;
use core::ffi::c_void;
use core::ptr::{NonNull, null_mut};

use facade::platform::{self, CODE_ALIGN, CodeHeap, CodeInHeap, Cpu, Heap, Region};
use segjit_core::error;
use segjit_core::error::{Error, Result, Status};
use segjit_core::options::Isa;
use segjit_core::runtime::{self, Memory};

use crate::output;

/// `sj_config`. All zeros are the defaults.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Config {
    pub size: usize,
    pub user: *mut c_void,
    pub allocate: Option<unsafe extern "C" fn(*mut c_void, usize, usize) -> *mut c_void>,
    pub release: Option<unsafe extern "C" fn(*mut c_void, *mut c_void, usize, usize)>,
    pub region: *mut c_void,
    pub region_size: usize,
    pub install_code: Option<unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> *mut c_void>,
    pub remove_code: Option<unsafe extern "C" fn(*mut c_void, *mut c_void, usize)>,
    pub code_region: *mut c_void,
    pub code_region_size: usize,
    pub isa: u32,
    pub cpu_features: u32,
}

/// Indexed by `SJ_ISA_*`.
pub const ISAS: [Isa; 5] = [Isa::Native, Isa::Interpreter, Isa::Avx2, Isa::Avx512, Isa::Neon];

const INVALID: Error = error!(InvalidArgument, "the configuration is not valid");
const UNSUPPORTED: Error = error!(Unsupported, "the configuration is not supported");

// SAFETY: the header asks that the callbacks be safe on every thread that uses the runtime.
unsafe impl Sync for Config {}

// SAFETY: the header asks the same of the callbacks.
unsafe impl Heap for Config {
    fn allocate(&self, layout: Layout) -> Option<NonNull<u8>> {
        // SAFETY: the host gave it for this.
        NonNull::new(unsafe { self.allocate?(self.user, layout.size(), layout.align()) }.cast())
    }

    unsafe fn free(&self, memory: NonNull<u8>, layout: Layout) {
        // SAFETY: the host gave it for this.
        self.release
            .inspect(|release| unsafe { release(self.user, memory.as_ptr().cast(), layout.size(), layout.align()) });
    }
}

// SAFETY: the header asks for an executable copy; its alignment is tested and its caches are maintained here.
unsafe impl CodeHeap for Config {
    fn install(&self, code: &[u8]) -> Result<NonNull<u8>> {
        // SAFETY: the host gave these for this.
        unsafe {
            let copy = self.install_code.map(|install| install(self.user, code.as_ptr().cast(), code.len()));
            let start = copy.and_then(|start| NonNull::new(start.cast::<u8>())).ok_or(Error::OUT_OF_MEMORY)?;
            if !start.addr().get().is_multiple_of(CODE_ALIGN) {
                self.remove(start, code.len());
                return Err(error!(InvalidArgument, "install_code must give a multiple of SJ_CODE_ALIGN"));
            }
            platform::publish(start.as_ptr(), code.len());
            Ok(start)
        }
    }

    unsafe fn remove(&self, code: NonNull<u8>, len: usize) {
        // SAFETY: the host gave it for this.
        self.remove_code.inspect(|remove| unsafe { remove(self.user, code.as_ptr().cast(), len) });
    }
}

impl Config {
    /// A host that was built with a later header may have more fields, if they are zero.
    unsafe fn read(config: *const Config) -> Result<Config> {
        if config.is_null() {
            return Ok(Config::default());
        }
        // SAFETY: it starts with its size, and has that many bytes.
        unsafe {
            let extra = config.cast::<usize>().read().checked_sub(size_of::<Config>()).ok_or(INVALID)?;
            let is_known = crate::array(config.add(1).cast::<u8>(), extra)?.iter().all(|&byte| byte == 0);
            if is_known { config.read().validated() } else { Err(UNSUPPORTED) }
        }
    }

    fn validated(self) -> Result<Config> {
        let is_one_source = |first: bool, second: bool, region: *mut c_void, size: usize| {
            first == second
                && region.is_null() == (size == 0)
                && (!first || size == 0)
                && region.addr().checked_add(size).is_some()
        };
        let (heap, code) = (self.region.addr(), self.code_region.addr());
        let is_valid = is_one_source(self.allocate.is_some(), self.release.is_some(), self.region, self.region_size)
            && is_one_source(
                self.install_code.is_some(),
                self.remove_code.is_some(),
                self.code_region,
                self.code_region_size,
            )
            && (self.shares_region() || heap + self.region_size <= code || code + self.code_region_size <= heap);
        is_valid.then_some(self).ok_or(INVALID)
    }

    fn shares_region(&self) -> bool {
        (self.region, self.region_size) == (self.code_region, self.code_region_size)
    }

    /// The heap, unless that is the callbacks.
    unsafe fn other_heap(&self) -> Result<Option<&'static dyn Heap>> {
        match NonNull::new(self.region.cast()) {
            // SAFETY: the host gave it for as long as the runtime lives.
            Some(region) => Ok(Some(unsafe { Region::new(region, self.region_size) }?)),
            None if self.allocate.is_some() => Ok(None),
            #[cfg(feature = "std")]
            None => Ok(Some(&platform::SystemHeap)),
            #[cfg(not(feature = "std"))]
            None => Err(UNSUPPORTED),
        }
    }

    fn cpu(&self, detected: Cpu) -> Result<Cpu> {
        let isa = *ISAS.get(self.isa as usize).ok_or(INVALID)?;
        let features = detected.features | self.cpu_features;
        if self.cpu_features & !(platform::DOT_PRODUCT | platform::MIXED_DOT_PRODUCT) != 0 {
            Err(INVALID)
        } else if !detected.isa.includes(isa) || cfg!(feature = "std") && features != detected.features {
            Err(UNSUPPORTED)
        } else {
            Ok(Cpu { isa: if isa == Isa::Native { detected.isa } else { isa }, features })
        }
    }
}

/// `sj_runtime`: the runtime proper, and the heaps that it refers to.
pub struct Runtime {
    pub inner: NonNull<runtime::Runtime>,
    config: Config,
    other_heap: Option<&'static dyn Heap>,
    code_region: Option<CodeInHeap>,
    #[cfg(feature = "std")]
    system_code: platform::SystemCode,
}

impl Runtime {
    unsafe fn create(config: Config) -> Result<NonNull<Runtime>> {
        // SAFETY: `config` outlives its use as a heap here. The parts of the placed runtime outlive the inner one.
        unsafe {
            let other_heap = config.other_heap()?;
            let code_region = match NonNull::new(config.code_region.cast()) {
                Some(_) if config.shares_region() => other_heap,
                Some(region) => Some(Region::new(region, config.code_region_size)? as &dyn Heap),
                None => None,
            };
            let runtime = Memory(other_heap.unwrap_or(NonNull::from_ref(&config).as_ref())).place(Runtime {
                inner: NonNull::dangling(),
                config,
                other_heap,
                code_region: code_region.map(|heap| CodeInHeap::new(heap)),
                #[cfg(feature = "std")]
                system_code: Default::default(),
            })?;
            (*runtime.as_ptr()).inner = runtime.as_ref().start().inspect_err(|_| Runtime::discard(runtime))?;
            Ok(runtime)
        }
    }

    fn start(&'static self) -> Result<NonNull<runtime::Runtime>> {
        let code: Option<&dyn CodeHeap> = match &self.code_region {
            Some(region) => Some(region),
            None if self.config.install_code.is_some() => Some(&self.config),
            #[cfg(feature = "std")]
            None => self.system_code.heap(),
            #[cfg(not(feature = "std"))]
            None => None,
        };
        let mut platform = platform::native(self.other_heap.unwrap_or(&self.config), code);
        platform.cpu = self.config.cpu(platform.cpu)?;
        runtime::Runtime::create(platform)
    }

    unsafe fn discard(runtime: NonNull<Runtime>) {
        // SAFETY: the copy of the callbacks outlives the memory that they release.
        unsafe {
            let Runtime { config, other_heap, .. } = *runtime.as_ptr();
            Memory(other_heap.unwrap_or(NonNull::from_ref(&config).as_ref())).discard(runtime);
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_runtime_new(config: *const Config, out: *mut *mut Runtime) -> Status {
    // SAFETY: see the header.
    let made = unsafe { output(out, null_mut(), || Runtime::create(Config::read(config)?).map(NonNull::as_ptr)) };
    made.map_or_else(Error::status, |()| Status::Ok)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sj_runtime_free(runtime: *mut Runtime) -> Status {
    let Some(runtime) = NonNull::new(runtime) else { return Status::Ok };
    // SAFETY: see the header.
    let freed = unsafe { runtime::Runtime::free(runtime.as_ref().inner).map(|()| Runtime::discard(runtime)) };
    freed.map_or_else(Error::status, |()| Status::Ok)
}
