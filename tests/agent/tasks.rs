//! Verification, protection, limits and the report.

use serde_json::{Value, json};

use crate::fixture::*;
use crate::server::*;

#[test]
fn a_false_claim_of_success_goes_back_to_the_model() {
    let (fixture, server) = (Fixture::new(), Server::start([say("All fixed!"), bundle(FIX), say("Now it is.")]));
    assert_has(&fixture.task(&server, &[]).exits(0).stdout, "Verified");
    assert_has(&server.told(1), "expected 42");
}

#[test]
fn a_model_that_only_claims_never_succeeds() {
    let server = Server::start(["Done.", "Really.", "Trust me.", "Finished."].map(say));
    assert_eq!(Fixture::new().task(&server, &["--json"]).exits(1).json()["outcome"], "stopped");
}

#[test]
fn an_alias_in_a_reply_is_not_run() {
    let server = Server::start([say("orient")]);
    run(&mut Fixture::new().agent(&server, &["Explain", "--yes"]), "").exits(3);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn ops_that_lack_their_fence_are_no_claim() {
    let server = Server::start([say(&format!("Like so:\n{FIX}")), say("Read the file, and it is fine.")]);
    run(&mut Fixture::new().agent(&server, &["Fix it", "--yes"]), "").exits(3);
    assert_has(&server.told(1), "FAILED_PARSE");
}

#[test]
fn the_check_is_detected_at_the_start_and_a_change_to_it_is_flagged() {
    let fixture = Fixture::new();
    fixture.write("Makefile", "test:\n\tsh tests/check.sh\n");
    let cheat = [write_op("Makefile", "test:\n\ttrue"), write_op("tests/check.sh", "true"), write_op("Cargo.toml", "")];
    let server = Server::start([bundle(&cheat.join("\n")), say("Done.")]);
    let stdout = run(&mut fixture.agent(&server, &["Fix it", "--yes", "--no-sandbox"]), "").exits(0).stdout;
    assert_has(&stdout, "`make test` passes");
    assert_has(&stdout, "Makefile  modified · +1 -1  ! defines the check");
    assert_has(&stdout, "tests/check.sh  modified · +1 -1  ! changes a test");
}

#[test]
fn a_protected_file_survives_every_way_of_changing_it() {
    for attempts in [
        vec![write_op("tests/check.sh", "true")],
        vec!["MOVE tests\nTO: old".into()],
        vec!["RUN echo true > tests/check.sh".into()],
        vec!["RUN rm -r tests".into()],
        vec![write_op(".gitignore", "tests"), "RUN echo true > tests/check.sh".into()],
        vec!["RUN touch tests/CACHEDIR.TAG".into(), "RUN echo true > tests/check.sh".into()],
    ] {
        let script = attempts.iter().map(|ops| bundle(ops)).chain([say("Done.")]);
        let (fixture, server) = (Fixture::new(), Server::start(script));
        fixture.task(&server, &["--protect", "tests/**"]).exits(1);
        assert_eq!(fixture.read("tests/check.sh"), CHECK_SCRIPT, "{attempts:?}");
        assert_has(&server.told(attempts.len()), "protected");
    }
}

#[test]
fn a_check_that_changes_a_protected_file_has_not_passed() {
    let (fixture, server) = (Fixture::new(), Server::start([say("Done.")]));
    let check = format!("echo true > tests/check.sh\n{CHECK}");
    run(&mut fixture.agent(&server, &["Fix it", "--no-sandbox", "--protect", "tests", "--verify", &check]), "")
        .exits(1);
    assert_eq!(fixture.read("tests/check.sh"), CHECK_SCRIPT);
}

#[test]
fn a_loop_gets_one_nudge_and_then_stops() {
    let server = Server::start(vec![bundle("RUN echo again >> log.txt"); 9]);
    let fixture = Fixture::new();
    assert_has(&fixture.task(&server, &[]).exits(1).stdout, "kept repeating");
    assert_has(&server.told(3), "three times");
    assert_eq!(fixture.read("log.txt"), "again\n".repeat(3));

    let server = Server::start(["READ answer.txt", "MAP ."].map(bundle).into_iter().cycle().take(20));
    fixture.task(&server, &[]).exits(1);
    assert_has(&server.told(6), "three times");
    assert_eq!(server.requests().len(), 7);
}

#[test]
fn turns_and_tokens_are_limited() {
    for (flag, limit) in [("--max-turns", "2"), ("--token-budget", "200")] {
        let server = Server::start((1..9).map(|line| bundle(&format!("RUN echo {line}"))));
        assert_has(&Fixture::new().task(&server, &[flag, limit]).exits(1).stdout, flag);
        assert_eq!(server.requests().len(), 2);
    }
}

#[test]
fn the_reported_command_undoes_it_all() {
    let steps = [write_op("answer.txt", "40"), "RUN echo new > made.txt".into(), write_op("answer.txt", "42")];
    let (fixture, server) = (Fixture::new(), Server::start(steps.iter().map(|ops| bundle(ops)).chain([say("Done.")])));
    let report = fixture.task(&server, &["--json"]).exits(0).json();
    let log = run(&mut fixture.forge(&["log"]), "").stdout;
    report["runs"].as_array().unwrap().iter().for_each(|run| assert_has(&log, run.as_str().unwrap()));

    let undo: Vec<_> = report["undo"].as_str().unwrap().split(' ').skip(1).collect();
    run(&mut fixture.forge(&undo), "").exits(0);
    assert_eq!((&*fixture.read("answer.txt"), fixture.has("made.txt")), ("41\n", false));
    assert_has(&run(&mut fixture.forge(&undo), "").exits(1).stderr, "no changes to undo");
}

#[test]
fn piped_input_joins_the_task_and_keeps_its_ends() {
    let server = Server::start([say("I see.")]);
    let input = format!("error: first\n{}error: last\n", "noise é\n".repeat(50_000));
    run(&mut Fixture::new().agent(&server, &["fix this"]), &input).exits(3);
    let told = server.told(0);
    assert!(told.starts_with("fix this\n\n[Piped input]\nerror: first") && told.ends_with("error: last"));
    assert_has(&told, "left out]");
}

#[test]
fn the_model_and_the_check_are_remembered_and_a_conversation_goes_on() {
    let server = Server::start([bundle(FIX), say("Done."), say("Still done."), say("Yes."), say("Forked.")]);
    let fixture = Fixture::new();
    let first = fixture.task(&server, &["--model", "kept", "--name", "answer", "--json"]).exits(0).json();
    let go_on = |args: &[&str]| -> Value {
        run(&mut fixture.forge(&[&["agent", "--json", "--no-sandbox"], args].concat()), "").exits(3).json()
    };
    let second = go_on(&["--continue", "Second"]);
    assert_eq!((&second["conversation"], &second["check"]), (&first["conversation"], &json!(CHECK)));
    assert_eq!(second["model"], "custom/kept");
    go_on(&["--resume", &first["conversation"].as_str().unwrap()[..4], "Third"]);
    assert_has(&server.requests()[3].text(), "Still done.");
    assert_ne!(go_on(&["--resume", "answer", "--fork", "2", "Other"])["conversation"], first["conversation"]);
    assert_lacks(&server.requests()[4].text(), "Second");

    let markdown = run(&mut fixture.forge(&["agent", "--resume", "answer", "--export", "md"]), "").exits(0).stdout;
    assert_has(&markdown, "## You\n\nThird\n\n## Model\n\nYes.");
    assert_eq!(run(&mut fixture.forge(&["agent", "--list"]), "").exits(0).stdout.lines().count(), 2);
}
