//! What is wrong with a version script.

use crate::error::{Explanation, Problem};
use crate::limits;
use crate::script::{BadScript, Flaw, Found, Wanted};

impl Problem for BadScript {
    fn explain(&self) -> Explanation {
        let Self { line, column, flaw } = self;
        let next = format!(
            "fix line {line}, column {column}; a node reads NAME {{ global: a; b*; local: *; }};"
        );
        Explanation::new(cause(flaw), next)
    }
}

fn cause(flaw: &Flaw) -> String {
    match flaw {
        Flaw::UnclosedComment => "this comment is never closed".into(),
        Flaw::UnclosedQuote => "this quote is never closed".into(),
        Flaw::NeedsQuotes(text) => format!("'{text}' can stand only within quotes"),
        Flaw::Unexpected { wanted, found } => unexpected(*wanted, found),
        Flaw::AnonymousAmongOthers => "an anonymous node must be the only node".into(),
        Flaw::UnknownParent(name) => format!("no earlier node is named {name}"),
        Flaw::RepeatedNode(name) => format!("node {name} is defined twice"),
        Flaw::GlobalAndLocal(name) => format!("{name} is global in one node and local in another"),
        Flaw::UnknownLanguage(name) => format!("the language \"{name}\" is not C or C++"),
        Flaw::TooDeep => format!("extern blocks nest past the limit of {}", limits::NESTING),
    }
}

fn unexpected(wanted: Wanted, found: &Found) -> String {
    let wanted = match wanted {
        Wanted::Mark(mark) => format!("'{mark}'"),
        Wanted::Node => "a node's name or '{'".into(),
        Wanted::Pattern => "a name, a pattern or '}'".into(),
    };
    match found {
        Found::Text(text) => format!("expected {wanted}, but found '{text}'"),
        Found::End => format!("expected {wanted}, but found the end of the file"),
    }
}
