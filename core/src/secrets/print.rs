//! Knowing a value again without keeping it, so that it stays masked after its file is renamed, changed or removed.

use std::ops::Range;

use crate::hash::Hash;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Print {
    pub length: u32,
    /// The sum of its bytes, which rules out nearly every place at the cost of an addition.
    pub sum: u32,
    pub hash: Hash,
}

fn sum(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |sum: u32, &byte| sum.wrapping_add(byte.into()))
}

impl Print {
    pub fn of(value: &str) -> Print {
        Print { length: value.len() as u32, sum: sum(value.as_bytes()), hash: Hash::of(value.as_bytes()) }
    }

    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let (bytes, length) = (text.as_bytes(), (self.length as usize).max(1));
        let mut running = sum(bytes.get(..length - 1).unwrap_or_default());
        bytes.windows(length).enumerate().filter_map(move |(start, window)| {
            let total = running.wrapping_add(window[length - 1].into());
            running = total.wrapping_sub(window[0].into());
            let span = start..start + length;
            (total == self.sum && Hash::of(window) == self.hash && text.get(span.clone()).is_some()).then_some(span)
        })
    }
}
