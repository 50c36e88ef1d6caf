//! What runs when there is no terminal to ask on.

use serde_json::json;

use crate::fixture::*;
use crate::server::*;

/// The packet that the model gets for `ops`.
fn packet(fixture: &Fixture, flags: &[&str], ops: &str) -> String {
    let server = Server::start([bundle(ops), say("Done.")]);
    run(&mut fixture.agent(&server, &[&["Try"], flags].concat()), "").exits(3);
    server.told(1)
}

#[test]
fn each_mode_allows_what_it_says() {
    for (mode, may_edit, may_run) in [
        (&[][..], false, false),
        (&["--plan"], false, false),
        (&["--accept-edits"], true, false),
        (&["--yes"], true, true),
    ] {
        let (fixture, flags) = (Fixture::new(), [mode, &["--no-sandbox"]].concat());
        assert_has(&packet(&fixture, &flags, &format!("READ answer.txt\n{FIX}")), "0001: 41");
        packet(&fixture, &flags, "RUN touch ran");
        assert_eq!((fixture.read("answer.txt") == "42\n", fixture.has("ran")), (may_edit, may_run), "{mode:?}");
    }
}

#[test]
fn allowing_a_command_allows_no_other_and_deny_wins() {
    let fixture = Fixture::new();
    fixture.settings(json!({ "agent": { "allow": ["touch *"], "deny": ["touch secret*"] } }));
    assert_has(&packet(&fixture, &["--no-sandbox"], "RUN touch a"), "Status: APPLIED");
    assert_has(&packet(&fixture, &["--no-sandbox"], "RUN touch b; mkdir c"), "no terminal");
    assert_has(&packet(&fixture, &["--no-sandbox", "--plan"], "RUN touch d"), "plan mode");
    assert_has(&packet(&fixture, &["--no-sandbox", "--yes"], "RUN true && touch\nARGS: secret"), "deny");
    assert_eq!(["a", "b", "c", "d", "secret"].map(|name| fixture.has(name)), [true, false, false, false, false]);
}

#[test]
fn a_project_cannot_grant_itself_anything() {
    let fixture = Fixture::new();
    for file in ["forge.json", ".forge/forge.json"] {
        fixture
            .write(file, &json!({ "agent": { "allow": ["*"] }, "hooks": { "before_run": ["touch ran"] } }).to_string());
    }
    packet(&fixture, &["--no-sandbox"], "RUN touch ran");
    assert!(!fixture.has("ran"));
}

#[test]
fn with_no_sandbox_every_command_asks_even_the_check() {
    let fixture = Fixture::new();
    // Landlock cannot hide what is inside the project, so it is refused, and it is the only backend allowed.
    fixture.settings(json!({ "agent": { "allow": ["touch *"] }, "sandbox": { "backend": "landlock", "hidden": [fixture.root.join("tests")] } }));
    let server = Server::start([bundle("RUN touch ran"), say("Done.")]);
    let finished = run(&mut fixture.agent(&server, &["Try", "--yes", "--verify", "touch checked"]), "").exits(1);
    assert_has(&finished.stdout, "--no-sandbox");
    assert!(!fixture.has("ran") && !fixture.has("checked"));
}

#[cfg(feature = "net")]
#[test]
fn a_url_asks_even_with_yes_unless_a_pattern_allows_it() {
    let (fixture, site) = (Fixture::new(), Server::start([say("one"), say("two")]));
    let fetch = format!("URL {}/page", site.url());
    assert_has(&packet(&fixture, &["--yes"], &fetch), "no terminal");
    fixture.settings(json!({ "agent": { "allow": [format!("URL {}/*", site.url())] } }));
    assert_has(&packet(&fixture, &[], &format!("{fetch}\nMODE: download\nDEST: page")), "no terminal");
    assert!(site.requests().is_empty());
    assert_has(&packet(&fixture, &[], &fetch), "Status: APPLIED");
}
