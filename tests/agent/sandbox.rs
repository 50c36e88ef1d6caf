//! Each sandbox, through `--sandbox`. Every target is a file or a socket of the test's own.

use std::net::{TcpListener, UdpSocket};
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::fixture::*;
use crate::skip::skip_without;

fn under_each_sandbox(test: impl Fn(&Fixture)) {
    for backend in ["bubblewrap", "landlock"] {
        let fixture = Fixture::new();
        fixture.settings(json!({ "sandbox": { "backend": backend } }));
        match confined(&fixture, "true") {
            probe if probe.stderr.contains("no sandbox works here") => skip_without(&format!("{backend} ({})", probe.stderr.trim())),
            probe => {
                probe.exits(0);
                println!("under {backend}");
                test(&fixture);
            }
        }
    }
}

fn script(lines: &str) -> String {
    format!("RUN\nBEGIN_BODY\n{lines}\nEND_BODY\n")
}

fn confined(fixture: &Fixture, lines: &str) -> Output {
    run(&mut fixture.forge(&["--sandbox"]), &script(lines))
}

#[test]
fn writes_go_only_to_the_project_its_temporary_folder_and_caches() {
    under_each_sandbox(|fixture| {
        fixture.write("../outside.txt", "safe");
        fixture.write("../.cache/pip/kept", "");
        confined(fixture, "echo a > inside.txt; echo b > $TMPDIR/t; cat ../outside.txt > /dev/null").exits(0);
        assert_has(&confined(fixture, "ls -ld $TMPDIR").stdout, "drwx------");
        run(fixture.forge(&["--sandbox"]).env_remove("XDG_CACHE_HOME"), "RUN touch ~/.cache/pip/new").exits(0);
        for attempt in
            ["echo x > ../outside.txt", "echo x > ../new.txt", "rm ../outside.txt", "ln -s .. up; echo x > up/new.txt"]
        {
            confined(fixture, attempt).exits(1);
        }
        assert_eq!((&*fixture.read("../outside.txt"), fixture.has("../new.txt")), ("safe", false));
        assert_eq!(fixture.read("inside.txt"), "a\n");
    });
}

#[test]
fn keys_and_forges_home_cannot_be_read() {
    under_each_sandbox(|fixture| {
        fixture.write("../.ssh/id", "private words");
        fixture.write("../.netrc", "private words");
        fixture.write(fixture.home.join("note"), "private words");
        let reads = r#"cat ~/.ssh/id ~/.netrc "$FORGE_HOME/note" || true"#;
        assert_eq!(run(&mut fixture.forge(&[]), &script(reads)).stdout.matches("private words").count(), 3);
        assert_lacks(&confined(fixture, reads).exits(0).stdout, "private words");
    });
}

#[test]
fn the_tests_own_server_cannot_be_reached() {
    under_each_sandbox(|fixture| {
        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
        let (tcp_port, udp_port) = (tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
        let calls = format!("bash -c 'echo > /dev/udp/127.0.0.1/{udp_port}; echo > /dev/tcp/127.0.0.1/{tcp_port}'");
        let arrived = || (tcp.accept().is_ok(), udp.recv(&mut [0; 8]).is_ok());
        confined(fixture, &calls).exits(1);
        assert_eq!(arrived(), (false, false));
        run(&mut fixture.forge(&[]), &script(&calls)).exits(0);
        assert_eq!(arrived(), (true, true));
    });
}

#[test]
fn gits_hooks_and_config_stay_as_they_are() {
    under_each_sandbox(|fixture| {
        fixture.shell("git init -q; mkdir -p .git/hooks ../elsewhere; touch ../elsewhere/kept");
        let state = || fixture.shell("cat .git/config; ls .git/hooks ../elsewhere");
        let before = state();
        confined(fixture, "git status").exits(0);
        for attempt in [
            "echo x > .git/hooks/pre-commit",
            "git config core.pager x",
            "rm -r .git/hooks; ln -s ../../elsewhere .git/hooks",
        ] {
            confined(fixture, attempt).exits(1);
            assert_eq!(state(), before, "{attempt}");
        }
    });
}

#[test]
fn a_command_that_times_out_leaves_nothing_running() {
    under_each_sandbox(|fixture| {
        let holder = "RUN flock held sleep 600\nTIMEOUT: 1";
        assert_has(&run(&mut fixture.forge(&["--sandbox"]), holder).exits(1).stdout, "so it was ended");
        fixture.shell("flock -w 60 held true");
    });
}

#[test]
fn the_usual_test_runners_work() {
    let cargo =
        [("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n[workspace]\n"), ("src/lib.rs", "#[test] fn a() {}")];
    let pytest = [("pytest.ini", ""), ("test_a.py", "def test_a(tmp_path): (tmp_path / 'a').write_text('a')")];
    let npm = [
        ("package.json", r#"{"scripts": {"test": "node --test a.test.js"}}"#),
        ("a.test.js", "require('node:test')('a', () => {})"),
    ];
    for (runner, files, passed) in
        [("cargo test", cargo, "1 passed"), ("python3 -m pytest", pytest, "1 passed"), ("npm test", npm, "pass 1")]
    {
        let probe = format!("{} --version", runner.trim_end_matches(" test"));
        if !Command::new("sh").args(["-c", &probe]).output().unwrap().status.success() {
            skip_without(runner);
            continue;
        }
        under_each_sandbox(|fixture| {
            files.iter().for_each(|(path, text)| fixture.write(path, text));
            let mut forge = fixture.forge(&["--sandbox"]);
            // The tools are installed under the real home. The build must not wait for this test's own.
            forge.env("HOME", std::env::home_dir().unwrap_or(PathBuf::from("/"))).env_remove("CARGO_TARGET_DIR");
            forge
                .env("CARGO_BUILD_BUILD_DIR", fixture.root.join("target"))
                .env("CARGO_BUILD_TARGET_DIR", fixture.root.join("target"));
            assert_has(&run(&mut forge, &format!("RUN {runner}")).exits(0).stdout, passed);
        });
    }
}

#[cfg(feature = "agent")]
#[test]
fn an_agents_commands_and_its_check_are_confined_by_default() {
    use crate::server::*;
    under_each_sandbox(|fixture| {
        let target = Server::start([]);
        let call = format!("RUN bash -c 'printf \"GET / HTTP/1.0\\r\\n\\r\\n\" > /dev/tcp/127.0.0.1/{}'", target.port);
        let server = Server::start([bundle("RUN touch in ../out"), bundle(&call), say("Done.")]);
        run(&mut fixture.agent(&server, &["Try", "--yes", "--verify", "! touch ../out"]), "").exits(0);
        assert_has(&server.told(2), "FAILED_RUNTIME");
        assert!(fixture.has("in") && !fixture.has("../out") && target.requests().is_empty());
    });
}
