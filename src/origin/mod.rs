//! Which project a symbol comes from, and on what evidence.

mod body;
mod catalogue;
mod copies;
mod entry;
mod infer;
mod marks;
mod placement;
mod problem;
mod traits;

pub use catalogue::{Catalogue, RUNTIME_ORIGIN};
pub use copies::{
    Common, Overlap, Relation, count_evidence, is_strong_function, may_have_strong_inline_code,
};
pub use entry::{Origin, OriginId};
pub use infer::{Inferred, home_scope, infer, infer_common};
pub use marks::Marks;
pub use placement::may_have_body;
pub use problem::{BadMark, Problem};
pub use traits::{has_vague_linkage, holds_static_runtime, is_tagged, ungrafted, untagged};

use oxc_index::IndexVec;

use crate::elf::{Image, SymbolId};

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

/// The class of each dynamic symbol, by index. `None` is unclassified: nothing is guessed.
pub fn classify(catalogue: &Catalogue, image: &Image) -> IndexVec<SymbolId, Option<Class>> {
    let mut classes = image.judge_symbols(|symbol| {
        image
            .is_linkable(&symbol)
            .then(|| catalogue.marks().classify(&symbol))
            .flatten()
    });
    placement::place(catalogue, image, &mut classes);
    classes
}
