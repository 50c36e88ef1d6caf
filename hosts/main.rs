/// Parsing and walking are much quicker with it than with glibc's, let alone musl's.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // A WASI program starts in `/`, and learns of the shell's folder only from this variable.
    #[cfg(target_os = "wasi")]
    if let Some(folder) = std::env::var_os("PWD") {
        // If the runtime does not grant it, Forge asks for --project.
        let _ = std::env::set_current_dir(folder);
    }
    forge::cli::main()
}
