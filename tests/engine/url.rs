//! URL, against servers of our own on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use crate::project::Project;

const HELLO_GZIP: &[u8] =
    b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xcb\x48\xcd\xc9\xc9\x07\x00\x86\xa6\x10\x36\x05\x00\x00\x00";

/// The address of a server that runs until the tests end.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(std::thread::spawn(|| answer(stream))))
    });
    address
}

fn answer(mut stream: TcpStream) -> std::io::Result<()> {
    let request: Vec<_> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let (path, echo) = (request[0].split(' ').nth(1).unwrap(), request.join("\n"));
    let location = path.strip_prefix("/to/").map(|to| format!("302 Found\r\nLocation: {to}"));
    let (head, body): (&str, &[u8]) = match path {
        "/page" => (
            "200 OK\r\nContent-Type: text/html; charset=latin1",
            b"<h1>Caf\xe9</h1><script>hidden()</script><a href=/x>menu</a>",
        ),
        "/code" => ("200 OK\r\nContent-Type: text/plain", b"Vec<String> &amp; <b>"),
        "/json" => ("200 OK\r\nSet-Cookie: id=crumbs", br#"{"items": [{"name": "fig"}]}"#),
        "/meta" => ("200 OK\r\nContent-Type: text/html", b"<meta charset=shift_jis><p>\x93\xfa\x96{</p>"),
        "/numbers" => ("200 OK", br#"{"id": 12345678901234567890123, "a": [0.12345678901234567890123, "\u00e9"]}"#),
        "/gzip" => ("200 OK\r\nContent-Encoding: gzip", HELLO_GZIP),
        "/bytes" => ("200 OK", b"\0\xff\r\n"),
        "/echo" => ("200 OK", echo.as_bytes()),
        "/loop" => ("302 Found\r\nLocation: /loop", b""),
        "/endless" | "/drip" => {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            loop {
                stream.write_all(&[b'x'; 100])?;
                std::thread::sleep(std::time::Duration::from_millis(if path == "/drip" { 100 } else { 0 }));
            }
        }
        _ => (location.as_deref().unwrap_or("404 Not Found"), b"nothing here"),
    };
    write!(stream, "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len())?;
    stream.write_all(if request[0].starts_with("HEAD") { b"" } else { body })
}

#[test]
fn only_html_is_converted() {
    let (project, server) = (Project::new(&[]), serve());
    let page = project.forge(&[], format!("URL {server}/page")).expect(0, &["| # Café", "| [menu](/x)"]);
    assert!(!page.stdout.contains("hidden"));
    project.forge(&[], format!("URL {server}/page\nSTRIP: plain")).expect(0, &["| Café", "| menu"]);
    project.forge(&[], format!("URL {server}/page\nSTRIP: no")).expect(0, &["<h1>Café</h1>"]);
    project.forge(&[], format!("URL {server}/code")).expect(0, &["| Vec<String> &amp; <b>"]);
    project.forge(&[], format!("URL {server}/bytes")).expect(0, &["not text"]);
}

#[test]
fn an_answer_arrives_as_it_was_meant() {
    let (project, server) = (Project::new(&[]), serve());
    project.forge(&[], format!("URL {server}/meta")).expect(0, &["| 日本"]);
    let numbers = ["\"id\": 12345678901234567890123,", "    0.12345678901234567890123,", "\"é\""];
    project.forge(&[], format!("URL {server}/numbers\nMODE: json")).expect(0, &numbers);
    project.forge(&[], format!("URL {server}/gzip")).expect(0, &["| hello"]);
    for (name, bytes) in [("a.txt", &b"hello"[..]), ("a.tar.gz", HELLO_GZIP)] {
        project.forge(&[], format!("URL {server}/gzip\nMODE: download\nDEST: {name}")).expect(0, &[]);
        assert_eq!(std::fs::read(project.root.join(name)).unwrap(), bytes);
    }
}

#[test]
fn json_is_picked_from_and_a_probe_gives_headers() {
    let (project, server) = (Project::new(&[]), serve());
    project.forge(&[], format!("URL {server}/json\nMODE: json\nJPATH: items.0.name")).expect(0, &["| \"fig\""]);
    project.forge(&[], format!("URL {server}/json\nMODE: json\nJPATH: item")).expect(1, &["only the keys items"]);
    project.forge(&[], format!("URL {server}/code\nMODE: json")).expect(1, &["not JSON"]);
    let probe = project.forge(&[], format!("URL {server}/json\nMODE: probe")).expect(0, &["content-length: 28"]);
    assert!(!probe.stdout.contains("fig") && !probe.stdout.contains("crumbs"));
}

#[test]
fn a_download_is_recorded_and_overwrites_only_when_told() {
    let (project, server) = (Project::new(&[("logo", "mine")]), serve());
    let download =
        |path: &str, more: &str| project.forge(&[], format!("URL {server}/{path}\nMODE: download\nDEST: logo\n{more}"));
    download("bytes", "").expect(1, &["FAILED_EXISTS"]);
    download("absent", "OVERWRITE: yes").expect(1, &["HTTP 404", "nothing here"]);
    download("bytes", "OVERWRITE: yes").expect(0, &["logo — modified"]);
    assert_eq!(std::fs::read(project.root.join("logo")).unwrap(), b"\0\xff\r\n");
    project.forge(&["undo"], "").expect(0, &[]);
    assert_eq!(project.read("logo"), "mine");
}

#[test]
fn a_header_follows_a_redirect_only_within_its_origin() {
    let (project, server, other) = (Project::new(&[]), serve(), serve());
    let fetch =
        |to: &str, more: &str| project.forge(&[], format!("URL {server}/to/{to}\nHEADERS: X-Pass=badge\n{more}"));
    fetch("/echo", "").expect(0, &["x-pass: badge"]);
    assert!(!fetch(&format!("{other}/echo"), "").expect(0, &["GET /echo"]).stdout.contains("badge"));
    fetch("/echo", "FOLLOW_REDIRECTS: no").expect(1, &["HTTP 302 Found, to /echo"]);
    fetch("file:///a.txt", "").expect(1, &["not an http or https address"]);
    fetch("/loop", "").expect(1, &["more than 10 times"]);
}

#[test]
fn time_and_size_are_bounded_for_the_whole_answer() {
    let (project, server) = (Project::new(&[]), serve());
    project.settings(r#"{"limits": {"file_bytes": 100000}}"#);
    project.forge(&[], format!("URL {server}/drip\nTIMEOUT: 1")).expect(1, &["within 1 second"]);
    project.forge(&[], format!("URL {server}/endless")).expect(1, &["limits.file_bytes"]);
    project.forge(&["--dry-run"], format!("URL {server}/endless")).expect(0, &["not started"]);
}
