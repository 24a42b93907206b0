//! Which project a symbol comes from, and on what evidence.

mod body;
mod catalogue;
mod class;
mod copies;
mod entry;
mod infer;
mod marks;
mod modules;
mod placement;
mod problem;
mod traits;

pub use catalogue::{Catalogue, RUNTIME_ORIGIN};
pub use class::{Class, Evidence};
pub use copies::{
    Common, Overlap, Relation, count_evidence, is_strong_function, may_have_strong_inline_code,
};
pub use entry::{Origin, OriginId};
pub use infer::{Inferred, home_scope, infer, infer_common};
pub use marks::Marks;
pub use modules::is_module_entry;
pub use placement::may_have_body;
pub use problem::{BadMark, Problem};
pub use traits::{has_vague_linkage, holds_static_runtime, is_tagged, ungrafted, untagged};

use oxc_index::IndexVec;

use crate::elf::{Image, SymbolId};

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
