//! `forge doctor`.

use std::fs;

use crate::pty::Pty;
use crate::rig::*;

#[test]
fn a_sound_machine_passes_and_nothing_is_changed_or_shown() {
    let rig = Rig::new();
    rig.copy("hunter2");
    let tree = rig.tree();
    let topics = ["✓ root", "✓ home", "no runs yet", "commands from the settings", "✓ shell", "python", "sandbox"];
    let output = rig.piped(&["doctor"]).expect(0, &topics);
    assert!(!output.stdout.contains('\x1b') && !output.stdout.contains("hunter2"));
    assert_eq!((rig.clipboard().as_str(), rig.tree()), ("hunter2", tree));
    assert!(!forge::engine::Project::open(&rig.env()).history_file().exists());
}

#[test]
fn what_is_lacking_has_its_fix_and_fits_a_narrow_screen() {
    let rig = Rig::without_clipboard();
    let mut command = rig.forge_command(&["doctor"]);
    command.env("PATH", "/nonexistent").env("TMUX", "1");
    let mut pty = Pty::spawn(&command, 40, 80);
    let shown = pty.expect("sandbox:");
    assert_has(&shown, &["SSH session", "set-clipboard on", "no python3 on PATH", "install Node.js"]);
    assert_eq!(pty.wait(), 0);
    let screen = pty.terminal();
    assert!((0..80).all(|row| !screen.row_wrapped(row)), "{}", pty.screen());
}

#[test]
fn the_fix_for_a_damaged_history_works() {
    let rig = Rig::new();
    rig.forge(&[], EDIT).expect(0, &[]);
    rig.piped(&["doctor"]).expect(0, &["✓ history   1 run,"]);
    let file = forge::engine::Project::open(&rig.env()).history_file();
    let folder = file.parent().unwrap();
    fs::write(&file, "not a database ".repeat(500)).unwrap();
    let _ = fs::remove_file(file.with_extension("db-wal"));
    rig.piped(&["doctor"]).expect(1, &["✗ history", &format!("Move {} away", folder.display())]);
    fs::rename(folder, rig.base.join("away")).unwrap();
    rig.forge(&[], "DELETE a.txt\n").expect(0, &[]);
}

#[test]
fn broken_settings_roots_homes_and_clipboards_fail_by_name() {
    let rig = Rig::with_commands("true", "exec sleep 600");
    rig.piped(&["doctor"]).expect(1, &["✗ clipboard", "did not answer", "timeout_seconds"]);
    rig.piped(&["doctor", "--project", "absent"]).expect(1, &["✗ root", "Fix:", "✓ shell"]);
    rig.piped(&["doctor", "--home", "a.txt"]).expect(1, &["✗ home", "FORGE_HOME"]);
    rig.settings(r#"{"clipboard": {"copy": ["cat"]}}"#);
    rig.piped(&["doctor"]).expect(1, &["✗ clipboard", "need both"]);
    rig.settings("{");
    rig.piped(&["doctor"]).expect(1, &["✗ settings", "forge.json"]);
}
