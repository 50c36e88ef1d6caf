//! Forge's engine.
