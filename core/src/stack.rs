//! Room for the parsers that recurse, whatever thread they run on.

/// Unused pages cost nothing.
const STACK_BYTES: usize = 64 << 20;
const RED_ZONE_BYTES: usize = 128 << 10;

/// Runs a library that recurses without limit. The caller has bounded the depth of its input.
pub(crate) fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(STACK_BYTES, work)
}

/// Takes one step of our own recursion.
pub(crate) fn deeper(work: impl FnOnce()) {
    stacker::maybe_grow(RED_ZONE_BYTES, STACK_BYTES, work);
}
