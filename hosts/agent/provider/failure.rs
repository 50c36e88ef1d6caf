//! Sorts a service's errors by what can be done about them.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::Value;
use ureq::http::HeaderMap;

/// Services share no code for a full context, so it is known by its wording.
const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "context_length_exceeded",
    "context length exceeded",
    "exceeds the context window",
    "maximum context length",
    "maximum prompt length",
    "reduce the length",
    "input token count",
    "exceeds the available context size",
    "greater than the context length",
];
/// No retry mends these, whatever status comes with them.
const PERMANENT: &[&str] = &["insufficient_quota", "invalid_request_error", "authentication_error", "permission_error"];
const LONGEST_MESSAGE: usize = 400;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum Failure {
    #[error("{message}")]
    Transient { message: String, retry_after: Option<Duration> },
    #[error("{0}")]
    Overflow(String),
    #[error("{0}")]
    Refused(String),
    #[error("interrupted")]
    Cancelled,
}

impl Failure {
    pub(super) fn transient(message: impl Into<String>) -> Self {
        Self::Transient { message: message.into(), retry_after: None }
    }

    /// `status` is absent for an error inside a stream that began well.
    pub(super) fn from_body(status: Option<u16>, body: &str, retry_after: Option<Duration>) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let texts = ["/error/message", "/0/error/message", "/x_groq/error", "/error", "/message", "/detail"];
        let text = texts.iter().find_map(|path| json.pointer(path)?.as_str()).unwrap_or(body).trim();
        let message = match status {
            Some(status) => format!("the service answered {status}: {text}"),
            None => format!("the service reported an error: {text}"),
        };
        let code = status.map(u64::from).or_else(|| json.pointer("/error/code")?.as_u64());
        let body = body.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        if code == Some(413) || (code != Some(429) && mentions(OVERFLOW)) {
            Self::Overflow(message)
        } else if matches!(code, None | Some(408 | 409 | 429 | 500..)) && !mentions(PERMANENT) {
            Self::Transient { message, retry_after }
        } else {
            Self::Refused(message)
        }
    }

    /// Services quote a key that they refuse. It is taken out before the message is shortened.
    pub(super) fn without(mut self, key: &Option<String>) -> Self {
        if let Self::Transient { message, .. } | Self::Overflow(message) | Self::Refused(message) = &mut self {
            if let Some(key) = key {
                *message = message.replace(key, "[key]");
            }
            *message = message.split_whitespace().collect::<Vec<_>>().join(" ");
            message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
        }
        self
    }
}

pub(super) fn retry_after(headers: &HeaderMap, now: DateTime<Utc>) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |name, scale: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * scale).ok();
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(|| {
        let date = DateTime::parse_from_rfc2822(header("retry-after")?).ok()?;
        Some((date.to_utc() - now).to_std().unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_each_of_its_forms() {
        let now = DateTime::parse_from_rfc2822("Wed, 21 Oct 2015 07:28:00 GMT").unwrap().to_utc();
        let wait = |name: &'static str, value: &str| {
            let mut headers = HeaderMap::new();
            headers.insert(name, value.parse().unwrap());
            retry_after(&headers, now).map(|wait| wait.as_millis())
        };
        assert_eq!(wait("retry-after", "7"), Some(7000));
        assert_eq!(wait("retry-after-ms", "250"), Some(250));
        assert_eq!(wait("retry-after", "Wed, 21 Oct 2015 07:28:30 GMT"), Some(30_000));
        assert_eq!(wait("retry-after", "-1"), None);
        assert_eq!(wait("retry-after", "NaN"), None);
    }

    #[test]
    fn only_what_may_pass_is_retried() {
        let sort = |status, body| Failure::from_body(status, body, None);
        assert!(matches!(sort(Some(529), "overloaded"), Failure::Transient { .. }));
        assert!(matches!(sort(Some(429), "reduce the length of your queue"), Failure::Transient { .. }));
        assert!(matches!(sort(Some(429), r#"{"error":{"code":"insufficient_quota"}}"#), Failure::Refused(_)));
        assert!(matches!(sort(None, r#"{"error":{"code":402,"message":"no credit"}}"#), Failure::Refused(_)));
        assert!(matches!(sort(Some(400), r#"{"error":{"message":"Prompt is too long"}}"#), Failure::Overflow(_)));
    }
}
