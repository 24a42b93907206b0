//! A stub, in the JSON of an edit and of `inspect`.

use serde::Serialize;

use crate::edit::{Location, Stub};
use crate::text::{Text, show};

#[derive(Debug, Serialize)]
pub struct StubReport {
    /// A path, which may start with `$ORIGIN`, or a name that is searched for.
    pub target: Text,
    /// These two are paths from the stub's folder.
    pub prefers: Option<Text>,
    pub opens_first: Vec<Text>,
    pub namespace: bool,
    pub shared: Vec<Text>,
    pub if_missing_returns: Option<i64>,
    #[serde(skip)]
    pub summary: String,
}

impl StubReport {
    pub fn new(stub: &Stub) -> Self {
        Self {
            target: match &stub.target {
                Location::Relative(path) => show(&[b"$ORIGIN/", &path[..]].concat()),
                Location::Absolute(text) | Location::Name(text) => show(text),
            },
            prefers: stub.original.as_ref().map(show),
            opens_first: stub.opens_first.iter().map(show).collect(),
            namespace: stub.namespace,
            shared: stub.shared.iter().map(show).collect(),
            if_missing_returns: stub.if_missing,
            summary: stub.to_string(),
        }
    }
}
