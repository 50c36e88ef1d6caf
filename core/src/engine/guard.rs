//! Judging edited files with the registry's content check, and finding the edit that broke one.

use crate::failure::{Failure, Status};
use crate::limits::Limits;
use crate::lines::{LineRange, count_newlines};
use crate::model::ProjectPath;
use crate::op::{ContentCheck, Severity, SyntaxProblem};
use crate::output::Section;
use crate::workspace::{Content, StepKind, Workspace, spread};

enum Verdict {
    Note(String),
    Refuse(usize, Failure),
}

pub(super) struct Guard<'w> {
    pub workspace: &'w Workspace<'w>,
    /// Only the steps from this one on are judged.
    pub first_step: usize,
}

impl Guard<'_> {
    /// Notes on the edited files; or the earliest op after which one of them never parsed again.
    pub fn judge(&self) -> Result<Vec<String>, (usize, Failure)> {
        let Some(check) = self.workspace.env.registry.check_content else { return Ok(Vec::new()) };
        let is_edited =
            |path| self.workspace.staleness.steps_of(path).next().is_some_and(|(index, _)| index >= self.first_step);
        let edited: Vec<_> = (self.workspace.stage.iter())
            .filter(|&(path, _)| is_edited(path))
            .filter_map(|(path, staged)| match staged.content()? {
                Content::Text(text) => Some((path, text.as_str())),
                _ => None,
            })
            .collect();
        let judge = |&(path, text): &(&ProjectPath, &str)| self.judge_file(check, path, text);

        let (mut notes, mut refusals) = (Vec::new(), Vec::new());
        for verdict in spread(&edited, judge).into_iter().flatten() {
            match verdict {
                Verdict::Note(note) => notes.push(note),
                Verdict::Refuse(op, failure) => refusals.push((op, failure)),
            }
        }
        refusals.into_iter().min_by_key(|(op, _)| *op).map_or(Ok(notes), Err)
    }

    fn judge_file(&self, check: ContentCheck, path: &ProjectPath, text: &str) -> Option<Verdict> {
        let limit = self.workspace.env.limits.parse_bytes;
        if text.len() as u64 > limit {
            // Every language that has a check rejects this.
            let has_check = check(path.as_path(), ")]}'\"(\n").is_some();
            return has_check.then(|| {
                Verdict::Note(format!(
                    "The syntax of {path} was not checked: it is {}.",
                    Limits::over("parse_bytes", limit)
                ))
            });
        }
        let problem = check(path.as_path(), text)?;
        let note =
            |how: &str| Some(Verdict::Note(format!("{path} {how} at line {}: {}", problem.line, problem.message)));
        let (mut version, mut allowed) = (text.to_owned(), false);
        for (_, step) in self.workspace.staleness.steps_of(path).take_while(|(index, _)| *index >= self.first_step) {
            let mut breaking = None;
            let (allow_broken, needed) = match &step.kind {
                StepKind::Swap { .. } => break,
                StepKind::Create { allow_broken } => (allow_broken, Severity::RefuseAll),
                StepKind::Edit { start, inserted, removed, allow_broken, .. } => {
                    let put = version[*start..start + inserted].to_owned();
                    version.replace_range(*start..start + inserted, removed);
                    if check(path.as_path(), &version).is_some() {
                        allowed |= allow_broken;
                        continue;
                    }
                    version.replace_range(*start..start + removed.len(), &put);
                    let first = count_newlines(&version[..*start]) + 1;
                    breaking = Some(LineRange::new(first, first + count_newlines(&put).saturating_sub(1)));
                    (allow_broken, Severity::RefuseEdits)
                }
            };
            return match allowed || *allow_broken || problem.severity < needed {
                true => note("may have a syntax error"),
                false => {
                    let mut failure = self.broken(path, text, &problem);
                    // A parser may notice an unclosed bracket only far from the edit that left it so.
                    if let Some(lines) = breaking
                        .filter(|lines| !(lines.first.saturating_sub(2)..=lines.last + 2).contains(&problem.line))
                    {
                        let view = self.workspace.secrets().view(path.as_path(), &version);
                        failure =
                            failure.show(Section::default().note("Around the edit:").lines(&view, lines.widen(3)));
                    }
                    Some(Verdict::Refuse(step.op, failure))
                }
            };
        }
        note("did not parse before this edit either, and may have a syntax error")
    }

    fn broken(&self, path: &ProjectPath, text: &str, problem: &SyntaxProblem) -> Failure {
        let view = self.workspace.secrets().view(path.as_path(), text);
        let lines =
            Section::default().note("As it would have been:").lines(&view, LineRange::one(problem.line).widen(4));
        Failure::new(Status::Compile, format!("{path} would not parse, at line {}: {}", problem.line, problem.message))
            .hint("Fix the edit. If it is meant to be so, add ALLOW_BROKEN: yes.")
            .show(lines)
    }
}
