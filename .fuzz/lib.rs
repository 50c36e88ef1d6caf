//! Each target steers its input to one parser. Whatever parses is also dry-run on a small project.

use std::sync::{Arc, LazyLock};

use forge_core::{Environment, Options, Plan, packet};

static PROJECT: LazyLock<(tempfile::TempDir, Environment)> = LazyLock::new(|| {
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let root = scratch.path().join("project");
    std::fs::create_dir(&root).expect("a root");
    std::fs::write(root.join("a.txt"), "one\r\n\ttwo “é”\n\n    one\nthree").expect("a file");
    let env = Environment::new(&root, &scratch.path().join("home"), forge_ops::registry(), Arc::new(Default::default));
    (scratch, env.expect("an environment"))
});

pub fn paste(before: &str, input: &[u8], after: &str) {
    let env = &PROJECT.1;
    let plan = Plan::new(&[before.as_bytes(), input, after.as_bytes()].concat(), env);
    if plan.error().is_none() {
        assert!(packet::render(&plan.preview(env, &Options::default()).run).len() <= env.budget);
    }
}
