//! The ops of the bundle language.

#[doc(hidden)]
pub mod lang;
