//! Two files that used one library, and would each have a copy of it.
//!
//! libfront makes an LLVM module and hands it to libback. Once either has libLLVM linked in, the
//! other's LLVM meets types and options that are not its own. No table says what a call passes, so
//! any call between two users of the library is taken to pass its state, and is refused. Two users
//! that one program merely loads together are named in a warning.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::parts::{self, Parts};
use super::{Planner, Refusal, Warning};
use crate::edit::{Fate, PartId};
use crate::elf::{Inode, Key, Symbol, Use};
use crate::error::Result;
use crate::loader::{ObjectId, Process};
use crate::plan::{FilePlan, Plan};
use crate::prove::Sharing;
use crate::remark::Remark;
use crate::text::{Text, show};

impl Planner<'_> {
    pub(super) fn refuse_split_state(&mut self, hidden: &Plan) -> Result<()> {
        let fusions = parts::of_all(hidden);
        if fusions.is_empty() {
            return Ok(());
        }
        let mut judged = HashSet::default();
        for root in &self.set.members {
            let process = self.process_of(root)?;
            for (_, fusion) in &fusions {
                self.judge(fusion, &process, &mut judged)?;
            }
        }
        Ok(())
    }

    /// `judged` has each pair of files once, in either order.
    fn judge(
        &mut self,
        fusion: &Parts,
        process: &Process,
        judged: &mut HashSet<[Inode; 2]>,
    ) -> Result<()> {
        let Some(user) = process.object_of(&fusion[PartId::USER].member.image) else {
            return Ok(());
        };
        let parts: Vec<ObjectId> = fusion
            .iter()
            .filter_map(|part| process.object_of(&part.member.image))
            .collect();
        for other in process
            .objects
            .indices()
            .filter(|other| !parts.contains(other))
        {
            let Some(library) = process
                .needs(other)
                .find(|needed| *needed != user && parts.contains(needed))
            else {
                continue;
            };
            let [ours, theirs] = [user, other].map(|id| process.image(id).file.inode());
            if judged.contains(&[theirs, ours]) || !judged.insert([ours, theirs]) {
                continue;
            }
            let file = show(&fusion[PartId::USER].member.label);
            let library = show(process.image(library).name());
            if calls(process, user, other) || calls(process, other, user) {
                let other = self.label(process, other);
                self.refuse(file, Refusal::SharedState { other, library })?;
            } else {
                let root = self.label(process, ObjectId::FIRST);
                let other = self.label(process, other);
                self.warnings.push(Remark::about(
                    file,
                    Warning::TwoCopies {
                        other,
                        library,
                        root,
                    },
                ));
            }
        }
        Ok(())
    }

    /// A program that is left as it is may open the fused file. It shared a header's inline variable
    /// with a part then, or its `on_error` took the place of the part's. A file that needs the part
    /// itself goes on sharing with that.
    pub(super) fn warn_of_ended_sharing(&mut self, parts: &Parts, hidden: &Plan) {
        let is_of_a_part =
            |name: &Vec<u8>| parts.iter().any(|part| part.member.image.name() == name);
        let lookups = LazyCell::new(|| ended_lookups(parts));
        let is_ended = |theirs: &Symbol| {
            if theirs.is_data() {
                return parts.iter().any(|part| loses(part, theirs.name));
            }
            let mut lookups = lookups.get(theirs.name).into_iter().flatten();
            lookups.any(|(ours, usage)| Sharing::of_function(ours, *usage, theirs) != Sharing::Code)
        };
        for file in hidden.files.iter().filter(|file| file.is_unchanged()) {
            let image = &file.member.image;
            if image.linkage.needed.iter().any(is_of_a_part)
                || parts
                    .iter()
                    .any(|part| part.member.image.file.inode() == image.file.inode())
            {
                continue;
            }
            if let Some(symbol) = image.exports().find(is_ended) {
                let warning = Warning::KeepsItsOwn {
                    name: symbol.name.to_vec(),
                    fused: show(&parts[PartId::USER].member.label),
                };
                self.warnings
                    .push(Remark::about(&file.member.label, warning));
            }
        }
    }

    fn label(&self, process: &Process, id: ObjectId) -> Text {
        let object = &process.objects[id];
        show(self.label_of(&object.image).unwrap_or(&object.path))
    }
}

/// By name, the parts' references that no file outside can answer any more.
fn ended_lookups<'a>(parts: &Parts<'a>) -> HashMap<&'a [u8], Vec<(Symbol<'a>, Use)>> {
    let mut lookups: HashMap<_, Vec<_>> = HashMap::default();
    for part in parts {
        let image = &part.member.image;
        for reference in image.references() {
            if part.edits.symbol(reference.symbol).fate != Fate::Keep {
                let symbol = image.symbol(reference.symbol);
                let uses = lookups.entry(symbol.name).or_default();
                uses.push((symbol, reference.usage));
            }
        }
    }
    lookups
}

fn loses(part: &FilePlan, name: &[u8]) -> bool {
    let is_lost =
        |symbol: &Symbol| symbol.is_defined() && part.edits.symbol(symbol.index).fate != Fate::Keep;
    part.member.image.find(&Key::new(name), is_lost).is_some()
}

/// Whether `caller` imports anything that `callee` defines.
fn calls(process: &Process, caller: ObjectId, callee: ObjectId) -> bool {
    let callee = process.image(callee);
    process
        .image(caller)
        .imports()
        .any(|import| callee.defines(&Key::new(import.name)))
}
