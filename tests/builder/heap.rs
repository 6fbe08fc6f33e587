//! A box allocator that counts, and that can be told to fail.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use segjit::{Context, Value};

/// Odd, as a payload needs no alignment.
const PAYLOAD_OFFSET: usize = 5;

type Object = Box<[Cell<u8>]>;

#[derive(Default)]
pub struct Heap {
    /// Each starts with its `vector_type`.
    objects: RefCell<Vec<Object>>,
    /// How many objects there may be.
    pub capacity: Cell<Option<usize>>,
}

unsafe extern "C" fn allocate(heap: *mut c_void, vector_type: u32, size: usize) -> *mut c_void {
    // SAFETY: `install` passes a heap.
    let heap = unsafe { &*heap.cast::<Heap>() };
    if heap.capacity.get() == Some(heap.count()) {
        std::ptr::null_mut()
    } else {
        heap.add(vector_type, &vec![0xa5; size])
    }
}

impl Heap {
    pub fn install<'a>(&'a self, cx: &mut Context<'a>) {
        let user = std::ptr::from_ref(self).cast_mut().cast();
        // SAFETY: objects have room for their payload, and stay until the heap is dropped.
        unsafe { cx.set_box_allocator(allocate, user, PAYLOAD_OFFSET) }.unwrap();
    }

    fn add(&self, vector_type: u32, payload: &[u8]) -> *mut c_void {
        let object: Object =
            vector_type.to_le_bytes().iter().chain(&[0]).chain(payload).copied().map(Cell::new).collect();
        let mut objects = self.objects.borrow_mut();
        objects.push(object);
        objects.last().unwrap().as_ptr().cast_mut().cast()
    }

    pub fn count(&self) -> usize {
        self.objects.borrow().len()
    }

    /// A `box<i32x4>`.
    pub fn make(&self, lanes: [i32; 4]) -> Value {
        let vector_type = segjit::Type::from_name("i32x4").unwrap().code();
        Value::from_bits(self.add(vector_type, lanes.map(i32::to_le_bytes).as_flattened()).expose_provenance() as u64)
    }

    /// The `vector_type` and the 32-bit lanes of a box, which must be one of this heap's.
    pub fn inspect(&self, object: Value) -> (u32, Vec<i32>) {
        let objects = self.objects.borrow();
        let object = objects.iter().rfind(|known| known.as_ptr().addr() as u64 == object.bits()).expect("not a box");
        let bytes: Vec<u8> = object.iter().map(Cell::get).collect();
        let lanes = bytes[PAYLOAD_OFFSET..].as_chunks().0.iter().map(|&lane| i32::from_le_bytes(lane)).collect();
        (u32::from_le_bytes(*bytes.first_chunk().unwrap()), lanes)
    }

    pub fn lanes(&self, object: Value) -> Vec<i32> {
        self.inspect(object).1
    }
}
