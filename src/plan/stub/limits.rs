//! What a stub cannot carry. Only calls pass through one, and only into the library.

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};
use object::elf;

use super::remarks::{StubLoss, StubRefusal};
use crate::edit::{FileId, Stub};
use crate::elf::{Image, Key, Symbol, Use};
use crate::error::{Error, Result};
use crate::loader::{Binding, ObjectId, Process};
use crate::name;
use crate::plan::draft::Draft;
use crate::plan::request::StubOptions;
use crate::text::show;
use crate::world::Home;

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
    let has_flag = |tag, flag: u64| image.tag(tag).is_some_and(|flags| flags & flag != 0);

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
    } else if has_flag(elf::DT_FLAGS_1, elf::DF_1_NOOPEN.0) {
        StubRefusal::CannotBeOpened
    } else {
        let spare = if is_musl { 0 } else { SPARE_STATIC_TLS };
        let size = image.tls().map_or(0, |tls| tls.p_memsz);
        let is_static = |r_type| matches!(r_type, elf::R_X86_64_TPOFF64 | elf::R_AARCH64_TLS_TPREL);
        let is_static = has_flag(elf::DT_FLAGS, elf::DF_STATIC_TLS.0)
            || image.symbolic_relocations().any(|it| is_static(it.r_type));
        if is_static && size > spare {
            return draft.refuse(file, StubRefusal::StaticTls(size));
        }
        return Ok(());
    };
    Err(Error::refused(draft.label(file), refusal))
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
        let mut users = process.objects.indices();
        let user = users.find(|&id| {
            !load.inside.contains(&id) && process.needs(id).any(|it| it == home.object)
        });
        let mut delayed = process.closure(home.object).into_iter();
        let constructed =
            delayed.find(|&id| load.is_delayed(id) && has_constructor(process.image(id)));
        if let (false, Some(user), Some(library)) = (is_called, user, constructed) {
            let (user, library) = (label(user), show(process.image(library).name()));
            refusals.push(StubRefusal::NeverCalled { user, library });
        }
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
    let imports = draft.image(file).imports().filter(|it| !it.is_vague());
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
        let inside: HashSet<_> = process.closure(home.object).into_iter().collect();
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

        if self.early.contains(&requester) && !self.early.contains(&provider.object) {
            let loss = if provider.object != self.library {
                let is_libc = self.process.image(provider.object).stem() == b"libc";
                (is_import && !is_libc).then_some(StubLoss::Indirect)
            } else if Stub::can_carry(library, &found) {
                None
            } else if is_import {
                Some(StubLoss::Variable)
            } else {
                is_state(&found).then_some(StubLoss::SharedVariable)
            };
            return loss.map(|loss| (loss, requester));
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
        } else if requester != self.library {
            None
        } else if wanted.is_data() {
            is_state(&wanted).then_some(StubLoss::SharedVariable)
        } else {
            // Both have the same inline function.
            let is_inline = wanted.is_vague() && found.is_vague() && wanted.name.starts_with(b"_Z");
            (!is_inline).then_some(StubLoss::Hook)
        };
        loss.map(|loss| (loss, provider.object))
    }
}

fn is_state(symbol: &Symbol) -> bool {
    symbol.is_variable() && !name::owner(symbol.name).is_std()
}

/// Beside the one that the compiler's start files give every library.
fn has_constructor(image: &Image) -> bool {
    let marks: [&[u8]; 2] = [b"_ITM_registerTMCloneTable", b"__register_frame_info"];
    let usual = u64::from(image.imports().any(|symbol| marks.contains(&symbol.name)));
    let is_usual_init = |address| {
        let mut sections = image.sections.iter();
        sections.any(|it| it.sh_addr == address && image.section_name(it) == b".init")
    };
    image.tag(elf::DT_INIT_ARRAYSZ).unwrap_or(0) / 8 > usual
        || image
            .tag(elf::DT_INIT)
            .is_some_and(|address| !is_usual_init(address))
}
