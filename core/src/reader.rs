//! Who writes bundles and reads their packets.

/// Each has its own record of the lines that it was shown, and of its last run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reader {
    /// The person's chat, through files and the clipboard alike.
    Chat,
    /// An agent conversation, by its id.
    Conversation(String),
    /// An MCP connection, by a name that no other has had.
    Connection(String),
}
