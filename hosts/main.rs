fn main() -> std::process::ExitCode {
    // A WASI program starts in `/`, and learns of the shell's folder only from this variable.
    #[cfg(target_os = "wasi")]
    if let Some(folder) = std::env::var_os("PWD") {
        // If the runtime does not grant it, Forge asks for --project.
        let _ = std::env::set_current_dir(folder);
    }
    forge::cli::main()
}
