//! The request to the model: a system text, and the conversation.

use super::provider::Request;
use super::state::Agent;
use crate::driver::{Confinement, Mode};

pub fn request(agent: &Agent) -> Request {
    let policy = &agent.driver.policy;
    let mut rules = vec![
        "No one pastes here: Forge runs each bundle and sends you its packet. A reply with no bundle ends your \
         turn, so send one only when the task is done or you must ask me something. A diff in a reply is not run."
            .to_owned(),
    ];
    if policy.mode == Mode::Plan {
        rules.push("This is plan mode: only reading runs. Look around, then answer in words.".into());
    } else if let Some(check) = &agent.check {
        let command = &check.command;
        rules.push(format!("When you finish, Forge runs `{command}`, which must pass. Never weaken a test for that."));
    }
    if let Confinement::Sandbox(_) = policy.confinement {
        rules.push("Commands have no network, and can write only to the project (not .git) and $TMPDIR.".into());
    }
    if !agent.settings.protect.is_empty() {
        rules.push(format!("These paths cannot be changed: {}.", agent.settings.protect.join(", ")));
    }
    // Such a server keeps the system text, and drops the task first.
    if agent.model.truncates_silently() {
        rules.extend(agent.conversation.prompts().next_back().map(|task| format!("The task: {task}")));
    }
    let system = format!("{}\n{}", agent.briefing, agent.project().mask(&rules.join("\n")));
    Request { system, messages: agent.conversation.messages() }
}
