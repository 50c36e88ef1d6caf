//! A model server on loopback that answers from a script, in whichever protocol it is asked.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

#[derive(Clone)]
pub enum Answer {
    /// Reasoning in its own field, then text, then how the stream ends.
    Stream {
        reasoning: String,
        text: String,
        end: End,
    },
    Status {
        code: u16,
        headers: String,
        body: Value,
    },
}

#[derive(Clone, Copy)]
pub enum End {
    Clean,
    OutputLimit,
    Dropped,
    Error,
    /// Nothing more is sent, and the connection stays open.
    Silence,
}

pub fn say(text: &str) -> Answer {
    ending(text, End::Clean)
}

pub fn bundle(ops: &str) -> Answer {
    say(&fenced(ops))
}

pub fn fenced(ops: &str) -> String {
    format!("Next step.\n\n```forge\n{ops}\n```\n")
}

pub fn ending(text: &str, end: End) -> Answer {
    Answer::Stream { reasoning: String::new(), text: text.into(), end }
}

pub fn status(code: u16, headers: &str, message: &str) -> Answer {
    Answer::Status { code, headers: headers.into(), body: json!({ "error": { "message": message } }) }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

impl Request {
    /// The newest thing that the model was told.
    pub fn last(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }

    /// All that the model was told, the system text included.
    pub fn text(&self) -> String {
        let messages = self.body["messages"].as_array().unwrap().iter().map(|message| &message["content"]);
        [&self.body["system"]].into_iter().chain(messages).filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
    }
}

pub struct Server {
    pub port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(script: impl IntoIterator<Item = Answer>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let (requests, mut script) = (Arc::clone(&server.requests), VecDeque::from_iter(script));
        thread::spawn(move || {
            let mut held_open = Vec::new();
            for mut connection in listener.incoming().flatten() {
                let Some(request) = read_request(&connection) else { continue };
                let is_anthropic = request.path.ends_with("/messages");
                requests.lock().unwrap().push(request);
                let answer = script.pop_front().unwrap_or(status(400, "", "the script has ended"));
                let _ = connection.write_all(response(&answer, is_anthropic).as_bytes());
                if matches!(answer, Answer::Stream { end: End::Silence, .. }) {
                    held_open.push(connection);
                }
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// What request `number` (from 0) added to the conversation.
    pub fn told(&self, number: usize) -> String {
        self.requests()[number].last().to_owned()
    }
}

fn read_request(connection: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(connection);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let headers: HashMap<_, _> = lines
        .filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned())))
        .collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    Some(Request { path, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}

fn response(answer: &Answer, is_anthropic: bool) -> String {
    match answer {
        Answer::Status { code, headers, body } => {
            format!("HTTP/1.1 {code} Scripted\r\n{headers}Connection: close\r\n\r\n{body}")
        }
        Answer::Stream { reasoning, text, end } => {
            let characters: Vec<_> = text.chars().collect();
            let pieces = characters.chunks(61).map(String::from_iter);
            let events =
                if is_anthropic { anthropic(reasoning, pieces, *end) } else { openai(reasoning, pieces, *end) };
            format!(
                "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n: alive\n\n{events}"
            )
        }
    }
}

fn openai(reasoning: &str, pieces: impl Iterator<Item = String>, end: End) -> String {
    let chunk = |delta: Value, finish: Value| json!({ "choices": [{ "delta": delta, "finish_reason": finish }] });
    let mut events = vec![chunk(json!({ "reasoning_content": reasoning, "content": null }), Value::Null)];
    events.extend(pieces.map(|piece| chunk(json!({ "content": piece }), Value::Null)));
    let usage = json!({ "choices": [], "usage": { "prompt_tokens": 100, "completion_tokens": 10 } });
    match end {
        End::Clean => events.extend([chunk(json!({}), json!("stop")), usage]),
        End::OutputLimit => events.extend([chunk(json!({}), json!("length")), usage]),
        End::Error => events.push(json!({ "error": { "code": 502, "message": "upstream fell over" } })),
        End::Dropped | End::Silence => {}
    }
    let done = if matches!(end, End::Dropped | End::Silence) { "" } else { "data: [DONE]\n\n" };
    events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>() + done
}

fn anthropic(reasoning: &str, pieces: impl Iterator<Item = String>, end: End) -> String {
    let delta = |delta: Value| json!({ "type": "content_block_delta", "delta": delta });
    let usage = json!({ "input_tokens": 30, "cache_read_input_tokens": 70, "output_tokens": 1 });
    let mut events = vec![
        json!({ "type": "message_start", "message": { "usage": usage } }),
        json!({ "type": "ping" }),
        delta(json!({ "type": "thinking_delta", "thinking": reasoning })),
    ];
    events.extend(pieces.map(|piece| delta(json!({ "type": "text_delta", "text": piece }))));
    let stop = |reason| {
        let last =
            json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": 10 } });
        [last, json!({ "type": "message_stop" })]
    };
    match end {
        End::Clean => events.extend(stop("end_turn")),
        End::OutputLimit => events.extend(stop("max_tokens")),
        End::Error => {
            events.push(json!({ "type": "error", "error": { "type": "api_error", "message": "upstream fell over" } }));
        }
        End::Dropped | End::Silence => {}
    }
    events.iter().map(|event| format!("event: {}\r\ndata: {event}\r\n\r\n", event["type"].as_str().unwrap())).collect()
}
