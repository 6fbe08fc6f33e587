//! Runs a job in a child process, since wrong code may crash or never end.

use std::io::{Read, Write};
use std::panic;

/// What `job` gives, or how it died.
pub fn isolated(seconds: u32, job: impl FnOnce() -> Result<String, String>) -> Result<String, String> {
    let (mut reader, mut writer) = std::io::pipe().expect("a pipe can be made");
    // SAFETY: the child uses only its own data and the allocator, which the C library keeps usable, and never returns.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "cannot fork: {}", std::io::Error::last_os_error());
    if child == 0 {
        let report = writer.try_clone().expect("a pipe can be shared");
        panic::set_hook(Box::new(move |info| {
            _ = write!(&report, "a panic in {}", info.to_string().trim_start_matches("panicked at "));
            // SAFETY: it ends the child.
            unsafe { libc::_exit(1) }
        }));
        // SAFETY: these only set limits on the child.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::setrlimit(
                libc::RLIMIT_CPU,
                &libc::rlimit { rlim_cur: seconds.into(), rlim_max: u64::from(seconds) + 1 },
            );
        }
        let result = job();
        let (Ok(text) | Err(text)) = &result;
        let is_done = writer.write_all(text.as_bytes()).is_ok() && result.is_ok();
        // SAFETY: it ends the child.
        unsafe { libc::_exit((!is_done).into()) }
    }
    drop(writer);
    let (mut text, mut status) = (String::new(), 0);
    reader.read_to_string(&mut text).expect("the child writes text");
    // SAFETY: `status` is valid for the call.
    unsafe { libc::waitpid(child, &mut status, 0) };
    match libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)) {
        None if status == 0 => Ok(text),
        None => Err(text.replace('\n', " ")),
        Some(libc::SIGXCPU) => Err("it does not end".into()),
        Some(signal) => Err(format!("it dies of signal {signal}")),
    }
}
