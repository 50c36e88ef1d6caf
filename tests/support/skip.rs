//! Saying that a test is skipped.

use std::io::Write;

/// For what the machine cannot do, such as a sandbox that its kernel lacks.
#[allow(clippy::explicit_write, reason = "eprintln! is captured, and shown only on failure")]
pub fn skip(why: &str) {
    writeln!(std::io::stderr(), "skipped {}: {why}", std::thread::current().name().unwrap_or("a test")).unwrap();
}

/// For what could be installed. Under `FORGE_TESTS_NEED_ALL` that is a failure.
pub fn skip_without(program: &str) {
    assert!(std::env::var_os("FORGE_TESTS_NEED_ALL").is_none(), "{program} is not installed");
    skip(&format!("{program} is not installed"));
}

/// Whether all of `programs` are installed. If not, the test is to be skipped.
pub fn has(programs: &[impl AsRef<str>]) -> bool {
    let path = std::env::var_os("PATH").unwrap();
    let is_missing = |name: &&str| !std::env::split_paths(&path).any(|folder| folder.join(name).is_file());
    programs.iter().map(AsRef::as_ref).find(is_missing).inspect(|missing| skip_without(missing)).is_none()
}
