//! Memory, skills and hooks, in the hosts that have no model.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::fixture::*;

const SKILL: &str = "\u{feff}---\r\nname: release\r\ndescription: Cut a release\r\n---\r\nBump the version first.";

#[test]
fn the_first_boot_text_has_memory_and_lists_skills_without_loading_them() {
    let fixture = Fixture::new();
    fixture.write("CLAUDE.md", "Use tabs.");
    fixture.write(fixture.home.join("AGENTS.md"), "Answer in Welsh.");
    fixture.write(fixture.home.join("skills/release/SKILL.md"), SKILL);
    fixture.write(".claude/skills/lint/SKILL.md", "# Run the linter\nAll of it.");
    let text = run(&mut fixture.forge(&["--first-boot"]), "").exits(0).stdout;
    for part in ["Use tabs.", "Answer in Welsh.", "- release: Cut a release", "- lint: Run the linter"] {
        assert_has(&text, part);
    }
    assert_lacks(&text, "Bump the version");
}

#[test]
fn a_skill_loads_by_name_with_its_own_files_and_no_others() {
    let fixture = Fixture::new();
    fixture.write(fixture.home.join("skills/release/SKILL.md"), SKILL);
    fixture.write(fixture.home.join("skills/release/Steps.md"), "Tag it.");
    fixture.write(fixture.home.join("private.md"), "private words");
    fixture.write("../elsewhere/SKILL.md", "private words");
    fixture.write("skills/inner/keep", "");
    symlink("../../elsewhere", fixture.root.join("skills/outer")).unwrap();
    symlink("../../../elsewhere/SKILL.md", fixture.root.join("skills/inner/SKILL.md")).unwrap();
    let packet = |bundle| run(&mut fixture.forge(&[]), bundle);

    assert_has(&packet("FORGE skill release").exits(0).stdout, "Bump the version");
    assert_has(&packet("/release").exits(0).stdout, "Bump the version");
    assert_has(&packet("FORGE skill release/Steps.md").exits(0).stdout, "Tag it.");
    for bundle in ["FORGE skill release/../../private.md", "FORGE skill outer", "FORGE skill inner"] {
        assert_lacks(&packet(bundle).exits(1).stdout, "private words");
    }
    assert_lacks(&run(&mut fixture.forge(&["--first-boot"]), "").stdout, "private words");
}

#[test]
fn hooks_get_the_run_as_json_and_may_refuse_it() {
    let fixture = Fixture::new();
    let before = ["cat > ../before.json", "! grep -q DELETE || { echo Nothing is deleted here; exit 1; }"];
    fixture.settings(
        json!({ "hooks": { "before_run": before, "after_run": ["cat > ../after.json; echo Badly styled; false"] } }),
    );
    let seen = |file| serde_json::from_str::<Value>(&fixture.read(file)).unwrap();

    assert_has(&run(&mut fixture.forge(&[]), "DELETE answer.txt").exits(1).stdout, "Nothing is deleted here");
    assert!(fixture.has("answer.txt") && !fixture.has("../after.json"));

    let name = "$(touch injected)";
    assert_has(&run(&mut fixture.forge(&[]), &write_op(name, "x")).exits(0).stdout, "Badly styled");
    assert_eq!(
        (&seen("../before.json")["ops"][0]["target"], &seen("../before.json")["event"]),
        (&json!(name), &json!("before_run"))
    );
    assert_eq!(seen("../after.json")["changed_files"][0]["path"], name);
    assert!(!fixture.has("injected"));
}

#[test]
fn a_hook_that_hangs_refuses_the_run() {
    let fixture = Fixture::new();
    fixture.settings(json!({ "hooks": { "before_run": ["sleep 600"], "timeout_seconds": 1 } }));
    assert_has(&run(&mut fixture.forge(&[]), FIX).exits(1).stdout, "hooks.timeout_seconds");
    assert_eq!(fixture.read("answer.txt"), "41\n");
}
