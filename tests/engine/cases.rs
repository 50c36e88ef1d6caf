//! Runs every case in `tests/cases` against the executable. `tests/cases/README.md` has the format.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;

use crate::project::{Entry, Output, Project, Tree, start, tree};

#[derive(Deserialize)]
struct CaseFile {
    case: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    why: String,
    needs: Vec<String>,
    files: BTreeMap<PathBuf, Content>,
    outside: BTreeMap<PathBuf, Content>,
    step: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    shell: Option<String>,
    bundle: Option<Content>,
    args: Vec<String>,
    status: String,
    or_refuse: bool,
    ops: Option<Vec<String>>,
    has: Vec<String>,
    lacks: Vec<String>,
    max_packet: Option<usize>,
    changed: BTreeMap<PathBuf, Content>,
    gone: Vec<PathBuf>,
    check: Option<String>,
    seconds: Option<u64>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Plain(String),
    Link {
        symlink: PathBuf,
    },
    Described {
        text: Option<String>,
        hex: Option<String>,
        encoding: Option<String>,
        repeat: Option<usize>,
        mode: Option<String>,
    },
}

impl Content {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Content::Plain(text) => text.clone().into(),
            Content::Described { hex: Some(hex), .. } => {
                (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
            }
            Content::Described { text, encoding, repeat, .. } => {
                encode(&text.as_ref().unwrap().repeat(repeat.unwrap_or(1)), encoding.as_deref())
            }
            Content::Link { .. } => panic!("a link has no bytes"),
        }
    }

    fn entry(&self, old: Option<&Entry>) -> Entry {
        let mode = match (self, old) {
            (Content::Link { symlink }, _) => return Entry::Link(symlink.clone()),
            (Content::Described { mode: Some(mode), .. }, _) => u32::from_str_radix(mode, 8).unwrap(),
            (_, Some(Entry::File { mode, .. })) => *mode,
            _ => 0o644,
        };
        Entry::File { bytes: self.bytes(), mode }
    }
}

pub fn encode(text: &str, encoding: Option<&str>) -> Vec<u8> {
    match encoding {
        None | Some("utf-8") => text.into(),
        Some("latin-1") => text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        Some("utf-16-le") => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some("utf-16") => encode(&format!("\u{feff}{text}"), Some("utf-16-le")),
        Some("utf-16-be") => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Some(other) => panic!("unknown encoding {other}"),
    }
}

fn lay_out(folder: &Path, files: &BTreeMap<PathBuf, Content>) {
    fs::create_dir_all(folder).unwrap();
    for (name, content) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match content.entry(None) {
            Entry::Link(target) => std::os::unix::fs::symlink(target, path),
            Entry::File { bytes, mode } => {
                fs::write(&path, bytes).and_then(|()| fs::set_permissions(path, PermissionsExt::from_mode(mode)))
            }
            Entry::Folder { .. } => unreachable!(),
        }
        .unwrap();
    }
}

fn files(folder: &Path) -> Tree {
    tree(folder).into_iter().filter(|(_, entry)| !matches!(entry, Entry::Folder { .. })).collect()
}

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn compare(want: &Tree, got: &Tree) -> Result<(), String> {
    let show = |entry: Option<&Entry>| match entry {
        Some(Entry::File { bytes, mode }) => {
            format!("{mode:o} \"{}\"", bytes[..bytes.len().min(400)].escape_ascii())
        }
        other => format!("{other:?}"),
    };
    want.keys().chain(got.keys()).try_for_each(|name| {
        ensure(want.get(name) == got.get(name), || {
            format!("{name:?}: want {}, got {}", show(want.get(name)), show(got.get(name)))
        })
    })
}

impl Step {
    /// Checks the packet, and says whether the step's changes must be on disk.
    fn judge(&self, output: &Output) -> Result<bool, String> {
        let packet = &output.stdout;
        let status = packet.lines().find_map(|line| line.strip_prefix("Status: ")).ok_or("no packet")?;
        let failed = status.starts_with("FAILED");
        ensure(output.code == Some(failed.into()), || format!("exit {:?}", output.code))?;
        self.lacks.iter().try_for_each(|text| ensure(!packet.contains(text), || format!("has {text:?}")))?;
        ensure(packet.len() <= self.max_packet.unwrap_or(usize::MAX), || format!("{} bytes", packet.len()))?;
        if self.or_refuse && failed {
            return Ok(false);
        }
        ensure(!self.status.is_empty() && status.starts_with(&self.status), || format!("want {}", self.status))?;
        if let Some(ops) = &self.ops {
            let section = packet.split("\nOps:\n").nth(1).unwrap_or_default().split("\n=== ").next().unwrap();
            let rows: Vec<_> =
                section.lines().filter_map(|line| Some(line.strip_prefix("- ")?.split_once(" | ")?.0)).collect();
            ensure(rows.len() == ops.len() && rows.iter().zip(ops).all(|(row, op)| row.starts_with(op)), || {
                format!("want {ops:?}")
            })?;
        }
        self.has.iter().try_for_each(|text| ensure(packet.contains(text), || format!("lacks {text:?}")))?;
        Ok(true)
    }

    /// Returns the run's id.
    fn run(&self, project: &Project, names: &[(String, String)]) -> Result<String, String> {
        let shell = |script: &String| {
            Some(project.shell(script))
                .filter(|done| done.code != Some(0))
                .map_or(Ok(()), |done| Err(format!("{script}: {}", done.stderr)))
        };
        self.shell.iter().try_for_each(shell)?;
        let outside = project.base.join("outside");
        let (mut want, want_outside) = (files(&project.root), files(&outside));

        let bundle = self.bundle.as_ref().unwrap().bytes();
        let fill = |text: &str| {
            names.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value)).into_bytes()
        };
        let mut command = project.command("sh");
        command.current_dir(&project.base).args(["-c", "umask 022; exec \"$FORGE\" \"$@\"", "sh"]).args(&self.args);
        if !self.args.contains(&"--project".into()) {
            command.arg("--project").arg(&project.root);
        }
        let child = start(command, &str::from_utf8(&bundle).map_or(bundle.clone(), fill));
        // Only a hang is to fail here, not an unoptimised build on a busy machine.
        let output = Output::within(child, 6 * self.seconds.unwrap_or(20));

        let verdict = self.judge(&output).and_then(|applied| {
            if applied {
                self.gone.iter().for_each(|name| assert!(want.remove(name).is_some()));
                self.changed
                    .iter()
                    .for_each(|(name, content)| drop(want.insert(name.clone(), content.entry(want.get(name)))));
            }
            compare(&want, &files(&project.root))?;
            compare(&want_outside, &files(&outside))?;
            self.check.iter().filter(|_| applied).try_for_each(shell)
        });
        verdict
            .map(|()| output.run_id().into())
            .map_err(|why| format!("{why}\n{:.3000}{}", output.stdout, output.stderr))
    }
}

impl Case {
    fn run(&self) -> Result<(), String> {
        let project = Project::new(&[]);
        let outside = project.base.join("outside");
        lay_out(&project.root, &self.files);
        lay_out(&outside, &self.outside);
        let mut names = vec![
            ("{project}".into(), project.root.display().to_string()),
            ("{outside}".into(), outside.display().to_string()),
        ];
        for (step, number) in self.step.iter().zip(1..) {
            let id = step
                .run(&project, &names)
                .map_err(|why| format!("{}, step {number}: {}\n{why}", self.name, self.why))?;
            names.push((format!("{{run{number}}}"), id));
        }
        Ok(())
    }

    /// Whether this build has the features that it uses.
    fn fits_build(&self) -> bool {
        let is_heavy = |name: &PathBuf| {
            ["cs", "cpp", "cc", "hpp", "kt", "swift", "rb", "php", "tsx"]
                .iter()
                .any(|known| name.extension().is_some_and(|found| found == *known))
        };
        let names_shell_symbol =
            self.step.iter().any(|step| matches!(&step.bundle, Some(Content::Plain(text)) if text.contains(".sh::")));
        let wants_url = self.step.iter().flat_map(|step| &step.has).any(|text| text == "URL");
        (cfg!(feature = "all-languages") || !(self.files.keys().any(is_heavy) || names_shell_symbol))
            && (cfg!(feature = "net") || !wants_url)
    }
}

#[test]
fn every_case_holds() {
    let paths =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == "toml"));
    let mut cases: Vec<_> =
        files.flat_map(|path| toml::from_str::<CaseFile>(&fs::read_to_string(path).unwrap()).unwrap().case).collect();
    cases.retain(|case| case.name.contains(&env::var("CASE").unwrap_or_default()));
    cases.retain(|case| case.fits_build() && crate::skip::has(&case.needs));
    assert!(!cases.is_empty());

    let failures: Vec<_> = std::thread::scope(|scope| {
        let run = |part: &[Case]| part.iter().filter_map(|case| case.run().err()).collect::<Vec<_>>();
        let threads: Vec<_> =
            cases.chunks(cases.len().div_ceil(4)).map(|part| scope.spawn(move || run(part))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{} of {} cases failed:\n\n{}", failures.len(), cases.len(), failures.join("\n"));
}
