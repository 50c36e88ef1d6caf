//! The body of an op, parsed on its own and moved to where it is going.

use std::ops::Range;

use crate::indent::{reindent, step};
use crate::layout::{line_end, line_start, skip_space, skip_space_back, slice, starts_line};
use crate::outline::{Outline, Symbol};
use crate::table::Language;

/// A piece of code inside whatever makes it parse.
pub(crate) struct Fragment {
    language: &'static Language,
    context: (&'static str, &'static str),
    source: String,
}

impl Fragment {
    /// `body` without the blank lines around it, in the context that suits it best.
    pub fn new(language: &'static Language, body: &str) -> Self {
        let code = line_start(body, skip_space(body, 0))..line_end(body, skip_space_back(body, body.len()));
        let code = slice(body, code);
        let mut best = (0, Self::within(language, ("", ""), code));
        for context in language.contexts {
            let fragment = Self::within(language, *context, code);
            let outline = fragment.outline();
            let score = 1
                + 2 * u8::from(!outline.has_errors)
                + u8::from(fragment.definitions(&outline).any(|it| starts_line(outline.text, it.span.start)));
            if score > best.0 {
                best = (score, fragment);
            }
            if score == 4 {
                break;
            }
        }
        best.1
    }

    fn within(language: &'static Language, context: (&'static str, &'static str), code: &str) -> Self {
        Self { language, context, source: format!("{}{code}{}", context.0, context.1) }
    }

    pub fn outline(&self) -> Outline<'_> {
        self.language.outline(&self.source)
    }

    /// Where the code lies in the outline's text.
    pub fn range(&self) -> Range<usize> {
        self.context.0.len()..self.source.len() - self.context.1.len()
    }

    /// The outermost symbols of the code itself, prototypes included.
    pub fn definitions<'o>(&self, outline: &'o Outline) -> impl Iterator<Item = &'o Symbol> {
        let start = self.range().start;
        let own = move |symbol: &Symbol| symbol.span.start >= start;
        outline.symbols.iter().filter(move |symbol| own(symbol) && !outline.parent(symbol).is_some_and(own))
    }

    /// The code at `indent` in `file`'s style. Its steps stay if they are `old_step`, those of what it replaces.
    pub fn placed(&self, file: &Outline, indent: &str, old_step: Option<&str>) -> String {
        let outline = self.outline();
        let lines = outline.lines(self.range());
        if file.language.is_prose() {
            return slice(&self.source, self.range()).to_owned();
        }

        let unit = step(&lines).filter(|own| Some(*own) != old_step).map(|_| file.unit());
        reindent(&lines, indent, unit.as_deref()).join("\n")
    }

    /// Other code of the same shape, such as this code once it is placed.
    pub fn with_code(&self, code: &str) -> Self {
        Self::within(self.language, self.context, code)
    }
}
