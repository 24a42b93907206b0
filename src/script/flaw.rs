//! What can be wrong with a version script, and where.

use crate::text::Text;

#[derive(Debug)]
pub struct BadScript {
    pub line: usize,
    pub column: usize,
    pub flaw: Flaw,
}

#[derive(Debug)]
pub enum Flaw {
    UnclosedComment,
    UnclosedQuote,
    NeedsQuotes(Text),
    Unexpected { wanted: Wanted, found: Found },
    AnonymousAmongOthers,
    UnknownParent(Text),
    RepeatedNode(Text),
    GlobalAndLocal(Text),
    UnknownLanguage(Text),
    TooDeep,
}

pub(super) struct Located {
    pub offset: usize,
    pub flaw: Flaw,
}

/// What the grammar calls for at some place.
#[derive(Debug, Clone, Copy)]
pub enum Wanted {
    Mark(char),
    Node,
    Pattern,
}

#[derive(Debug, Clone)]
pub enum Found {
    Text(Text),
    End,
}
