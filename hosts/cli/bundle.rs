//! The file and standard input host.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use forge_core::{Plan, Run};

use super::{Cli, CliError, write_out};
use crate::terminal::{signals, with_progress};

pub(super) fn run(cli: &Cli) -> Result<ExitCode, CliError> {
    let is_interactive = || io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal();
    if cli.file.is_none() && !cli.json && is_interactive() {
        return crate::clip::paste_loop(cli.setup()?, cli.options());
    }
    let mut env = cli.setup()?.env;
    let file = cli.file.as_ref().filter(|file| file.as_os_str() != "-");
    if file.is_none() && io::stdin().is_terminal() {
        return Err(CliError::Usage("give a bundle, as a file or on standard input. See forge --help".into()));
    }
    let source: io::Result<Box<dyn Read>> =
        file.map_or(Ok(Box::new(io::stdin())), |file| Ok(Box::new(File::open(file)?)));
    let mut text = Vec::new();
    // One byte more than the limit is enough for the engine to refuse it.
    source.and_then(|source| source.take(env.limits.bundle_bytes.saturating_add(1)).read_to_end(&mut text)).map_err(
        |source| CliError::Input {
            name: file.map_or("standard input".into(), |file| file.display().to_string()),
            source,
        },
    )?;
    if text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&text).trim_ascii().is_empty() {
        return Err(CliError::Usage("the input is empty. See forge --help".into()));
    }
    let plan = Plan::new(&text, &env);
    // A run that only reads has nothing to finish, so a signal may simply end it.
    if plan.changes_something() {
        env.cancel = signals::cancel_flag();
    }
    deliver(&with_progress(&env, |env| plan.execute(env, &cli.options())), cli.json)
}

pub(super) fn deliver(run: &Run, json: bool) -> Result<ExitCode, CliError> {
    let text = if json { crate::render_json(run) } else { crate::render_standard(run) };
    write_out(text).map_err(|source| CliError::Packet { run: run.id.clone(), source })?;
    Ok(ExitCode::from(u8::from(run.status.is_failure())))
}
