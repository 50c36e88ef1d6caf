//! Whole packets under a fixed clock. After a change to their wording, `INSTA_UPDATE=always cargo test` rewrites them.

use forge::Options;
use insta::assert_snapshot;

use crate::project::{Project, replace, run_id};

fn garden() -> Project {
    let beds: String = (1..=30).map(|bed| format!("bed {bed}: {}\n", ["kale", "leek", "pea"][bed % 3])).collect();
    Project::new(&[
        ("beds.txt", &beds),
        ("notes/water.txt", "Water at dawn.\n\tNever at noon.\n"),
        (".env", "PUMP_TOKEN=drip-drip-drip\nZONE=north\n"),
        (".gitignore", "*.log\n"),
        ("pump.log", "on\n"),
        ("Makefile", "test:\n\ttrue\n"),
    ])
}

#[test]
fn inspection() {
    let bundle = "MAP .\nREAD .env\nREAD beds.txt\nANCHOR: bed 7\nCONTEXT: 1\nSEARCH leek\nLIMIT: 2\nCONTEXT: 1\n";
    let packet = garden().packet(bundle);
    // The system's name, and so the packet's size, differ from one machine to the next.
    let is_portable = |line: &&str| !line.starts_with("  System: ") && !line.starts_with("Packet: ");
    assert!(packet.contains(&format!("  System: {}, with commands in ", std::env::consts::OS)));
    assert_snapshot!(packet.split_inclusive('\n').filter(is_portable).collect::<String>());
}

#[test]
#[cfg_attr(windows, ignore = "it needs Unix modes")]
fn edits_and_a_command() {
    let edit = replace("notes/water.txt", "    Never at noon.", "    Never at noon,\n        nor at night.");
    let rest = "MOVE beds.txt\nTO: plots/beds.txt\nDELETE plots/beds.txt\nLINES: 2\nRUN cat .env; echo dry >&2; chmod 755 Makefile\n";
    let project = garden();
    project.shell("chmod 644 Makefile").expect(0, &[]);
    assert_snapshot!(project.packet(&(edit + rest)));
}

#[test]
fn a_miss_and_what_is_left_to_resend() {
    let miss = replace("beds.txt", "bed 10: leek\nbed 11: bean", "bed 10: corn");
    assert_snapshot!(
        garden().packet(&format!("DELETE beds.txt\nLINES: 1\n{miss}DELETE beds.txt\nLINES: 20\nREAD bed.txt\n"))
    );
}

#[test]
fn every_mistake_at_once() {
    assert_snapshot!(garden().packet(
        "READ beds.txt\nLINEZ: 1\n\nDELEET x\n\nINSERT a\nLINE: 0\n\nCOPY a\nplease\n\nDELETE a\nOCCURRENCE: 2\n"
    ));
}

#[test]
fn cuts_name_their_rest() {
    let project = garden();
    let mut env = project.env();
    env.budget = 1200;
    let run = forge::run_text("READ beds.txt\nRUN seq 500\n", &env, &Options::default());
    assert_snapshot!(forge::render_standard(&run));
}

#[test]
fn json() {
    let project = garden();
    let run = forge::run_text(
        replace("beds.txt", "bed 1: leek", "bed 1: corn") + "READ nothing\n",
        &project.env(),
        &Options::default(),
    );
    assert_snapshot!(forge::render_json(&run));
}

/// The op that a packet's first cut names.
fn fetch_for_cut(packet: &str) -> Option<String> {
    let parts: Vec<_> =
        packet.lines().find(|line| line.starts_with('[') && line.contains("LINES"))?.split('`').collect();
    Some(format!("{}\n{}\n", parts[1], parts[3]))
}

#[test]
fn following_the_cuts_shows_every_line_once() {
    let numbers: String = (1..=9000).map(|number| format!("<{number}>\n")).collect();
    let project = Project::new(&[("numbers.txt", &numbers), ("one-line.txt", &numbers.replace('\n', ""))]);
    for first in
        ["READ numbers.txt", "RUN cat numbers.txt", "READ one-line.txt", "SEARCH numbers.txt FOR <\nLIMIT: 9999"]
    {
        let (mut next, mut marks) = (Some(first.to_owned()), 0);
        while let Some(bundle) = next {
            let packet = project.packet(&bundle);
            assert!(packet.len() <= 32_000 && packet.contains("Status: APPLIED"), "{packet}");
            let shown = packet.split("=== PREVIEW ===").nth(1).unwrap().lines().filter(|line| !line.starts_with("---"));
            marks += shown.map(|line| line.matches('<').count()).sum::<usize>();
            next = fetch_for_cut(&packet);
        }
        assert_eq!(marks, 9000, "{first}");
    }
}

#[test]
fn cut_lists_can_be_fetched() {
    let project = garden();
    let packet = project.packet(&(0..900).map(|number| format!("READ missing-{number}\n")).collect::<String>());
    assert!(!packet.contains("missing-899") && packet.contains(&format!("FORGE output {} 0", run_id(&packet))));
    assert!(project.packet(&format!("FORGE output {} 0\nLINES: 890-910\n", run_id(&packet))).contains("missing-899"));
}
