//! Does the fused file do what `hide`'s files would have done?
//!
//! `prove/` has held `hide`'s plan against the two rules. So it is enough to play each load that
//! has the fused file twice, once with the private copies as files and once with them linked in,
//! and to ask for the same libraries, versions and bindings. They can differ in two ways. The parts'
//! search paths are one list now, so one part's entry may shadow another's. And the parts'
//! dependencies come earlier in the scope, so another of two definitions may win.

use foldhash::HashMap;
use indexmap::IndexSet;
use oxc_index::IndexVec;

use super::{Planner, Refusal, Warning};
use crate::edit::{FileId, Fusion, PartId, PartSymbol, Target};
use crate::elf::{Image, Inode, Key, Reference, SymbolId};
use crate::error::Result;
use crate::loader::{Binary, Loader, ObjectId, Process, Wanted};
use crate::plan::Plan;
use crate::remark::Remark;
use crate::text::{file_name, path_of, show};

/// The files of a plan, as they will be.
struct Future {
    binaries: IndexVec<FileId, Binary>,
    loader: Loader,
}

/// A definition, told by its input file: a private copy and its original are the same here.
#[derive(Clone, Copy)]
struct Provider<'a> {
    image: &'a Image,
    symbol: SymbolId,
}

/// One load, with the parts apart and with them fused.
struct Load<'a> {
    apart: &'a Process<'a>,
    fused: &'a Process<'a>,
    /// What each fused file exports of its parts, by name.
    exports: HashMap<(ObjectId, &'a [u8]), Provider<'a>>,
}

#[derive(Default)]
struct Findings {
    refusals: Vec<Refusal>,
    rebound: IndexSet<Vec<u8>>,
}

impl Planner<'_> {
    /// Both plans are for the whole set.
    pub(super) fn prove(&mut self, hidden: &Plan, fused: &Plan) -> Result<()> {
        let futures = [self.future(hidden)?, self.future(fused)?];
        for (user, file) in fused.files.iter_enumerated() {
            let Some(fusion) = &file.edits.fusion else {
                continue;
            };
            let mut findings = Findings::default();
            for root in self.roots_that_load(&file.member.image)? {
                let apart = self.play(&futures[0], root)?;
                let fused = self.play(&futures[1], root)?;
                Load::new(&apart, &fused).compare(fusion, root == user, &mut findings);
            }
            let label = &file.member.label;
            if let Some(refusal) = findings.refusals.into_iter().next() {
                self.refuse(label.into(), refusal)?;
            }
            if !findings.rebound.is_empty() {
                let names = findings.rebound.into_iter().collect();
                self.warnings
                    .push(Remark::about(label, Warning::Rebound(names)));
            }
        }
        Ok(())
    }

    fn future(&self, plan: &Plan) -> Result<Future> {
        let binaries = plan.binaries();
        let loader = self
            .planning
            .as_planned(self.request, self.set, plan, &binaries)?;
        Ok(Future { binaries, loader })
    }

    fn roots_that_load(&self, image: &Image) -> Result<Vec<FileId>> {
        let mut roots = Vec::new();
        for (root, member) in self.set.members.iter_enumerated() {
            if self.process_of(member)?.object_of(image).is_some() {
                roots.push(root);
            }
        }
        Ok(roots)
    }

    fn play<'f>(&self, future: &'f Future, root: FileId) -> Result<Process<'f>> {
        let entrance = self.set.main_entrance(root);
        let path = entrance
            .planned_folder
            .join(path_of(file_name(&entrance.path)));
        Process::of_binary(&future.loader, &path, future.binaries[root].clone())
    }
}

impl<'a> Load<'a> {
    fn new(apart: &'a Process<'a>, fused: &'a Process<'a>) -> Self {
        let mut exports = HashMap::default();
        for object in fused.objects.indices() {
            let Some(fusion) = fusion_at(fused, object) else {
                continue;
            };
            for global in fusion
                .globals
                .iter()
                .filter(|global| global.is_defined() && global.source.part != PartId::USER)
            {
                exports.insert(
                    (object, &global.name[..]),
                    Provider::of(fusion, global.source),
                );
            }
        }
        Self {
            apart,
            fused,
            exports,
        }
    }

    /// What is bound within the file is the same in every load, and is compared in its own alone.
    fn compare(&self, fusion: &Fusion, is_own: bool, findings: &mut Findings) {
        let parts: IndexVec<PartId, Option<ObjectId>> = fusion
            .parts
            .indices()
            .map(|part| self.object_of(fusion, part))
            .collect();
        let others = self.compare_libraries(findings);
        if !findings.refusals.is_empty() {
            return;
        }
        for (part, object) in parts.iter_enumerated() {
            let Some(object) = *object else { continue };
            for &reference in fusion.parts[part].image.references() {
                let source = PartSymbol {
                    part,
                    symbol: reference.symbol,
                };
                let new = match fusion.target(source, reference.usage) {
                    Target::Global(global) => {
                        let global = &fusion.globals[global];
                        let node = self.node_of(fusion, global.versym);
                        self.look_up(&global.name, node, reference)
                    }
                    _ if !is_own => continue,
                    Target::Within(definition) => Some(Provider::of(fusion, definition)),
                    Target::Null => None,
                };
                self.judge(object, reference, new, findings);
            }
        }
        let has_same_order = others
            .iter()
            .map(|&id| inode(self.apart, id))
            .eq(self.fused.loads[0]
                .list
                .iter()
                .map(|&id| inode(self.fused, id)));
        for object in others {
            if !parts.contains(&Some(object)) {
                self.compare_other(object, has_same_order, findings);
            }
        }
    }

    /// A part, where it is a file of its own.
    fn object_of(&self, fusion: &Fusion, part: PartId) -> Option<ObjectId> {
        let part = &fusion.parts[part];
        self.apart.objects.position(|object| {
            object.image.file.inode() == part.image.file.inode()
                && object.view().linkage().soname == part.edits.linkage.soname
        })
    }

    fn node_of(&self, fusion: &Fusion, versym: u16) -> Option<&'a [u8]> {
        let object = find(self.fused, &fusion.user().image)?;
        self.fused.view(object).node(versym)
    }

    /// Returns the objects that both loads have, in their order before fusing.
    fn compare_libraries(&self, findings: &mut Findings) -> Vec<ObjectId> {
        let mut staying = Vec::new();
        for &object in &self.apart.loads[0].list {
            let view = self.apart.view(object);
            let is_copy = view.linkage().soname != view.image.linkage.soname
                && fusion_holds(self.fused, view.image);
            if is_copy {
                continue;
            }
            match find(self.fused, view.image) {
                Some(_) => staying.push(object),
                None => findings.refusals.push(Refusal::LosesLibrary(show(
                    &self.apart.objects[object].path,
                ))),
            }
        }
        for (_, name) in self.fused.missing() {
            if !self
                .apart
                .missing()
                .any(|(_, missing)| file_name(path_of(missing)) == file_name(path_of(name)))
            {
                findings.refusals.push(Refusal::LosesLibrary(show(name)));
            }
        }
        staying
    }

    /// With the same order, only a name that a part exports can get another definition.
    fn compare_other(&self, object: ObjectId, has_same_order: bool, findings: &mut Findings) {
        let view = self.apart.view(object);
        for &reference in view.image.references() {
            let name = view.name(reference.symbol);
            let is_a_parts = || {
                self.fused
                    .objects
                    .indices()
                    .any(|id| self.exports.contains_key(&(id, &name[..])))
            };
            let is_bound = view.edits.is_some_and(|edits| {
                edits
                    .symbol(reference.symbol)
                    .binds_locally(reference.usage)
            });
            let symbol = view.symbol(reference.symbol);
            let is_its_own = is_bound
                || symbol.is_defined() && (view.image.is_symbolic() || view.image.is_program());
            if !is_its_own && (!has_same_order || !self.exports.is_empty() && is_a_parts()) {
                let new = self.look_up(&name, view.node(symbol.versym), reference);
                self.judge(object, reference, new, findings);
            }
        }
    }

    fn look_up(
        &self,
        name: &[u8],
        node: Option<&[u8]>,
        reference: Reference,
    ) -> Option<Provider<'a>> {
        let wanted = Wanted {
            key: &Key::new(name),
            node,
            usage: reference.usage,
            musl: self.fused.musl,
        };
        for &object in &self.fused.loads[0].list {
            let view = self.fused.view(object);
            if let Some(symbol) = wanted.find_in(view) {
                return Some(Provider {
                    image: view.image,
                    symbol,
                });
            }
            if let Some(&provider) = self.exports.get(&(object, name)) {
                return Some(provider);
            }
        }
        None
    }

    fn judge(
        &self,
        requester: ObjectId,
        reference: Reference,
        new: Option<Provider>,
        findings: &mut Findings,
    ) {
        let apart = self.apart;
        let Some(old) = apart.bind(requester, reference.symbol, reference.usage) else {
            return;
        };
        let old = Provider {
            image: apart.image(old.object),
            symbol: old.symbol,
        };
        match new {
            Some(new) if old.will_do_for(new) => {}
            Some(_) => _ = findings.rebound.insert(old.name()),
            None => findings.refusals.push(Refusal::LosesSymbol(old.name())),
        }
    }
}

impl<'a> Provider<'a> {
    fn of(fusion: &'a Fusion, source: PartSymbol) -> Self {
        Self {
            image: &fusion.parts[source.part].image,
            symbol: source.symbol,
        }
    }

    fn name(self) -> Vec<u8> {
        self.image.symbol(self.symbol).name.to_vec()
    }

    /// Two UNIQUE definitions are one to the loader, and any inline function is as good as another.
    fn will_do_for(self, other: Self) -> bool {
        if self.symbol == other.symbol && self.image.file.inode() == other.image.file.inode() {
            return true;
        }
        let ours = self.image.symbol(self.symbol);
        let theirs = other.image.symbol(other.symbol);
        let are_inline = ours.name.starts_with(b"_Z")
            && ours.is_vague()
            && theirs.is_vague()
            && !ours.is_variable();
        ours.name == theirs.name && (are_inline || ours.is_unique() && theirs.is_unique())
    }
}

fn fusion_at<'p>(process: &'p Process, object: ObjectId) -> Option<&'p Fusion> {
    process.view(object).edits?.fusion.as_deref()
}

/// Whether a fused file of the process has this library linked in.
fn fusion_holds(process: &Process, image: &Image) -> bool {
    let fusions = process
        .objects
        .indices()
        .filter_map(|object| fusion_at(process, object));
    fusions
        .flat_map(Fusion::linked_in)
        .any(|part| part.image.file.inode() == image.file.inode())
}

/// The object that is made from a file, edited or not.
fn find(process: &Process, image: &Image) -> Option<ObjectId> {
    process
        .objects
        .position(|object| object.image.file.inode() == image.file.inode())
}

fn inode(process: &Process, object: ObjectId) -> Inode {
    process.image(object).file.inode()
}
