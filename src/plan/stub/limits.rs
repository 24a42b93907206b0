//! What a stub cannot carry. Only calls pass through one, and only into the library.

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};
use object::elf;
use oxc_index::index_vec;

use super::remarks::{StubLoss, StubRefusal};
use crate::edit::{FileId, Stub};
use crate::elf::{Image, Key, Symbol, Use};
use crate::error::{Error, Result};
use crate::loader::{Binding, ObjectId, Process, Via};
use crate::name;
use crate::plan::draft::Draft;
use crate::plan::request::StubOptions;
use crate::text::show;
use crate::world::{Home, Lookup, Place, Stake};

/// What glibc keeps of static TLS for all the libraries that are opened later.
const SPARE_STATIC_TLS: u64 = 1664;

pub(super) fn of_file(draft: &mut Draft, file: FileId, options: &StubOptions) -> Result<()> {
    let image = draft.image(file);
    let is_musl = draft.process(file).musl;
    // `dlopen` allocates.
    let own_calls = (Stub::IMPORTS.iter().chain(&Stub::LOADER_IMPORTS))
        .chain(&["malloc", "realloc"])
        .filter(|name| image.defines(&Key::new(name.as_bytes())));
    let own_calls: Vec<_> = own_calls.map(|name| show(*name)).collect();
    let opened = opened_with(draft, file);
    let cannot_be_opened =
        |it: &&Image| it.tag(elf::DT_FLAGS_1).unwrap_or(0) & elf::DF_1_NOOPEN.0 != 0;

    let refusal = if !matches!(image.machine.name, "x86_64" | "aarch64") {
        StubRefusal::Machine(image.machine.name)
    } else if options.namespace && is_musl {
        StubRefusal::NamespaceOnMusl
    } else if !image
        .symbols()
        .any(|symbol| Stub::can_carry(image, &symbol))
    {
        StubRefusal::NoFunctions
    } else if !own_calls.is_empty() {
        StubRefusal::PartOfRuntime(own_calls)
    } else if let Some(library) = opened.iter().copied().find(cannot_be_opened) {
        StubRefusal::CannotBeOpened(show(library.name()))
    } else if !image.linkage.filtees.is_empty() || !image.linkage.auxiliaries.is_empty() {
        StubRefusal::Filter
    } else {
        let spare = if is_musl { 0 } else { SPARE_STATIC_TLS };
        let blocks = opened
            .iter()
            .filter(|it| it.has_static_tls())
            .filter_map(|it| it.tls());
        let size = blocks.fold(0, |size: u64, tls| size.saturating_add(tls.p_memsz));
        if size > spare {
            return draft.refuse(file, StubRefusal::StaticTls(size));
        }
        return Ok(());
    };
    Err(Error::refused(draft.label(file), refusal))
}

/// The library and what it needs, which the stub's `dlopen` loads unless the program has.
fn opened_with<'a>(draft: &Draft<'a>, file: FileId) -> Vec<&'a Image> {
    let process = draft.process(file);
    let images = draft.scope(file).iter().map(|&id| process.image(id));
    images
        .filter(|it| {
            std::ptr::eq(*it, draft.image(file)) || !draft.catalogue.is_runtime_library(it)
        })
        .collect()
}

pub(super) fn of_users(draft: &mut Draft, file: FileId, stub: &Stub) -> Result<()> {
    let world = draft.world;
    let mut losses: IndexMap<_, IndexSet<_>> = IndexMap::new();
    let mut refusals = Vec::new();
    for &home in world.sightings(draft.image(file)) {
        let load = Split::new(draft, home, stub);
        let process = load.process;
        if process
            .objects
            .indices()
            .all(|id| load.inside.contains(&id))
        {
            continue;
        }
        let label = |id: ObjectId| match draft.plan.file_of(process.image(id), None) {
            Some(member) => draft.label(member),
            None => show(
                draft
                    .set
                    .label_of(&process.objects[id].path, process.image(id)),
            ),
        };
        let mut is_called = false;
        for binding in process.bindings() {
            let is_to_library = binding.provider.is_some_and(|it| it.object == home.object);
            is_called |= is_to_library && !load.inside.contains(&binding.requester);
            if let Some((loss, user)) = load.loss(&binding) {
                let symbol = process
                    .image(binding.requester)
                    .symbol(binding.reference.symbol);
                losses
                    .entry((loss, label(user)))
                    .or_default()
                    .insert(show(symbol.name));
            }
        }
        let mut lose = |loss, found: Vec<(&[u8], ObjectId)>| {
            for (name, user) in found {
                losses
                    .entry((loss, label(user)))
                    .or_default()
                    .insert(show(name));
            }
        };
        lose(StubLoss::SearchPath, load.opened_by_inheritance());
        lose(StubLoss::Next, load.wrapped());
        if stub.namespace {
            lose(StubLoss::Hook, load.hooks_by_name());
        }
        let mut users = process.objects.indices();
        let user = users.find(|&id| {
            // A plugin that registers itself is opened by a file that looks nothing up.
            let mut opened = process.objects[id].opened.iter();
            let only_opens = opened.any(|it| it.object == Some(home.object))
                && !process.image(id).looks_up_symbols();
            !load.inside.contains(&id)
                && (only_opens || process.needs(id).any(|it| it == home.object))
        });
        let mut delayed = process.closure(home.object).iter().copied();
        let constructed =
            delayed.find(|&id| load.is_delayed(id) && process.image(id).has_constructor());
        if let (false, Some(user), Some(library)) = (is_called, user, constructed) {
            let (user, library) = (label(user), show(process.image(library).name()));
            refusals.push(StubRefusal::NeverCalled { user, library });
        }
    }
    for (_, lookup) in variables_by_name(draft, file) {
        let names = losses
            .entry((StubLoss::VariableByName, show(&lookup.from)))
            .or_default();
        names.insert(show(&lookup.name[..]));
    }
    let losses = losses
        .into_iter()
        .map(|((loss, user), names)| StubRefusal::Loses {
            loss,
            user,
            names: names.into_iter().collect(),
        });
    for refusal in losses.chain(refusals).chain(unanswered(draft, file, stub)) {
        draft.refuse(file, refusal)?;
    }
    Ok(())
}

/// The handle that `dlopen` gives is the stub's, so `dlsym` and ctypes' `in_dll` find only its functions.
fn variables_by_name(draft: &Draft, file: FileId) -> Vec<(Place, Lookup)> {
    let (member, image) = (&draft.file(file).member, draft.image(file));
    let variables = image.exports().filter(Symbol::is_data);
    let stakes = index_vec![Stake {
        image,
        label: &member.label,
        distribution: member.distribution,
        is_copy: true,
        symbols: variables.map(|symbol| symbol.index).collect(),
    }];
    let mut seekers = draft.world.seekers();
    seekers.retain(|seeker| seeker.is_given && !seeker.is(image));
    draft.world.lookups.of_symbols(&stakes, &seekers)
}

/// A Python module takes `PyArg_Parse` from whichever program opens it, and in a namespace would find none.
fn unanswered(draft: &Draft, file: FileId, stub: &Stub) -> Option<StubRefusal> {
    if !stub.namespace || !draft.missing(file).is_empty() {
        return None;
    }
    let process = draft.process(file);
    let is_defined = |key: &Key| {
        draft
            .scope(file)
            .iter()
            .any(|&id| process.image(id).defines(key))
    };
    let images = opened_with(draft, file).into_iter();
    let imports = images.flat_map(Image::imports).filter(|it| !it.is_vague());
    let names = imports.filter(|it| !is_defined(&Key::new(it.name)));
    let names: Vec<_> = names.map(|it| show(it.name)).collect();
    (!names.is_empty()).then(|| StubRefusal::Loses {
        loss: StubLoss::Hook,
        user: show("its program"),
        names,
    })
}

/// A load, as the stub divides it.
struct Split<'a> {
    draft: &'a Draft<'a>,
    stub: &'a Stub,
    process: &'a Process<'a>,
    library: ObjectId,
    /// The library and all that it needs.
    inside: HashSet<ObjectId>,
    /// What is loaded before the first call.
    early: HashSet<ObjectId>,
}

impl<'a> Split<'a> {
    fn new(draft: &'a Draft<'a>, home: Home, stub: &'a Stub) -> Self {
        let process = draft.world.process(home);
        let inside: HashSet<_> = process.closure(home.object).iter().copied().collect();
        let mut early = HashSet::default();
        let mut queue: Vec<_> = process.objects.indices().collect();
        queue.retain(|id| !inside.contains(id));
        while let Some(id) = queue.pop() {
            if id != home.object && early.insert(id) {
                queue.extend(process.needs(id));
            }
        }
        Self {
            draft,
            stub,
            process,
            library: home.object,
            inside,
            early,
        }
    }

    fn is_runtime(&self, id: ObjectId) -> bool {
        self.draft
            .catalogue
            .is_runtime_library(self.process.image(id))
    }

    fn is_delayed(&self, id: ObjectId) -> bool {
        !self.early.contains(&id) && !self.is_runtime(id)
    }

    /// Whether a dependency's name is replaced on purpose. A second copy of that library is a rival, which
    /// a namespace is there to keep out.
    fn is_override(&self, dependency: ObjectId, own: &Symbol, found: &Symbol) -> bool {
        let is_hook = own.is_vague() && !own.name.starts_with(b"_Z") && !found.is_vague();
        let origin = self
            .draft
            .catalogue
            .origin_of_library(self.process.image(dependency));
        origin.is_none() && (is_hook || !self.stub.namespace)
    }

    /// The names that the library may give to `dlsym`, and that only a file outside its namespace has.
    fn hooks_by_name(&self) -> Vec<(&'a [u8], ObjectId)> {
        let process = self.process;
        let definer = |name: &[u8]| {
            let key = Key::new(name);
            let defines = |id: &ObjectId| process.image(*id).defines(&key);
            let mut outside = process
                .global
                .iter()
                .copied()
                .filter(|&id| !self.is_runtime(id));
            outside
                .find(defines)
                .filter(|_| name != b"main" && !self.inside.iter().any(defines))
        };
        let lookups = self.draft.world.lookups;
        let names =
            lookups.words_for_dlsym(process.image(self.library), |name| definer(name).is_some());
        names
            .into_iter()
            .filter_map(|name| Some((name, definer(name)?)))
            .collect()
    }

    /// The names that RTLD_NEXT leads across the divide, each with the file on the other side of it. A delayed
    /// wrapper's search now ends with the library's own dependencies, and an early one's finds only the stub.
    fn wrapped(&self) -> Vec<(&'a [u8], ObjectId)> {
        let (process, lookups) = (self.process, self.draft.world.lookups);
        let mut lost = Vec::new();
        for wrapper in process.objects.indices() {
            let image = process.image(wrapper);
            if !lookups.may_pass_rtld_next(image) {
                continue;
            }
            let other_side = |name: &[u8]| {
                let old = process.next_definition(wrapper, process.list_of(wrapper), name)?;
                let symbol = process.image(old.object).symbol(old.symbol);
                if !self.is_delayed(wrapper) {
                    let is_carried = old.object == self.library
                        && Stub::can_carry(process.image(old.object), &symbol);
                    return (self.is_delayed(old.object) && !is_carried).then_some(wrapper);
                }
                let new = process.next_definition(wrapper, process.closure(self.library), name);
                (new != Some(old) && !self.is_runtime(old.object)).then_some(old.object)
            };
            // A wrapper defines what it wraps.
            let is_lost =
                |name: &[u8]| image.defines(&Key::new(name)) && other_side(name).is_some();
            let names = lookups.words_for_dlsym(image, is_lost).into_iter();
            lost.extend(names.filter_map(|name| Some((name, other_side(name)?))));
        }
        lost
    }

    /// What the library and its dependencies open through the RPATH of a library that loaded them, with that one.
    /// They are now opened themselves, and inherit only the program's.
    fn opened_by_inheritance(&self) -> Vec<(&'a [u8], ObjectId)> {
        let mut opened = Vec::new();
        for id in self
            .process
            .objects
            .indices()
            .filter(|&id| self.is_delayed(id))
        {
            for library in &self.process.objects[id].opened {
                if let Some(Via::SearchPath { owner, .. }) =
                    library.found.as_ref().map(|it| &it.via)
                    && !self.inside.contains(owner)
                    && Some(*owner) != self.process.program
                {
                    opened.push((&library.name[..], *owner));
                }
            }
        }
        opened
    }

    /// All that the program starts with now comes before the delayed libraries, as a second BLAS may.
    fn early_rival(&self, binding: &Binding, wanted: &Symbol) -> Option<ObjectId> {
        let Binding {
            requester,
            reference,
            ..
        } = *binding;
        let mut early = self.process.global.clone();
        early.retain(|id| self.early.contains(id));
        let found = self.process.lookup(
            requester,
            wanted,
            &Key::new(wanted.name),
            reference.usage,
            &early,
        )?;
        let is_one = binding
            .provider
            .is_some_and(|old| self.process.is_unique(old) && self.process.is_unique(found));
        Some(found.object).filter(|&rival| rival != requester && !is_one)
    }

    /// What is lost of a binding, and the file outside that takes part in it.
    fn loss(&self, binding: &Binding) -> Option<(StubLoss, ObjectId)> {
        let (requester, provider) = (binding.requester, binding.provider?);
        let wanted = self
            .process
            .image(requester)
            .symbol(binding.reference.symbol);
        let library = self.process.image(self.library);
        let found = self.process.image(provider.object).symbol(provider.symbol);
        let is_import = !wanted.is_defined() || binding.reference.usage == Use::Copy;
        // Any copy of an `inline constexpr` table will do.
        let is_state = || {
            let ours = self.process.image(requester).constant_bytes(&wanted);
            let theirs = self.process.image(provider.object).constant_bytes(&found);
            found.is_variable()
                && !name::owner(found.name).is_std()
                && (ours.is_none() || ours != theirs)
        };

        // Whether another definition would show. A namespace is there to end such bindings.
        let matters = || {
            !self.stub.namespace
                && !self.draft.catalogue.is_left_alone(found.name)
                && if found.is_data() {
                    is_state()
                } else {
                    !(found.is_vague() && found.name.starts_with(b"_Z"))
                }
        };

        if self.early.contains(&requester) && !self.early.contains(&provider.object) {
            let loss = if provider.object != self.library {
                let is_libc = self.process.image(provider.object).stem() == b"libc";
                if is_import {
                    (!is_libc).then_some(StubLoss::Indirect)
                } else {
                    (self.is_delayed(provider.object) && matters()).then_some(StubLoss::Order)
                }
            } else if Stub::can_carry(library, &found) {
                None
            } else if is_import {
                Some(StubLoss::Variable)
            } else {
                is_state().then_some(StubLoss::SharedVariable)
            };
            return loss.map(|loss| (loss, requester));
        }

        let is_carried = provider.object == self.library && Stub::can_carry(library, &found);
        if self.is_delayed(requester)
            && self.is_delayed(provider.object)
            && !is_carried
            && matters()
            && let Some(rival) = self.early_rival(binding, &wanted)
        {
            return Some((StubLoss::Order, rival));
        }

        let is_outward = self.is_delayed(requester) && !self.inside.contains(&provider.object);
        // Opened later, a library still sees the global scope. In a namespace it sees none of it.
        let stays = !self.stub.namespace && self.process.global.contains(&provider.object);
        if !is_outward || stays || self.is_runtime(provider.object) {
            return None;
        }
        let key = Key::new(wanted.name);
        let loss = if !wanted.is_defined() {
            // A rival of one of its dependencies is what a namespace is there to keep out.
            let mut inside = self.inside.iter();
            (!inside.any(|&id| self.process.image(id).defines(&key))).then_some(StubLoss::Hook)
        } else if requester != self.library && !self.is_override(requester, &wanted, &found) {
            None
        } else if wanted.is_data() {
            is_state().then_some(StubLoss::SharedVariable)
        } else {
            // Both have the same inline function.
            let is_inline = wanted.is_vague() && found.is_vague() && wanted.name.starts_with(b"_Z");
            (!is_inline).then_some(StubLoss::Hook)
        };
        loss.map(|loss| (loss, provider.object))
    }
}
