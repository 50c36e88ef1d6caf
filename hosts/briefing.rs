//! What an assistant is told before its first bundle.

use forge_core::{Options, Plan, Project, Run};

use crate::memory;

/// The one paste that starts a chat, and the run whose packet ends it.
pub fn first_boot(project: &Project, options: &Options) -> (String, Run) {
    let primer = forge_ops::primer::for_chat(project.env()) + &memory::briefing(project.env());
    let look = first_look(project, options, project.env().budget.saturating_sub(primer.len() + 1));
    (format!("{primer}\n{}", forge_core::packet::render(&look)), look)
}

/// The project's tree and its standing instructions, in a packet of at most `budget` bytes.
pub fn first_look(project: &Project, options: &Options, budget: usize) -> Run {
    let project = project.with(|env| {
        env.budget = budget;
        env.hooks = None;
    });
    let notes = memory::file_in(&project.env().root).map(|name| format!("READ {name}\n")).unwrap_or_default();
    let plan = Plan::new(format!("MAP .\nDEPTH: 2\nLIMIT: 120\n{notes}").as_bytes(), project.env());
    project.run(&plan, &Options { reader: options.reader.clone(), ..Options::default() })
}
