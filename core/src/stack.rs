//! Room for the parsers that recurse, whatever thread they run on.

/// Unused pages cost nothing.
const STACK_BYTES: usize = 64 << 20;
/// What the callers of a parser may use of a stack that they made for it.
const CALLERS_BYTES: usize = 1 << 20;
const RED_ZONE_BYTES: usize = 128 << 10;

/// Runs a library that recurses without limit. The caller has bounded the depth of its input.
///
/// Making the room costs as much as parsing a small file, so one call around many others serves them all.
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES, STACK_BYTES + CALLERS_BYTES, work)
}

/// Takes one step of our own recursion.
pub fn deeper(work: impl FnOnce()) {
    stacker::maybe_grow(RED_ZONE_BYTES, STACK_BYTES, work);
}
