//! What is known of one symbol: its origin, and the kind of evidence for that.

use super::entry::OriginId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The name's outermost scope, or its C prefix, is the origin's.
    Owner,
    /// A `std::` or vague-linkage template over the origin's types.
    Instantiation,
    /// No mark at all, but it lies amid the origin's code or data.
    Placement,
}

impl Evidence {
    pub fn word(self) -> &'static str {
        match self {
            Self::Owner => "owner",
            Self::Instantiation => "instantiation",
            Self::Placement => "placement",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Class {
    pub origin: OriginId,
    pub evidence: Evidence,
}
