//! Piped input, which joins the task.

use std::io::{self, IsTerminal, Read};

use forge_core::wording::size;
use forge_core::{Environment, Limits, Project};

use super::{AgentError, Result};
use crate::terminal::{Screen, Spinner};

/// What was piped in, cut to a packet's size. Afterwards standard input is the terminal again, if there is one.
pub fn read(env: &Environment) -> Result<Option<String>> {
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    let (mut bytes, most) = (Vec::new(), env.limits.bundle_bytes);
    let spinner = Spinner::start(Screen::stderr(), "Reading standard input");
    io::stdin().take(most.saturating_add(1)).read_to_end(&mut bytes).map_err(AgentError::Terminal)?;
    drop(spinner);
    if bytes.len() as u64 > most {
        return Err(AgentError::Usage(format!("the piped input is {}", Limits::over("bundle_bytes", most))));
    }
    #[cfg(unix)]
    if io::stderr().is_terminal()
        && let Ok(terminal) = std::fs::File::options().read(true).write(true).open("/dev/tty")
    {
        rustix::stdio::dup2_stdin(terminal).map_err(|error| AgentError::Terminal(error.into()))?;
    }
    let text =
        forge_core::Text::decode(bytes).ok_or_else(|| AgentError::Usage("the piped input is not text".into()))?;
    let text = Project::open(env).mask(text.as_str().trim_end());
    Ok((!text.is_empty()).then(|| head_and_tail(text, env.budget)))
}

fn head_and_tail(text: String, most: usize) -> String {
    if text.len() <= most {
        return text;
    }
    let (head, rest) = text.split_at(text.floor_char_boundary(most / 2));
    let (middle, tail) = rest.split_at(rest.ceil_char_boundary(rest.len() - most / 2));
    let left_out = size(middle.len() as u64);
    Screen::stderr()
        .say(crate::terminal::Tone::Warn, format!("Left out {left_out} from the middle of the input (--budget)."));
    format!("{head}\n[{left_out} left out]\n{tail}")
}
