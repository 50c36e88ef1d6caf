//! What Forge knows about programming languages: symbols, references, edits by name, and syntax.
//!
//! Everything here is pure, and knows no op. Text has LF line ends and no BOM, and positions are byte offsets into it.
//! A language is a row in `table`; its reader turns text into an [`Outline`], and nothing that comes
//! after that depends on the language.

mod edit;
mod hooks;
mod imports;
mod layout;
mod lookup;
mod markdown;
mod names;
mod outline;
mod python;
mod rules;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod tree;

pub use edit::{Change, Edit, EditError, Level, Place, indented, opens_block};
pub use imports::Module;
pub use layout::{LineIndex, indentation};
pub use lookup::LookupError;
pub use names::Sought;
pub use outline::{Kind, Outline, Reference, Role, Symbol};
pub use syntax::{Problem, Syntax};
pub use table::Language;
