//! The host that programs call, and that records what they show it.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::fmt::{self, Display, Formatter};
use std::hash::{DefaultHasher, Hash, Hasher};

use segjit::{HostError, Value};

use crate::types::{Class, Type, canonicalize};

/// How many boxes exist before a call, for its arguments.
pub const GIVEN_BOXES: usize = 3;
/// A payload needs no alignment.
pub const PAYLOAD_OFFSET: usize = 12;

type Object = [u8; PAYLOAD_OFFSET + 64];

#[derive(Clone)]
pub struct Function {
    pub name: &'static str,
    pub parameters: Vec<Type>,
    pub result: Type,
    pub is_pure: bool,
}

/// Each gives a hash of its arguments, or its first argument if that is a box. `poke` also reads and writes memory.
pub fn functions(boxed: Type) -> Vec<Function> {
    let function =
        |name, parameters: &[Type], result, is_pure| Function { name, parameters: parameters.into(), result, is_pure };
    let short = Type::new(Class::Signed, 16);
    vec![
        function("poke", &[Type::I64], Type::I32, false),
        function("note", &[Type::U8, Type::F32], short, false),
        function("ask", &[Type::BOOL], Type::BOOL, false),
        function(
            "many",
            &[Type::I32, Type::F64, short, Type::U64, Type::F32, Type::U8, Type::I64, Type::BOOL],
            Type::F64,
            false,
        ),
        function("mix", &[Type::I32], Type::U8, true),
        function("blend", &[Type::F64, Type::I64], Type::F32, true),
        function("keep", &[boxed], boxed, false),
    ]
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let parameters: Vec<String> =
            self.parameters.iter().enumerate().map(|(at, ty)| format!("x{at}: {ty}")).collect();
        let attribute = if self.is_pure { "#[pure] " } else { "" };
        write!(out, "{attribute}extern fn {}({}) -> {};", self.name, parameters.join(", "), self.result)
    }
}

/// A value as the host sees it, with nothing in it that the language leaves open.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Seen {
    Scalar(u64),
    /// Boxes are numbered in the order in which they are first seen.
    Box {
        identity: Option<usize>,
        payload: Vec<u8>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    function: &'static str,
    arguments: Vec<Seen>,
    /// A hash of memory, which shows that the stores before the call were made and the later ones not.
    memory: u64,
}

/// The setting of one call, and what has happened in it.
#[derive(Default)]
pub struct Host {
    pub calls: RefCell<Vec<Call>>,
    pub calls_allowed: Cell<usize>,
    pub keeps_identity: Cell<bool>,
    /// The segments of integers.
    pub pokeable: RefCell<Vec<*mut [u8]>>,
    #[allow(clippy::vec_box, reason = "objects must stay in place")]
    objects: RefCell<Vec<Box<Object>>>,
    seen: RefCell<Vec<u64>>,
}

impl Host {
    pub fn reset(&self) {
        self.objects.borrow_mut().clear();
        let given = (0..GIVEN_BOXES).map(|number| self.allocate(|at| (at * 37 + number * 101) as u8 % 80) as u64);
        self.seen.replace(given.collect());
    }

    pub fn given_box(&self, number: usize) -> u64 {
        self.seen.borrow()[number]
    }

    fn allocate(&self, byte: impl Fn(usize) -> u8) -> *mut Object {
        let mut objects = self.objects.borrow_mut();
        objects.push(Box::new(std::array::from_fn(byte)));
        &raw mut **objects.last_mut().expect("it was just pushed")
    }

    /// # Safety
    /// `host` must point to a `Host`.
    pub unsafe extern "C" fn allocate_box(host: *mut c_void, _vector_type: u32, _payload_size: usize) -> *mut c_void {
        // SAFETY: the caller promises it.
        unsafe { &*host.cast::<Host>() }.allocate(|_| 0xee).cast()
    }

    pub fn see(&self, ty: Type, bits: u64) -> Seen {
        if !ty.boxed {
            return Seen::Scalar(ty.canonical(bits));
        }
        // SAFETY: a box is one of `objects`, unless the compiler is at fault; and then only the child process suffers.
        let mut payload = unsafe { &*(bits as *const Object) }[PAYLOAD_OFFSET..][..ty.bytes() as usize].to_vec();
        canonicalize(ty, &mut payload);
        let mut seen = self.seen.borrow_mut();
        let identity = self.keeps_identity.get().then(|| {
            seen.iter().position(|&known| known == bits).unwrap_or_else(|| {
                seen.push(bits);
                seen.len() - 1
            })
        });
        Seen::Box { identity, payload }
    }

    pub fn call(&self, function: &Function, args: &[Value]) -> Result<Value, HostError> {
        let arguments: Vec<Seen> =
            function.parameters.iter().zip(args).map(|(&ty, arg)| self.see(ty, arg.bits())).collect();
        let mut hasher = DefaultHasher::new();
        arguments.hash(&mut hasher);
        if !function.is_pure {
            let memory = if function.name == "poke" { self.poke() } else { 0 };
            self.calls.borrow_mut().push(Call { function: function.name, arguments, memory });
            if self.calls.borrow().len() > self.calls_allowed.get() {
                return Err(HostError);
            }
        }
        let (ty, hash) = (function.result, hasher.finish());
        let above = hash.checked_shl(ty.bits).unwrap_or(0);
        Ok(Value::from_bits(match ty.class {
            _ if ty.boxed => args[0].bits(),
            Class::Bool => hash & 1 | above,
            Class::Float => ty.encode(hash as i64 >> 50) | above,
            _ => hash,
        }))
    }

    fn poke(&self) -> u64 {
        const WINDOW: usize = 256;
        let (count, mut hasher) = (self.calls.borrow().len(), DefaultHasher::new());
        for &segment in self.pokeable.borrow().iter().filter(|segment| !segment.is_empty()) {
            // SAFETY: the segment is mapped for the whole call, which is waiting for this function.
            let bytes = unsafe { &mut *segment };
            bytes[..bytes.len().min(WINDOW)].hash(&mut hasher);
            bytes[count * 5 % bytes.len()] ^= 1;
        }
        hasher.finish()
    }
}
