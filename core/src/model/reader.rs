//! Who writes bundles and reads their packets.

use serde::{Deserialize, Serialize};

use crate::hash::Hash;
use crate::lines::LineRange;

/// Each has its own record of the lines that it was shown, and of its last run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reader {
    /// The person's chat, through files and the clipboard alike.
    Chat,
    /// An agent conversation, by its id.
    Conversation(String),
    /// An MCP connection, by a name that no other has had.
    Connection(String),
    /// The person, who undoes and redoes with no assistant looking on.
    Person,
}

/// What a packet teaches its reader only if it arrives. A host may keep it until then, even in a file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// The files that the packet says more of, as history names them, with all that is then known.
    pub(crate) refreshed: Vec<(Vec<u8>, Knowledge)>,
    /// The folders whose standing instructions it brings, each with the hash of those.
    #[serde(default)]
    pub(crate) instructions: Vec<(String, Hash)>,
}

/// What a reader knows of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Knowledge {
    /// With any other content, the file is stale.
    pub content: Hash,
    /// The lines that have not been shown since the file was stale, in order.
    pub unseen: Vec<LineRange>,
    pub waiting: Vec<Waiting>,
}

/// A numbered op that failed or was skipped, and may be resent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Waiting {
    /// The hash of its name and its blocks.
    pub content: Hash,
    pub written: LineRange,
    /// Where the lines that it meant are, if that is known.
    pub now: Option<LineRange>,
    pub has_failed: bool,
}

impl Knowledge {
    /// All of `content`, with no op waiting.
    pub fn of(content: Hash) -> Knowledge {
        Knowledge { content, unseen: Vec::new(), waiting: Vec::new() }
    }
}
