//! One streamed POST. It is read on a thread, so that Ctrl-C and a stall are noticed while it blocks.

use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use forge_ops::http;

use super::{Client, Failure, POLL, failure};

const LARGEST_STREAM: u64 = 128 << 20;
const LARGEST_ERROR: u64 = 64 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How many stall times a service may fill with keep-alives alone, as one does while it queues a request.
const KEEP_ALIVE_PATIENCE: u32 = 3;

pub(super) struct Call {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

type OnData<'a> = dyn FnMut(&str) -> Result<ControlFlow<()>, Failure> + 'a;
type Lines = SyncSender<Result<String, Failure>>;

/// Passes on the data of each server-sent event, until `on_data` or the server ends the stream.
pub(super) fn post(call: Call, client: &Client, on_data: &mut OnData) -> Result<(), Failure> {
    client.check_cancel()?;
    let uri = call.url.parse().map_err(|_| Failure::Refused(format!("{} is no address", call.url)))?;
    // No redirect is followed, since it would take the key to an address that the user did not name.
    let config = http::config(&uri).timeout_connect(Some(CONNECT_TIMEOUT)).timeout_per_read(Some(client.stall * 2));
    let agent = config.build().new_agent();
    let (sender, lines) = mpsc::sync_channel(256);
    std::thread::spawn(move || read_lines(&agent, call, &sender).or_else(|failure| sender.send(Err(failure))));

    let (mut last_line, mut last_event) = (Instant::now(), Instant::now());
    let mut outside_events = String::new();
    loop {
        client.check_cancel()?;
        if last_line.elapsed() > client.stall || last_event.elapsed() > client.stall * KEEP_ALIVE_PATIENCE {
            return Err(Failure::transient(format!("the stream stalled for {} s", last_event.elapsed().as_secs())));
        }
        let line = match lines.recv_timeout(POLL) {
            Ok(line) => line?,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) if outside_events.trim().is_empty() => {
                return Ok(());
            }
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Failure::from_body(None, &outside_events, None));
            }
        };
        last_line = Instant::now();
        match line.split_once(':').map(|(field, value)| (field, value.trim())) {
            Some(("" | "event" | "id" | "retry", _) | ("data", "")) => {}
            Some(("data", data)) => {
                last_event = last_line;
                if on_data(data)?.is_break() {
                    return Ok(());
                }
            }
            _ => outside_events.push_str(&line),
        }
    }
}

fn read_lines(agent: &ureq::Agent, call: Call, lines: &Lines) -> Result<(), Failure> {
    let mut request = agent.post(&call.url).content_type("application/json").header("accept", "text/event-stream");
    for (name, value) in &call.headers {
        request = request.header(*name, value);
    }
    let response = request.send(&call.body).map_err(|error| match http::certificate_problem(&error) {
        Some(problem) => Failure::Refused(format!("cannot use {}: {problem}", call.url)),
        None => Failure::transient(format!("cannot reach {}: {error}", call.url)),
    })?;
    let (head, body) = response.into_parts();
    if !head.status.is_success() {
        let mut bytes = Vec::new();
        let text = match body.into_reader().take(LARGEST_ERROR).read_to_end(&mut bytes) {
            Ok(_) => String::from_utf8_lossy(&bytes),
            Err(error) => error.to_string().into(),
        };
        let wait = failure::retry_after(&head.headers, chrono::Utc::now());
        return Err(Failure::from_body(Some(head.status.as_u16()), &text, wait));
    }
    for line in BufReader::new(body.into_reader().take(LARGEST_STREAM)).lines() {
        let line = line.map_err(|error| Failure::transient(format!("the stream broke: {error}")))?;
        if lines.send(Ok(line)).is_err() {
            break;
        }
    }
    Ok(())
}
