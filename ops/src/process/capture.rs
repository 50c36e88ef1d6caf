//! Keeping the head and the tail of a command's two streams, in bounded memory.

use std::collections::VecDeque;

use forge_core::Limits;
use forge_core::wording::size;

use super::screen;

/// Small writes are gathered into pieces of this size.
const PIECE_BYTES: usize = 16 << 10;

pub struct Capture {
    limit: usize,
    streams: [Stream; 2],
}

#[derive(Default)]
struct Stream {
    head: VecDeque<Vec<u8>>,
    tail: VecDeque<Vec<u8>>,
    kept: usize,
    dropped: u64,
}

impl Capture {
    pub fn new(limit: usize) -> Capture {
        Capture { limit, streams: Default::default() }
    }

    pub fn add(&mut self, stream: usize, chunk: Vec<u8>) {
        let piece_bytes = PIECE_BYTES.min(self.limit / 16).max(1);
        for piece in chunk.chunks(piece_bytes) {
            let own = &mut self.streams[stream];
            let part = if own.tail.is_empty() && own.dropped == 0 && own.kept < self.limit / 8 {
                &mut own.head
            } else {
                &mut own.tail
            };
            match part.back_mut().filter(|last| last.len() + piece.len() <= piece_bytes) {
                Some(last) => last.extend(piece),
                None => part.push_back(piece.to_vec()),
            }
            own.kept += piece.len();
            while self.streams[0].kept + self.streams[1].kept > self.limit {
                let larger = &mut self.streams[usize::from(self.streams[1].kept > self.streams[0].kept)];
                let Some(oldest) = larger.tail.pop_front() else { break };
                (larger.kept, larger.dropped) = (larger.kept - oldest.len(), larger.dropped + oldest.len() as u64);
            }
        }
    }

    /// Each stream as a terminal would finally show it.
    pub fn finish(self) -> [String; 2] {
        self.streams.map(|Stream { mut head, mut tail, mut dropped, .. }| {
            if dropped > 0 {
                // Torn words go too, since half of a secret would not be known for one.
                if let Some(last) = head.back_mut() {
                    let whole = last.iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at + 1);
                    dropped += last.drain(whole..).len() as u64;
                }
                if let Some(first) = tail.front_mut() {
                    let torn = first.iter().position(u8::is_ascii_whitespace).map_or(first.len(), |at| at + 1);
                    dropped += first.drain(..torn).len() as u64;
                }
                let over = Limits::over("output_bytes", self.limit as u64);
                head.push_back(format!("\n[{} were not kept here, being {over}]\n", size(dropped)).into());
            }
            screen::render(head.into_iter().chain(tail))
        })
    }
}
