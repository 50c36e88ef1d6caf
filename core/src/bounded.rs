//! Reading what may be larger than Forge takes on.

use std::io::{self, Read};

/// Most files of code fit, and so take one read.
const FIRST_CAPACITY: usize = 64 << 10;

/// All of `reader`, or an error of the kind `FileTooLarge` as soon as that is over `most_bytes`.
pub fn read_up_to(reader: impl Read, most_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(FIRST_CAPACITY);
    reader.take(most_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > most_bytes { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}
