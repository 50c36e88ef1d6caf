//! Who writes bundles and reads their packets.

use serde::{Deserialize, Serialize};

use crate::hash::Hash;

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
    /// Stale files that the packet shows, as history names them, with the content shown.
    pub(crate) refreshed: Vec<(Vec<u8>, Hash)>,
}
