//! DELEGATE.

use serde_json::json;

use crate::fixture::*;
use crate::pty::{Pty, eventually};
use crate::server::*;

fn delegate(question: &str) -> String {
    format!("DELEGATE\nBEGIN_BODY\n{question}\nEND_BODY\n")
}

#[test]
fn a_delegate_starts_afresh_only_reads_and_gives_back_only_its_answer() {
    let attempt = format!("READ tests/check.sh\n{}{FIX}", delegate("And deeper?"));
    let script = [bundle(&delegate("What is checked?")), bundle(&attempt), say("That it is 42."), say("Done.")];
    let (fixture, server) = (Fixture::new(), Server::start(script));
    let report =
        run(&mut fixture.agent(&server, &["Audit the shop", "--yes", "--no-sandbox", "--json"]), "").exits(3).json();
    assert_has(&server.requests()[0].text(), "- DELEGATE:");
    assert_eq!(server.told(1), "What is checked?");
    assert_lacks(&server.requests()[1].text(), "Audit the shop");
    for part in ["expected 42", "A delegate cannot delegate", "plan mode"] {
        assert_has(&server.told(2), part);
    }
    assert_has(&server.told(3), "| That it is 42.");
    assert_lacks(&server.requests()[3].text(), "And deeper?");
    assert_eq!((&report["tokens"]["input"], &*fixture.read("answer.txt")), (&json!(400), "41\n"));
    assert_eq!(run(&mut fixture.forge(&["agent", "--list"]), "").stdout.lines().count(), 1);
}

/// Neither request is ever answered, so the second can only come from a delegate that does not wait for the first.
#[test]
fn delegates_work_side_by_side_and_esc_stops_them_all() {
    let silence = ending("", End::Silence);
    let server = Server::start([bundle(&(delegate("First?") + &delegate("Second?"))), silence.clone(), silence]);
    let fixture = Fixture::new();
    let mut pty = Pty::spawn(&fixture.agent(&server, &["Audit", "--plan"]), 100, 40);
    assert!(eventually(|| server.requests().len() == 3));
    pty.send("\x1b");
    pty.expect("Interrupted");
    assert_eq!(pty.wait(), 1);
}

#[test]
fn a_delegate_that_fails_spoils_no_other() {
    let both = bundle(&(delegate("First?") + &delegate("Second?")));
    let server = Server::start([both, status(400, "", "no thanks"), say("Found."), say("Done.")]);
    run(&mut Fixture::new().agent(&server, &["Audit", "--plan"]), "").exits(3);
    assert_has(&server.told(3), "no thanks");
    assert_has(&server.told(3), "| Found.");
}

#[test]
fn delegates_spend_the_tasks_tokens() {
    let reads = (1..9).map(|line| bundle(&format!("READ answer.txt\nLINES: 1-{line}")));
    let server = Server::start([bundle(&delegate("Everything?"))].into_iter().chain(reads));
    let report = Fixture::new().task(&server, &["--token-budget", "400", "--json"]).exits(1).json();
    assert_has(&server.told(3), "--token-budget");
    assert_eq!((server.requests().len(), &report["tokens"]["input"]), (4, &json!(400)));
}
