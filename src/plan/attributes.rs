//! A file's attributes: edits that no other file follows.

use super::draft::Draft;
use crate::edit::Attributes;

pub(super) fn set(draft: &mut Draft, attributes: &Attributes) {
    for file in draft.targets() {
        let planned = &draft.file(file).edits.attributes;
        let both = Attributes {
            interpreter: attributes
                .interpreter
                .clone()
                .or(planned.interpreter.clone()),
            has_executable_stack: attributes
                .has_executable_stack
                .or(planned.has_executable_stack),
            ..attributes.clone()
        };
        draft.edits(file).attributes = both.new_to(draft.image(file));
    }
}
