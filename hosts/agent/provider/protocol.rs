//! The two wire formats: OpenAI's chat completions and Anthropic's messages.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::presets::Protocol;
use super::transport::Call;
use super::{Endpoint, Failure, Reply, Request, Usage, estimate_tokens};

const ANTHROPIC_VERSION: &str = "2023-06-01";

pub(super) fn call(endpoint: &Endpoint, request: &Request, output_cap: Option<u64>) -> Call {
    let preset = endpoint.preset;
    let mut body = json!({ "model": endpoint.model, "stream": true });
    if let Some(cap) = output_cap.or(preset.default_cap) {
        body[preset.cap_field] = json!(cap);
    }
    let mut headers = Vec::new();
    let path = match preset.protocol {
        Protocol::OpenAi => {
            let system = json!({ "role": "system", "content": request.system });
            body["messages"] = [system].into_iter().chain(request.messages.iter().map(|each| json!(each))).collect();
            if preset.asks_for_usage {
                body["stream_options"] = json!({ "include_usage": true });
            }
            headers.extend(endpoint.key.iter().map(|key| ("authorization", format!("Bearer {key}"))));
            "chat/completions"
        }
        Protocol::Anthropic => {
            body["system"] = json!(request.system);
            body["messages"] = json!(request.messages);
            body["cache_control"] = json!({ "type": "ephemeral" });
            headers.push(("anthropic-version", ANTHROPIC_VERSION.to_owned()));
            headers.extend(endpoint.key.iter().map(|key| ("x-api-key", key.clone())));
            "messages"
        }
    };
    Call { url: format!("{}/{path}", endpoint.base_url), headers, body: body.to_string() }
}

/// A reply as it arrives. Reasoning comes in fields of its own, which are never read.
pub(super) struct Stream {
    protocol: Protocol,
    pub text: String,
    finish: Option<String>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Stream {
    pub fn new(protocol: Protocol) -> Self {
        Self { protocol, text: String::new(), finish: None, input_tokens: None, output_tokens: None }
    }

    pub fn accept(&mut self, data: &str) -> Result<ControlFlow<()>, Failure> {
        if data == "[DONE]" {
            return Ok(ControlFlow::Break(()));
        }
        // Skipping a damaged event would leave a hole in a bundle that then runs.
        let event: Value = serde_json::from_str(data).map_err(|_| Failure::transient("the stream was damaged"))?;
        if !event["error"].is_null() || !event["x_groq"]["error"].is_null() {
            return Err(Failure::from_body(None, data, None));
        }
        match self.protocol {
            Protocol::OpenAi => self.accept_chunk(&event),
            Protocol::Anthropic if event["type"] == "message_stop" => {
                return Ok(ControlFlow::Break(()));
            }
            Protocol::Anthropic => self.accept_event(&event),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn accept_chunk(&mut self, chunk: &Value) {
        let choice = &chunk["choices"][0];
        match &choice["delta"]["content"] {
            Value::String(text) => self.text.push_str(text),
            Value::Array(parts) => {
                let answers = parts.iter().filter(|part| part["type"] == "text");
                self.text.extend(answers.filter_map(|part| part["text"].as_str()));
            }
            _ => {}
        }
        self.note_finish(&choice["finish_reason"]);
        for usage in [&chunk["usage"], &chunk["x_groq"]["usage"]] {
            self.input_tokens = usage["prompt_tokens"].as_u64().or(self.input_tokens);
            self.output_tokens = usage["completion_tokens"].as_u64().or(self.output_tokens);
        }
    }

    fn accept_event(&mut self, event: &Value) {
        if event["delta"]["type"] == "text_delta" {
            self.text.extend(event["delta"]["text"].as_str());
        } else if event["content_block"]["type"] == "text" {
            self.text.extend(event["content_block"]["text"].as_str());
        }
        self.note_finish(&event["delta"]["stop_reason"]);
        for usage in [&event["message"]["usage"], &event["usage"]] {
            let parts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
            let input = parts.iter().filter_map(|part| usage[part].as_u64()).reduce(u64::saturating_add);
            self.input_tokens = input.max(self.input_tokens);
            self.output_tokens = usage["output_tokens"].as_u64().or(self.output_tokens);
        }
    }

    fn note_finish(&mut self, reason: &Value) {
        if let Some(reason) = reason.as_str().filter(|reason| !reason.is_empty()) {
            self.finish = Some(reason.to_owned());
        }
    }

    pub fn into_reply(self, request: &Request) -> Result<Reply, Failure> {
        let text = forge_core::bundle::without_reasoning(&self.text).to_owned();
        let cut_off = match self.finish.as_deref() {
            None if self.text.is_empty() => {
                return Err(Failure::transient("the stream ended before any reply"));
            }
            None => Some("the stream ended early".to_owned()),
            // Together says `eos` where the others say `stop`.
            Some("stop" | "eos" | "end_turn") => text.trim().is_empty().then(|| "it held no answer".to_owned()),
            Some(reason) => Some(format!("the service ended it with {reason:?}")),
        };
        let usage = Usage {
            input: self.input_tokens.unwrap_or_else(|| request.estimated_tokens()),
            output: self.output_tokens.unwrap_or_else(|| estimate_tokens(&self.text)),
            estimated: self.input_tokens.is_none() || self.output_tokens.is_none(),
        };
        Ok(Reply { text, cut_off, usage })
    }
}
