//! The ops of the bundle language.
