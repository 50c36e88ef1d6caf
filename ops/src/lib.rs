//! The ops of Forge's bundle language: a module for each, with its help beside it, and what they share.

mod alias;
mod branch;
mod carry;
mod cells;
mod copy;
mod damage;
mod delete;
mod diff;
mod editing;
mod first_look;
mod forge;
#[cfg(feature = "http")]
#[doc(hidden)]
pub mod http;
mod insert;
mod map;
mod matching;
mod patch;
pub mod primer;
pub mod process;
mod project;
mod purpose;
mod read;
mod replace;
mod revert;
mod run;
mod search;
mod skipped;
mod symbols;
mod test_command;
#[cfg(feature = "net")]
mod url;
mod write;

pub use alias::expand as expand_alias;
pub use first_look::first_look;
pub use forge::{BUNDLE_SYNTAX, examples, reference};
use forge_core::Registry;
use forge_lang as lang;
pub use test_command::{TEST_VARIABLE, test_command};

/// The whole language.
pub fn registry() -> Registry {
    let mut registry = Registry::default();
    let specs = [
        forge::SPEC,
        map::SPEC,
        read::SPEC,
        search::SPEC,
        write::SPEC,
        replace::SPEC,
        insert::SPEC,
        delete::SPEC,
        patch::SPEC,
        copy::COPY,
        copy::MOVE,
        run::SPEC,
        diff::SPEC,
        revert::SPEC,
        branch::SPEC,
        #[cfg(feature = "net")]
        url::SPEC,
        alias::SPEC,
    ];
    specs.into_iter().for_each(|spec| registry.add(spec));
    registry.expand_alias = Some(alias::expand);
    registry.measure_patch = Some(patch::measure);
    registry.find_patch = Some(patch::find);
    registry.check_content = Some(symbols::check_syntax);
    registry.readable = Some(cells::listing_of);
    registry
}
