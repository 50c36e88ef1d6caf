//! Asks a model for its next reply: two streaming protocols, retries, and a fallback.

mod endpoint;
mod failure;
pub mod presets;
mod protocol;
mod transport;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use endpoint::{Endpoint, ModelChoice, SetupError};
pub use failure::Failure;

const POLL: Duration = Duration::from_millis(50);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A service that asks for a longer wait than this is treated as down.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

pub struct Request {
    pub system: String,
    pub messages: Vec<Message>,
}

impl Request {
    pub fn estimated_tokens(&self) -> u64 {
        estimate_tokens(&self.system) + self.messages.iter().map(|each| estimate_tokens(&each.content)).sum::<u64>()
    }
}

pub fn estimate_tokens(text: &str) -> u64 {
    text.len().div_ceil(4) as u64
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    /// The service did not count some of these, so they come from the length of the text.
    pub estimated: bool,
}

impl Usage {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            estimated: self.estimated || other.estimated,
        }
    }
}

pub struct Reply {
    /// The answer, without the model's reasoning.
    pub text: String,
    /// Why the reply is not whole. Such a reply must not run.
    pub cut_off: Option<String>,
    pub usage: Usage,
}

pub enum Progress<'a> {
    Text(&'a str),
    Notice(&'a str),
}

pub struct Client {
    pub endpoint: Endpoint,
    pub fallback: Option<Endpoint>,
    pub retries: u32,
    pub stall: Duration,
    pub output_cap: Option<u64>,
    pub cancel: Arc<AtomicBool>,
}

impl Client {
    /// Once the fallback has been needed, it stays in use.
    pub fn complete(&mut self, request: &Request, progress: &mut dyn FnMut(Progress)) -> Result<Reply, Failure> {
        match self.with_retries(request, progress) {
            Err(failure @ (Failure::Transient { .. } | Failure::Refused(_))) => {
                let Some(fallback) = self.fallback.take() else { return Err(failure) };
                progress(Progress::Notice(&format!("{failure}; switching to {}", fallback.label())));
                self.endpoint = fallback;
                self.with_retries(request, progress)
            }
            outcome => outcome,
        }
    }

    fn with_retries(&self, request: &Request, progress: &mut dyn FnMut(Progress)) -> Result<Reply, Failure> {
        let mut backoff = FIRST_BACKOFF;
        for attempt in 1..=self.retries {
            match self.attempt(request, progress) {
                Err(Failure::Transient { message, retry_after }) => {
                    let wait = retry_after.unwrap_or(backoff);
                    let seconds = wait.as_secs_f32();
                    if wait > LONGEST_WAIT {
                        return Err(Failure::Refused(format!("{message} (it asks for a wait of {seconds:.0} s)")));
                    }
                    let retries = self.retries;
                    progress(Progress::Notice(&format!("{message}; retry {attempt} of {retries} in {seconds:.1} s")));
                    self.pause(wait)?;
                    backoff = LONGEST_BACKOFF.min(backoff * 2);
                }
                outcome => return outcome,
            }
        }
        self.attempt(request, progress)
    }

    fn attempt(&self, request: &Request, progress: &mut dyn FnMut(Progress)) -> Result<Reply, Failure> {
        let mut stream = protocol::Stream::new(self.endpoint.preset.protocol);
        let call = protocol::call(&self.endpoint, request, self.output_cap);
        let received = transport::post(call, self, &mut |data| {
            let before = stream.text.len();
            let flow = stream.accept(data)?;
            progress(Progress::Text(stream.text.get(before..).unwrap_or_default()));
            Ok(flow)
        });
        received.and_then(|()| stream.into_reply(request)).map_err(|failure| failure.without(&self.endpoint.key))
    }

    fn pause(&self, wait: Duration) -> Result<(), Failure> {
        let start = Instant::now();
        while start.elapsed() < wait {
            self.check_cancel()?;
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    fn check_cancel(&self) -> Result<(), Failure> {
        if self.cancel.load(Ordering::SeqCst) { Err(Failure::Cancelled) } else { Ok(()) }
    }
}
