//! Whether a bundle runs, asks or is refused, going by what its ops declare.

use clap::ValueEnum;
use forge_core::{Action, Effect, Plan, PlannedOp};

use super::{Confinement, Patterns};

/// What runs unasked. Each allows all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Mode {
    /// Only reading, for MCP's `forge_inspect`.
    #[value(skip)]
    Inspect,
    Plan,
    Ask,
    AcceptEdits,
    /// Edits and commands.
    Yes,
    /// Requests too: the person, or their MCP client, has approved the bundle already.
    #[value(skip)]
    Approved,
}

impl Mode {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// The strictest for any op holds for its bundle.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Permission {
    Granted,
    Needed(Need),
    Refused(String),
}

/// Why the person must be asked.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Approval { op: &'static str },
    NoSandbox { why: String, waiver: &'static str },
}

impl Need {
    /// The reason for the refusal when there is no one to ask.
    pub fn unmet(&self) -> String {
        match self {
            Need::Approval { op } => format!(
                "{op} needs the user's approval, and there is no terminal to ask on, so nothing changed. The user can \
                 run Forge from a terminal, or allow more beforehand, as with --yes"
            ),
            Need::NoSandbox { why, waiver } => format!(
                "Commands need the user's approval, because {why}. There is no terminal to ask on, so nothing \
                 changed. To allow commands anyway, the user can start `{waiver}`"
            ),
        }
    }
}

#[derive(Clone)]
pub struct Policy {
    pub mode: Mode,
    pub confinement: Confinement,
    pub allow: Patterns,
    pub deny: Patterns,
}

impl Policy {
    pub(super) fn new(mode: Mode, confinement: Confinement) -> Policy {
        Policy { mode, confinement, allow: Patterns::default(), deny: Patterns::default() }
    }

    pub(super) fn judge(&self, plan: &Plan) -> Permission {
        plan.ops().iter().map(|op| self.judge_op(op)).max().unwrap_or(Permission::Granted)
    }

    fn judge_op(&self, op: &PlannedOp) -> Permission {
        if op.effect() == Effect::Reads {
            return Permission::Granted;
        }
        if self.mode == Mode::Inspect {
            return Permission::Refused("forge_inspect only reads. Send this op to the forge tool".into());
        }
        if self.mode == Mode::Plan {
            return Permission::Refused("This is plan mode, in which only reading runs. Answer in words".into());
        }
        let action = op.action();
        if let Some(pattern) = action.as_ref().and_then(|action| self.denying(action)) {
            let number = op.number;
            return Permission::Refused(format!(
                "The user's settings deny op {number} (`{pattern}`), so nothing changed"
            ));
        }
        if let (Effect::Executes, Confinement::Missing { why, waiver }) = (op.effect(), &self.confinement) {
            return Permission::Needed(Need::NoSandbox { why: why.clone(), waiver });
        }
        let least_mode = match op.effect() {
            Effect::Reads | Effect::Edits | Effect::ChangesState => Mode::AcceptEdits,
            Effect::Executes => Mode::Yes,
            Effect::UsesNetwork => Mode::Approved,
        };
        if self.mode >= least_mode || action.is_some_and(|action| self.allows(&action)) {
            Permission::Granted
        } else {
            Permission::Needed(Need::Approval { op: op.name })
        }
    }

    fn denying(&self, action: &Action) -> Option<&str> {
        match action {
            Action::Command(script) => self.deny.touching(script),
            Action::Request(request) => self.deny.matching_url(&request.url),
            _ => None,
        }
    }

    fn allows(&self, action: &Action) -> bool {
        match action {
            Action::Command(script) => self.allow.cover(script),
            Action::Request(request) => {
                let may_save = request.saves_to.is_none() || self.mode >= Mode::AcceptEdits;
                may_save && self.allow.matching_url(&request.url).is_some()
            }
            _ => false,
        }
    }
}
