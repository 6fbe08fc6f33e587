# shellcheck shell=bash
# Functions that install what a script needs, if it is missing, and say so.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/segjit

say() { printf '\n== %s\n' "$*"; }

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Groups of tests run side by side, which their installers cannot.
exclusively() {
    mkdir -p "$cache"
    {
        flock 9
        "$@"
        flock --unlock 9
    } 9>"$cache/lock"
}

# Each argument is COMMAND:PACKAGE or /FILE:PACKAGE. Prints the packages of those that are not there.
missing_packages() {
    local need
    for need; do
        [[ -e ${need%:*} ]] || command -v "${need%:*}" >/dev/null || echo "${need#*:}"
    done
}

# Installs Debian packages, given as for missing_packages. It never removes one.
need_packages() {
    use_unpacked
    local -a packages
    mapfile -t packages < <(missing_packages "$@")
    ((${#packages[@]})) || return 0
    command -v apt-get >/dev/null || fail "install your system's versions of these Debian packages: ${packages[*]}"
    exclusively install_packages "${packages[@]}"
}

install_packages() {
    local -a packages=("$@")
    say "installing ${packages[*]}"
    [[ ${apt_is_updated:-} ]] || as_root apt-get update -qq
    apt_is_updated=yes
    local plan
    plan=$(apt-get install --simulate --no-install-recommends "${packages[@]}")
    if grep -q '^Remv' <<<"$plan"; then
        mapfile -t packages < <(awk '$1 == "Inst" { print $2 }' <<<"$plan")
        unpack_packages "${packages[@]}"
    else
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}" >/dev/null
    fi
}

# For packages that conflict with an installed one, as Debian 12's QEMU does with a backported qemu-utils.
unpack_packages() {
    echo "they conflict with an installed package, so they go to $cache/debian"
    local downloads deb
    downloads=$(mktemp -d)
    chmod a+rwx "$downloads" # apt downloads as a user of its own
    (cd "$downloads" && apt-get download -qq "$@")
    mkdir -p "$cache/debian"
    for deb in "$downloads"/*.deb; do dpkg-deb --extract "$deb" "$cache/debian"; done
    rm -r "$downloads"
    use_unpacked
}

use_unpacked() {
    local root=$cache/debian libraries
    [[ -d $root && :$PATH: != *":$root/usr/bin:"* ]] || return 0
    libraries=lib/$(uname -m)-linux-gnu
    export PATH=$PATH:$root/usr/bin QEMU_MODULE_DIR=$root/usr/$libraries/qemu
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$root/usr/$libraries:$root/$libraries
}

has_target() { compgen -G "$(rustc --print sysroot)/lib/rustlib/$1/lib/libcore-*" >/dev/null; }

# Makes `cargo build --target` work for each argument: through rustup, or else in a private toolchain.
need_targets() {
    local target
    for target; do has_target "$target" || exclusively install_target "$target"; done
}

install_target() {
    local target=$1 private
    private=$cache/rust-$(rustc --version | cut -d' ' -f2)
    if [[ ! -x $private/bin/cargo ]]; then
        say "installing Rust's $target target"
        timeout 60 rustup target add "$target" && return
        make_private_toolchain "$private"
    fi
    export PATH=$private/bin:$PATH
    has_target "$target" || build_standard_library "$private" "$target"
}

# A copy of the current toolchain, with the source of its standard library.
make_private_toolchain() {
    local private=$1 sysroot
    say "rustup cannot download, so a private toolchain goes to $private"
    command -v micromamba >/dev/null || fail "that needs micromamba, to get rust-src from conda-forge"
    sysroot=$(rustc --print sysroot)
    rm -rf "$private"
    micromamba create -q -y -p "$private" -c conda-forge --no-deps "rust-src=${private##*-}"
    cp -r "$sysroot"/lib* "$sysroot/bin" "$private"
}

build_standard_library() {
    local private=$1 target=$2 crate
    say "building Rust's standard library for $target in $private"
    local -a crates=('-Zbuild-std=core,alloc' -Zbuild-std-features=compiler-builtins-mem)
    [[ $target != *linux* ]] || crates=('-Zbuild-std=std,panic_abort,panic_unwind,test')
    crate=$(mktemp -d)
    (
        cd "$crate" || exit
        cargo init -q --lib --vcs none --name empty
        echo '#![no_std]' >src/lib.rs
        RUSTC_BOOTSTRAP=1 __CARGO_DEFAULT_LIB_METADATA=sysroot \
            RUSTFLAGS='-Zforce-unstable-if-unmarked -Cembed-bitcode=yes' \
            cargo build -q --release --target "$target" --target-dir out "${crates[@]}"
        rm "out/$target"/release/deps/libempty-*
        mkdir -p "$private/lib/rustlib/$target/lib"
        cp "out/$target"/release/deps/*.{rlib,rmeta} "$private/lib/rustlib/$target/lib"
    )
    rm -r "$crate"
}

# All that it takes to build programs for AArch64 Linux, and to run them.
need_aarch64_linux() {
    need_packages qemu-aarch64:qemu-user aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu \
        /usr/aarch64-linux-gnu/include/stdio.h:libc6-dev-arm64-cross
    need_targets aarch64-unknown-linux-gnu
}
