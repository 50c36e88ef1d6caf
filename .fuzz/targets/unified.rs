#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| forge_fuzz::paste(
    "PATCH\nBEGIN_BODY x\n--- a/a.txt\n+++ b/a.txt\n@@",
    input,
    "\nEND_BODY x"
));
