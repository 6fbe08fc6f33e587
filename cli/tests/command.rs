//! The command, run from a shell as a user would.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const COPY: &str = "fn copy(d: seg, s: seg) { for i in 0..s.len { d.u8[i] = s.u8[i] + 1; } }";

/// An empty folder but for `examples`, and `k.sj` with some source.
struct Shell(TempDir);

impl Shell {
    fn new(source: impl AsRef<[u8]>) -> Shell {
        let shell = Shell(TempDir::new().unwrap());
        symlink(format!("{ROOT}/examples"), shell.path("examples")).unwrap();
        fs::write(shell.path("k.sj"), source).unwrap();
        shell
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The exit status, and both streams together.
    fn run(&self, line: &str) -> (i32, String) {
        let emulator = std::env::var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER")
            .ok()
            .filter(|_| cfg!(target_arch = "aarch64"));
        let script = format!("exec 2>&1; segjit() {{ $EMULATOR \"$SEGJIT\" \"$@\"; }}; {line}");
        let mut command = Command::new("sh");
        command.args(["-c", &script]).current_dir(self.0.path()).env("NO_COLOR", "1");
        command.env("SEGJIT", env!("CARGO_BIN_EXE_segjit")).env("EMULATOR", emulator.unwrap_or_default());
        let output = command.output().unwrap();
        (output.status.code().unwrap(), String::from_utf8_lossy(&output.stdout).into())
    }

    #[track_caller]
    fn expect(&self, status: i32, line: &str, pattern: &str) {
        let (found, text) = self.run(line);
        assert!(found == status && matches(pattern, text.trim_end()), "`{line}` gave status {found} and:\n{text}");
    }
}

/// `...` stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once("...") else { return pattern == text };
    text.strip_prefix(head)
        .is_some_and(|text| (0..=text.len()).any(|at| text.get(at..).is_some_and(|tail| matches(rest, tail))))
}

#[test]
fn the_manual_is_true() {
    let (manual, shell) = (fs::read_to_string(format!("{ROOT}/docs/command.md")).unwrap(), Shell::new(""));
    let sessions = manual.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    let commands: Vec<&str> = sessions.flat_map(|session| session.split("\n$ ").skip(1)).collect();
    assert!(commands.len() > 5);
    for command in commands {
        let (line, shown) = command.split_once('\n').unwrap_or((command, ""));
        shell.expect(shown.contains("error:").into(), line, shown);
    }
}

#[test]
fn counts_the_lines_of_files_and_pipes() {
    let shell = Shell::new("");
    shell.expect(0, "seq 100000 >lines; segjit run examples/count_lines.sj lines", "100000");
    shell.expect(0, "seq 70 | segjit run examples/count_lines.sj -", "70");
    shell.expect(0, "seq 70 | segjit run examples/count_lines.sj /dev/stdin", "70");
    shell.expect(0, ": >empty; segjit run examples/count_lines.sj empty", "0");
    shell.expect(0, "seq 3 >a=b; segjit run examples/count_lines.sj a=b", "3");
    shell.expect(0, "seq 4 >u8:1; segjit run examples/count_lines.sj file:u8:1", "4");
    shell.expect(
        1,
        "segjit run examples/count_lines.sj missing",
        "error: argument `text`: cannot read missing: No such...",
    );
    shell.expect(1, "segjit run examples/count_lines.sj .", "error: argument `text`: cannot read .: Is a dir...");
}

#[test]
fn scalars_must_fit() {
    let echo = |ty: &str| format!("fn {ty}_(x: {ty}) -> {ty} {{ return x; }}\n");
    let shell = Shell::new(["i8", "u64", "f32", "bool"].map(echo).concat());
    for (words, shown) in [
        ("i8_ -128", "-128"),
        ("i8_ -0x10", "-16"),
        ("i8_ x=7i8", "7"),
        ("u64_ 0xffff_ffff_ffff_ffff", "18446744073709551615"),
        ("f32_ 3", "3.0"),
        ("f32_ -1e-3", "-0.001"),
        ("f32_ -inf", "-inf"),
        ("bool_ true", "true"),
    ] {
        shell.expect(0, &format!("segjit run k.sj {words}"), shown);
    }
    for (words, cause) in [
        ("i8_ 128", "128 does not fit in i8"),
        ("u64_ -1", "-1 does not fit in u64"),
        ("i8_ 1.5", "`1.5` is not an integer"),
        ("f32_ 1e39", "1e39 does not fit in f32"),
        ("f32_ 0,5", "`0,5` is not a number"),
        ("bool_ 1", "`1` is not `true` or `false`"),
        ("i8_ x", "`x` depends on itself"),
        ("i8_", "`x` needs a value, for `fn i8_(x: i8) -> i8`"),
        ("i8_ 1 2", "`2` is one argument too many"),
        ("i8_ y=1", "there is no parameter `y`"),
        ("i8_ x=1 x=2", "`x` is given twice"),
        ("1", "name the function to run, after the file: i8_, u64_, f32_, bool_"),
    ] {
        shell.expect(1, &format!("segjit run k.sj {words}"), &format!("error: ...{cause}..."));
    }
}

#[test]
fn prints_what_was_written() {
    let shell = Shell::new(COPY);
    shell.expect(0, "segjit run k.sj 'u8[s.len]' text:AB", "d = [66, 67]");
    shell.expect(0, "segjit run k.sj s=u8:1,2 'i16[2]' -p s -p d:i8", "d = [2, 3, 0, 0]\ns = [1, 2]");
    shell.expect(0, "segjit run k.sj 'u8[3]' u8: -p d:i16", "d = [0] and 1 more bytes");
    shell.expect(0, "segjit run k.sj 'u8[50*s.len]' u8:1,2", "d = [2, 3, 0, ...] (100 elements; --print d shows all)");
    shell.expect(1, "segjit run k.sj 'u8[1,2]' u8:1", "...for elements, write `u8:1,2`");
    shell.expect(1, "segjit run k.sj 'u8[-1]' u8:1", "...cannot make room for -1 elements");
    shell.expect(1, "segjit run k.sj u8:1 u8:1 -p e", "error: there is no segment called `e`");
}

#[test]
fn only_a_successful_save_changes_a_file() {
    let shell = Shell::new(COPY);
    shell.expect(1, "printf abc >f; segjit run k.sj f text:A", "error: a store to a read-only segment...--save...");
    shell.expect(0, "segjit run k.sj f text:A --print d; cat f", "d = [66, 98, 99]\nabc");
    shell.expect(0, "segjit run k.sj f text:A --save d=g; cat f g", "abcBbc");
    shell.expect(1, "segjit run k.sj f text:AAAA --save d=g", "error: an access is out of bounds...index 3, limit 3");
    shell.expect(1, "segjit run k.sj f text:Z --save d=g --save s=nowhere/h", "error: cannot write nowhere/h...");
    shell.expect(1, "segjit run k.sj f text:Z --save d=g --save s=./g", "error: two segments would be saved to ./g");
    shell.expect(1, "segjit run k.sj f text:Z --save d=g --save s=/dev/full", "error: cannot write /dev/full...");
    shell.expect(0, "cat f g; ls -A", "abcBbcexamples\nf\ng\nk.sj");
    shell.expect(0, "segjit run k.sj f text:A --save d=- 2>/dev/null", "Bbc");

    shell.expect(0, "chmod 640 f; ln -s f link; segjit run k.sj link link --save d=link; cat f", "bcd");
    assert!(shell.path("link").is_symlink());
    assert_eq!(fs::metadata(shell.path("f")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn timing_leaves_the_outcome_of_one_call() {
    let shell = Shell::new("extern fn print(x: i8); fn f(s: seg) { print(1); s.i8[0] = checked_add(s.i8[0], 100); }");
    shell.expect(0, "segjit run k.sj i8:1 --time", "1\ns = [101]\ntime: ... a call on ...");
}

#[test]
fn offers_externs_and_boxes() {
    let shell = Shell::new(
        "extern seg table; extern fn print(k: i8, b: box<i64x2>); #[pure] extern fn pow(x: f32, y: f32) -> f32;
         extern fn other();
         fn bound(k: i64) -> f32 { return pow(raw.f32@[table.address + 4 * k], 2); }
         fn twice(b: box<i64x2>) -> box<i64x2> { print(-1, b); return box(unbox(b) * 2); }
         fn unknown() { other(); }
         fn guarded(k: i32) { state(7, k); guard(k > 0); }",
    );
    shell.expect(0, "segjit run k.sj bound 1 table=f32:2,3", "9.0");
    shell.expect(1, "segjit run k.sj bound 1", "error: ...`table=data.bin`");
    shell.expect(0, "segjit run k.sj twice 3,-4", "-1 [3, -4]\n[6, -8]");
    shell.expect(1, "segjit run k.sj twice 3", "...box<i64x2> takes 2 numbers...");
    shell.expect(1, "segjit run k.sj unknown", "error: ...k.sj:5:...the command has `print`...");
    shell.expect(1, "segjit run k.sj guarded 0", "error: ...the last state was 7");
    shell.expect(0, "segjit explain k.sj --isa avx2", "...fn bound...avx2: ...fn guarded...avx2: ...");
}

#[test]
fn quotes_any_source_safely() {
    let shell = Shell::new(b"\xef\xbb\xbf// caf\xe9\r\nfn f() {\r\n\tlet x = y; // \x1b[31m\xff\r\n}");
    for subcommand in ["run", "explain --isa neon", "asm --isa neon"] {
        let pattern = "error: there is no variable `y`...k.sj:3:10...3 |     let x = y; //...|             ^";
        shell.expect(1, &format!("segjit {subcommand} k.sj"), pattern);
    }
    let (status, text) = shell.run("printf 'fn f() {} // \\033[31m' | CLICOLOR_FORCE=1 segjit explain - --isa neon");
    assert!(status == 0 && text.contains("[31m") && !text.contains('\x1b'), "{text}");
    shell.expect(1, "segjit run /dev/zero", "error: /dev/zero: the source is longer than the limit of 4 MiB");
    shell.expect(1, "segjit run /dev/null", "error: /dev/null has no function");
}

#[test]
fn lists_code_for_every_target() {
    let shell = Shell::new(COPY);
    for (options, shown) in [
        ("--isa avx2", "copy: ; avx2...ymm...ret..."),
        ("--isa avx512", "...zmm..."),
        ("--isa neon", "...add v...16b..."),
        ("--isa neon --bytes", "...c0 03 5f d6 ...ret..."),
    ] {
        shell.expect(0, &format!("segjit asm k.sj {options}"), shown);
    }
    assert!(!shell.run("segjit asm k.sj --isa avx512 --vector-bits 256").1.contains("zmm"));
    shell.expect(0, "segjit explain k.sj copy --isa avx2 --opt scalar", "...=...scalar...");
    shell.expect(1, "segjit asm k.sj --isa interpreter", "error: the interpreter has no plans or machine code...");
    shell.expect(1, "segjit asm k.sj paste --isa neon", "error: k.sj has no function `paste`; it has copy");
    let foreign = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    shell.expect(1, &format!("segjit run k.sj u8:1 u8:1 --isa {foreign}"), "error: cannot run with these options...");
    shell.expect(2, "segjit run k.sj --fast", "error: unexpected argument...");
}
