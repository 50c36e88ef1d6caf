#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| forge_fuzz::paste("*** Begin Patch\n", input, "\n*** End Patch"));
