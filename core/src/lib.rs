//! Forge's engine. Text goes one way, and each stage hands the next a typed value:
//!
//! ```text
//! text ─► Plan ─► execute ─► Run ─► packet
//!                    │
//!           ops ─► Workspace ─► History, then disk
//! ```
//!
//! It knows no particular op, and nothing of terminals, clipboards, the network, environment variables, the
//! current folder or the wall clock: the host supplies the world as an [`Environment`].

mod action;
pub mod bundle;
pub mod diff;
mod directive;
mod engine;
mod environment;
mod failure;
mod hash;
pub mod hidden;
pub mod history;
mod limits;
mod lines;
mod op;
pub mod output;
pub mod packet;
mod project;
mod reader;
mod run;
pub mod secrets;
mod text;
pub mod wording;
pub mod workspace;

pub use action::{Action, Request};
pub use directive::{Choices, Directive, Value};
pub use engine::{Context, Options, Outdated, Plan, PlanError, PlannedOp, Preview, recover};
pub use environment::{Clock, DirectLauncher, Environment, Event, Hooks, Launcher, Observer, PathRule, SkillLoader};
pub use failure::{Failure, Status};
pub use hash::Hash;
pub use limits::Limits;
pub use lines::{LineRange, count_newlines};
pub use op::{
    ContentCheck, Effect, Expander, Op, Outcome, PatchMeasure, Registry, Severity, Spec, SyntaxProblem, Target,
};
pub use project::{HistorySize, OnConflict, Project};
pub use reader::Reader;
pub use run::{ChangedFile, OpReport, Run, RunStatus};
pub use text::{Edit, Text};
