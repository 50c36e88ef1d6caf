//! A host that adds an op of its own, and shows progress.
//!
//!     cargo run --example custom_op

use std::sync::Arc;

use forge::Event;
use forge::engine::wording::count;
use forge::engine::{Context, Directive, Effect, Failure, Op, Outcome, Spec, Target};

pub const WORDS: Spec = Spec {
    name: "WORDS",
    summary: "Count a file's words.",
    target: Target::Required("a path"),
    directives: &[Directive::new("LONGER_THAN", "n", "Only words with more letters than this.")],
    blocks: &[],
    help: "```forge\nWORDS README.md\nLONGER_THAN: 3\n```",
    extension: true,
    check: |args| {
        let longer_than = args.number("LONGER_THAN", 0..=usize::MAX).unwrap_or(0);
        Some(Box::new(Words { path: args.target().into(), longer_than }))
    },
};

struct Words {
    path: String,
    longer_than: usize,
}

impl Op for Words {
    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let file = cx.workspace.open_text(&cx.workspace.resolve(&self.path)?)?;
        let words = file.text.as_str().split_whitespace().filter(|word| word.chars().count() > self.longer_than);
        Ok(Outcome::new(count(words.count(), "word")))
    }
}

fn main() -> Result<(), forge::SetupError> {
    let mut env = forge::standard_environment(&forge::Locations::default())?;
    env.registry.add(WORDS);
    env.observer = Some(Arc::new(|event: Event| {
        if let Event::OpStarted { number, name, .. } = event {
            eprintln!("op {number}: {name}");
        }
    }));
    let run = forge::run_text("FORGE ops all\nWORDS README.md\n", &env, &forge::Options::default());
    print!("{}", forge::render_standard(&run));
    Ok(())
}
