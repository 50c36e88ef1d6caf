//! Forge as a library, and its hosts.
