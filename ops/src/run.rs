//! RUN: a project's script, or a shell command.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use forge_core::bundle::{Args, BlockKind};
use forge_core::output::{Keep, Section};
use forge_core::wording::count;
use forge_core::workspace::{Kind, ProjectPath};
use forge_core::{Action, Context, Directive, Effect, Failure, Op, Outcome, Spec, Status, Target};

use crate::process::{self, Ending};
use crate::project;

pub const SPEC: Spec = Spec {
    name: "RUN",
    summary: "Run a shell command or one of the project's scripts.",
    target: Target::Optional,
    directives: &[
        Directive::new("ARGS", "words", "Further arguments, split as a shell would but never expanded."),
        Directive::count("TIMEOUT", 1..=usize::MAX, "The seconds after which it is ended; 120 by default."),
    ],
    blocks: &[BlockKind::Body],
    help: include_str!("run.md"),
    extension: false,
    check,
};

/// Holds the project's test command, for a command that mentions it.
const TEST_VARIABLE: &str = "FORGE_TEST";
const QUIET: [(&str, &str); 4] =
    [("NO_COLOR", "1"), ("GIT_TERMINAL_PROMPT", "0"), ("PYTHONUNBUFFERED", "1"), ("PYTHONDONTWRITEBYTECODE", "1")];

const LONGEST_COMMAND: usize = 120 << 10;

struct Run {
    command: String,
    is_body: bool,
    words: Vec<String>,
    seconds: usize,
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    let words = args.value("ARGS", |text| split_words(text).ok_or("a quote is not closed")).unwrap_or_default();
    let seconds = args.count("TIMEOUT").unwrap_or(120);
    let is_body = args.target().is_empty();
    let command = if is_body { args.block(BlockKind::Body).unwrap_or_default().0 } else { args.target().to_owned() };
    if command.trim().is_empty() {
        return args.lacks("a command, after its name or in a BODY block");
    }
    if command.len() > LONGEST_COMMAND {
        return args
            .problem("The command is longer than a system passes to a shell. WRITE it as a script, and RUN that");
    }
    let is_open_ended =
        !command.ends_with([';', '&', '|', '<', '>', '\\']) && shlex::split(&command) == split_words(&command);
    if !(is_body || words.is_empty() || is_open_ended) {
        return args.problem_in("ARGS", "ARGS cannot follow a command that ends in a comment or an operator");
    }
    Some(Box::new(Run { command, is_body, words, seconds }))
}

/// As a shell would, except that `#` starts no comment.
fn split_words(text: &str) -> Option<Vec<String>> {
    let words = shlex::split(&text.replace('#', "\0"))?;
    Some(words.into_iter().map(|word| word.replace('\0', "#")).collect())
}

fn quote(word: &str) -> String {
    if cfg!(windows) { format!("\"{word}\"") } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
}

impl Op for Run {
    fn effect(&self) -> Effect {
        Effect::Executes
    }

    fn action(&self) -> Option<Action> {
        let separator = if self.is_body && !self.words.is_empty() { "\n# with the arguments" } else { "" };
        let words: String = self.words.iter().map(|word| format!(" {}", quote(word))).collect();
        Some(Action::Command(format!("{}{separator}{words}", self.command.trim_end())))
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let command = self.prepare(cx)?;
        remove_stale_bytecode(cx);
        let timeout = Duration::from_secs(self.seconds as u64);
        let finished =
            process::run(cx, command, timeout).map_err(|error| Failure::io("The command could not start", error))?;

        let stream = |section: Section, text: String| (!text.is_empty()).then(|| section.quote(text).keep(Keep::Ends));
        let output =
            [stream(Section::default(), finished.stdout), stream(Section::default().note("stderr:"), finished.stderr)];
        let output: Vec<_> = output.into_iter().flatten().collect();
        let failure = match finished.ending {
            Ending::Exited(status) if status.success() => {
                return Ok(Outcome {
                    message: if output.is_empty() { "exit 0, no output" } else { "exit 0" }.into(),
                    output,
                });
            }
            Ending::Exited(status) => Failure::new(Status::Runtime, how_it_ended(status)),
            Ending::Interrupted => Failure::new(Status::Runtime, "Interrupted, and ended with all that it started"),
            Ending::TimedOut => Failure::new(
                Status::Runtime,
                format!("Still running after {}, so it was ended", count(self.seconds, "second")),
            )
            .hint("If it only needs longer, raise TIMEOUT."),
        };
        Err(Failure { evidence: output, ..failure })
    }
}

fn how_it_ended(status: ExitStatus) -> String {
    status.code().map_or_else(|| format!("Ended by {status}"), |code| format!("exit {code}"))
}

impl Run {
    fn prepare(&self, cx: &Context) -> Result<Command, Failure> {
        let script = if self.is_body { None } else { self.script(cx)? };
        let line = script.as_ref().map_or(self.command.clone(), |script| script.line.clone());
        let words = self.words.iter().map(OsString::from);
        let mut command = if cfg!(windows) && !self.is_body {
            cx.command("cmd".as_ref(), &["/C".into(), line.into()].into_iter().chain(words).collect::<Vec<_>>())?
        } else {
            // Words go as the shell's own arguments, so none is ever read as syntax. A body stops at its first failure.
            let line = if self.is_body || self.words.is_empty() { line } else { format!("{line} \"$@\"") };
            let flags = if self.is_body { "-ec" } else { "-c" };
            cx.command(
                "sh".as_ref(),
                &[flags.into(), line.into(), "sh".into()].into_iter().chain(words).collect::<Vec<_>>(),
            )?
        };
        command.envs(QUIET);
        if script.is_some_and(|script| script.is_python) {
            let inherited = std::env::var_os("PYTHONPATH");
            let folders = std::iter::once(cx.env.root.clone()).chain(inherited.iter().flat_map(std::env::split_paths));
            command.env("PYTHONPATH", std::env::join_paths(folders).unwrap_or_else(|_| ".".into()));
        }
        if self.command.contains(TEST_VARIABLE) {
            command.envs(project::test_command(&cx.env.root).map(|test| (TEST_VARIABLE, test)));
        }
        Ok(command)
    }

    /// The script that the target names whole, or with its first word.
    fn script(&self, cx: &Context) -> Result<Option<Script>, Failure> {
        let file = |name: &str| {
            cx.workspace.resolve(name).ok().filter(|path| matches!(cx.workspace.kind(path), Ok(Some(Kind::File))))
        };
        let first = shlex::Shlex::new(&self.command).next().unwrap_or_default();
        let named = file(&self.command)
            .map(|path| (path, quote(&self.command)))
            .or_else(|| Some((file(&first)?, self.command.clone())));
        let Some((path, call)) = named else {
            let is_script_name =
                first == self.command && Path::new(&first).extension().is_some_and(|extension| extension == "py");
            return if is_script_name { Err(cx.workspace.not_found(&cx.workspace.resolve(&first)?)) } else { Ok(None) };
        };
        let extension = path.as_path().extension().and_then(|extension| extension.to_str());
        let interpreter = match (extension, shebang(cx, &path)) {
            (Some("py"), _) => quote(&project::python(&cx.env.root)),
            (_, Some(interpreter)) => interpreter,
            (Some("js" | "mjs" | "cjs"), _) => "node".into(),
            (Some("sh"), _) => "sh".into(),
            _ => return Ok(None),
        };
        Ok(Some(Script { is_python: interpreter.contains("python"), line: format!("{interpreter} {call}") }))
    }
}

struct Script {
    /// The shell command that runs it.
    line: String,
    is_python: bool,
}

/// The command on a file's `#!` line. A Python there is the project's own.
fn shebang(cx: &Context, path: &ProjectPath) -> Option<String> {
    let mut line = String::new();
    BufReader::new(cx.workspace.reader(path).ok()?.take(512)).read_line(&mut line).ok()?;
    let words: Vec<_> = line.trim_start_matches('\u{feff}').strip_prefix("#!")?.split_whitespace().collect();
    let is_python = words.last().is_some_and(|word| word.ends_with("python") || word.ends_with("python3"));
    Some(if is_python {
        quote(&project::python(&cx.env.root))
    } else {
        words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
    })
}

/// Python trusts bytecode whose source has the same size and the same second, which a quick edit can leave so.
fn remove_stale_bytecode(cx: &Context) {
    let modified = |file: &Path| file.metadata().and_then(|found| found.modified()).ok();
    for cache in cx.snapshot.iter().flat_map(|snapshot| snapshot.skipped()).filter(|path| path.name() == "__pycache__")
    {
        let cache = cx.env.root.join(cache.as_path());
        if cache.is_symlink() {
            continue;
        }
        for compiled in cache.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let source = compiled.file_prefix().map(|module| cache.with_file_name(module).with_extension("py"));
            if compiled.extension().is_some_and(|extension| extension == "pyc")
                && source.and_then(|source| modified(&source)) >= modified(&compiled)
            {
                // If it cannot be removed, Python's own check is all there is.
                let _ = std::fs::remove_file(compiled);
            }
        }
    }
}
