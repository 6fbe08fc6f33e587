use std::env::var;

fn main() {
    // Where each machine has memory to spare: after the device tree on QEMU's virt, and after the first MiB on a PC.
    let start = if var("CARGO_CFG_TARGET_ARCH").unwrap() == "aarch64" { 0x4020_0000 } else { 0x10_0000 };
    println!("cargo::rustc-link-arg=--defsym=IMAGE_START={start}");
    println!("cargo::rustc-link-arg=-T{}/link.x", var("CARGO_MANIFEST_DIR").unwrap());
    println!("cargo::rustc-link-arg=-Tdefmt.x");
    println!("cargo::rerun-if-changed=link.x");
}
