//! Text as files in other encodings hold it.

/// `encoding` is named as Python names it. `None` is UTF-8.
pub fn encode(text: &str, encoding: Option<&str>) -> Vec<u8> {
    match encoding {
        None | Some("utf-8") => text.into(),
        Some("latin-1") => text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        Some("utf-16-le") => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some("utf-16") => encode(&format!("\u{feff}{text}"), Some("utf-16-le")),
        Some("utf-16-be") => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Some(other) => panic!("unknown encoding {other}"),
    }
}
