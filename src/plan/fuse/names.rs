//! What each symbol of each part means in the fused file.
//!
//! `hide` has decided which names are private. A private name that only the parts share needs no
//! lookup any more, so it leaves the symbol table, and its relocations lead straight to the
//! definition that the loader would have found. A public name stays a lookup, so that a program's
//! `operator new` or a copy relocation still serves every part.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use object::elf;
use oxc_index::{IndexVec, index_vec};

use super::parts::{self, Parts};
use crate::edit::{Fate, Global, GlobalId, PartId, PartSymbol, Target};
use crate::elf::{
    Image, Key, Linkage, Symbol, SymbolId, Use, VERSYM_GLOBAL, VERSYM_HIDDEN, Version,
};
use crate::loader::{View, Wanted};
use crate::origin::Catalogue;
use crate::plan::FilePlan;

/// Older linkers export these from every library. A part's would say nothing true of the file.
const LINKERS_MARKS: [&[u8]; 9] = [
    b"_init",
    b"_fini",
    b"_edata",
    b"_end",
    b"__end__",
    b"__bss_start",
    b"__bss_start__",
    b"__bss_end__",
    b"_bss_end__",
];

pub(super) struct Names {
    pub globals: IndexVec<GlobalId, Global>,
    pub targets: IndexVec<PartId, IndexVec<SymbolId, Target>>,
}

struct Resolver<'a> {
    catalogue: &'a Catalogue,
    parts: &'a Parts<'a>,
    /// The tagged names that a file other than the parts has too.
    shared: &'a HashSet<Vec<u8>>,
    /// The names that stay, and are not the runtime's.
    kept: &'a HashSet<&'a [u8]>,
    linkage: &'a Linkage,
    musl: bool,
    /// What the user loads today, in the order of lookup.
    scope: &'a [&'a Image],
    /// The parts' definitions that an earlier dependency's hides today.
    shadowed: HashSet<PartSymbol>,
    /// The index of each version that the fused file needs of another.
    needed: IndexMap<Version<'a>, u16>,
    globals: IndexVec<GlobalId, Global>,
    exports: HashMap<PartSymbol, GlobalId>,
    /// The part whose definition of each name is exported.
    owners: HashMap<Cow<'a, [u8]>, PartId>,
    unique: HashMap<Cow<'a, [u8]>, PartSymbol>,
    imports: HashMap<(Cow<'a, [u8]>, u16, bool), GlobalId>,
}

pub(super) fn resolve(
    catalogue: &Catalogue,
    parts: &Parts,
    linkage: &Linkage,
    shared: &HashSet<Vec<u8>>,
    kept: &HashSet<&[u8]>,
    scope: &[&Image],
    musl: bool,
) -> Names {
    let mut resolver = Resolver {
        catalogue,
        parts,
        shared,
        kept,
        linkage,
        musl,
        scope,
        shadowed: HashSet::default(),
        needed: IndexMap::new(),
        globals: IndexVec::new(),
        exports: HashMap::default(),
        owners: HashMap::default(),
        unique: HashMap::default(),
        imports: HashMap::default(),
    };
    for (index, version) in linkage.versions().into_iter().enumerate() {
        if matches!(version, Version::Needed { .. }) {
            resolver.needed.insert(version, index as u16);
        }
    }
    resolver.add_exports();
    let mut targets = index_vec![IndexVec::new(); parts.len()];
    // The loader relocates libraries in the order in which it starts them.
    for part in parts::start_order(parts, musl) {
        targets[part] = resolver.targets(part);
    }
    Names {
        globals: resolver.globals,
        targets,
    }
}

impl<'a> Resolver<'a> {
    /// The user's exports keep their versions, and so do a part's kept names. Its other public definitions have
    /// none. All give way to an earlier part's of the same name.
    fn add_exports(&mut self) {
        for (part, file) in self.parts.iter_enumerated() {
            let image = &*file.member.image;
            for index in image.symbol_ids() {
                if file.edits.symbol(index).fate == Fate::Hide {
                    continue;
                }
                let symbol = file.edits.outcome(&image.symbol(index));
                if !symbol.is_defined() || symbol.is_local() {
                    continue;
                }
                let source = PartSymbol {
                    part,
                    symbol: index,
                };
                if !self.is_private(file, &symbol)
                    && let Some(global) = self.export(source, &symbol, file.edits.name(&symbol))
                {
                    self.exports.insert(source, global);
                }
                if file.edits.symbol(index).fate.has_alias() {
                    self.export(source, &symbol, symbol.name.into());
                }
            }
        }
    }

    fn export(
        &mut self,
        source: PartSymbol,
        symbol: &Symbol,
        name: Cow<'a, [u8]>,
    ) -> Option<GlobalId> {
        let versym = match self.owners.get(&name) {
            _ if source.part == PartId::USER => symbol.versym,
            Some(&owner) if owner != source.part => return None,
            _ => self.public_version(source, symbol, &name)?,
        };
        let global = self.globals.push(Global {
            name: name.to_vec(),
            source,
            entry: symbol.entry.clone(),
            versym,
        });
        self.owners.insert(name, source.part);
        Some(global)
    }

    /// The version under which the fused file exports a public definition of a linked-in part, if it does.
    fn public_version(&mut self, source: PartSymbol, symbol: &Symbol, name: &[u8]) -> Option<u16> {
        let file = self.parts[source.part];
        let image = &*file.member.image;
        if !image.is_export(symbol) || LINKERS_MARKS.contains(&symbol.name) {
            return None;
        }
        let key = Key::new(symbol.name);
        let mut scope = self.scope.iter();
        let rival = scope.position(|other| other.defines(&key) && !self.is_part(other));
        let is_behind = rival.is_some_and(|rival| {
            !self.scope[..rival]
                .iter()
                .any(|other| is_same_file(other, image))
        });
        let Some(node) = view(file).node(symbol.versym) else {
            // The user needs libc and then the part, so libc's `strlcpy` wins, and must go on winning. A program
            // needs libc itself, so there it wins over any part's `malloc`, whatever the user's own order.
            let is_behind = is_behind || self.is_programs_own(symbol, &key);
            // No reference has the name of an alias.
            let is_referred_to = *name == *file.edits.name(symbol);
            self.shadowed
                .extend((is_behind && is_referred_to).then_some(source));
            return (!is_behind).then_some(VERSYM_GLOBAL);
        };
        if self.kept.contains(symbol.name)
            && !is_behind
            && let Some(index) = self.linkage.index_of_node(node)
        {
            return Some(index | symbol.versym & VERSYM_HIDDEN);
        }
        // Only its version keeps libbsd's `arc4random` from taking the place of libc's.
        (!symbol.is_compat() && (rival.is_none() || symbol.is_vague())).then_some(VERSYM_GLOBAL)
    }

    /// Whether a program has it from a library that it names itself: libc, or the C++ runtime for `operator new`.
    fn is_programs_own(&self, symbol: &Symbol, key: &Key) -> bool {
        let catalogue = self.catalogue;
        let mut runtimes = self
            .scope
            .iter()
            .filter(|it| !self.is_part(it) && catalogue.is_runtime_library(it));
        runtimes.any(|it| {
            it.find(key, |own| own.is_defined() && !own.is_compat())
                .is_some()
                && (it.stem() == b"libc"
                    || catalogue.is_left_alone(symbol.name) && !symbol.is_vague())
        })
    }

    fn is_part(&self, image: &Image) -> bool {
        self.parts
            .iter()
            .any(|part| is_same_file(&part.member.image, image))
    }

    /// Whether its name is tagged, and no other file has it.
    fn is_private(&self, file: &FilePlan, symbol: &Symbol) -> bool {
        file.edits.symbol(symbol.index).fate != Fate::Keep
            && (self.shared.is_empty() || !self.shared.contains(&*file.edits.name(symbol)))
    }

    fn targets(&mut self, part: PartId) -> IndexVec<SymbolId, Target> {
        let file = self.parts[part];
        let image = &*file.member.image;
        let versions = file.edits.linkage.versions();
        let mut is_referenced = index_vec![false; image.symbol_count()];
        for relocation in image.symbolic_relocations() {
            is_referenced[SymbolId::of(&relocation)] = true;
        }
        let mut targets = IndexVec::with_capacity(image.symbol_count());
        for symbol in image.symbol_ids() {
            let source = PartSymbol { part, symbol };
            let bare = image.unnamed_symbol(symbol);
            // gold reaches a static TLS variable through a local entry that is all zeros.
            targets.push(
                if bare.is_local() || file.edits.symbol(symbol).fate == Fate::Hide {
                    Target::Within(source)
                } else {
                    let index = usize::from(file.edits.versym(&bare) & !VERSYM_HIDDEN);
                    let needed = versions.get(index).and_then(|v| self.needed.get(v));
                    self.look_up(source, needed.copied(), is_referenced[symbol])
                },
            );
        }
        targets
    }

    /// `needed` is the index of its version, if it takes that from a library that is no part.
    fn look_up(&mut self, source: PartSymbol, needed: Option<u16>, is_referenced: bool) -> Target {
        let file = self.parts[source.part];
        let image = &*file.member.image;
        let wanted = file.edits.outcome(&image.symbol(source.symbol));
        // The fused file is not -Bsymbolic as a whole, so what a part bound to itself is bound now.
        let is_protected = wanted.entry.st_other.visibility() == elf::STV_PROTECTED;
        let is_own = wanted.is_defined() && (is_protected || image.is_symbolic() && !self.musl);
        if is_own && !wanted.is_unique() {
            // A protected function's address may be a program's PLT entry, as the loader sees from the same mark.
            let export = self.exports.get(&source).filter(|_| {
                is_protected && wanted.is_function() && !image.is_symbolic() && !self.musl
            });
            return export.map_or(Target::Within(source), |&global| Target::Global(global));
        }
        let is_private = self.is_private(file, &wanted);
        let found = if is_own {
            Some(source)
        } else {
            self.definition(source)
        };
        // `memcpy@GLIBC_2.14` stays that lookup, even where a part has a `memcpy`.
        if found.is_some_and(|found| self.shadowed.contains(&found)) && !is_own {
            return Target::Global(self.import(source, &wanted, needed.unwrap_or(VERSYM_GLOBAL)));
        }
        if let Some(mut found) = found.filter(|_| is_private || needed.is_none()) {
            if is_referenced {
                found = self.through_unique_table(found);
            }
            // A `-Bsymbolic` part shares with an earlier one only if both are UNIQUE.
            let is_shared = |global: &GlobalId| {
                !is_own || self.globals[*global].entry.st_info.st_bind() == elf::STB_GNU_UNIQUE
            };
            let export = self.export_of(found).filter(is_shared);
            return export.map_or(Target::Within(found), Target::Global);
        }
        if wanted.is_defined() {
            return Target::Within(source);
        }
        if is_private && wanted.is_vague() && wanted.kind() != elf::STT_TLS {
            return Target::Null;
        }
        // See `linkage::add_moved_needs`.
        let needed = needed.or_else(|| {
            let node = view(file).node(wanted.versym)?;
            let mut versions = self.needed.iter();
            versions.find_map(|(version, &index)| (version.node() == Some(node)).then_some(index))
        });
        Target::Global(self.import(source, &wanted, needed.unwrap_or(VERSYM_GLOBAL)))
    }

    /// The first UNIQUE definition that glibc meets serves every later lookup that finds one.
    fn through_unique_table(&mut self, found: PartSymbol) -> PartSymbol {
        let file = self.parts[found.part];
        let symbol = file.member.image.symbol(found.symbol);
        if self.musl || !symbol.is_unique() {
            return found;
        }
        *self.unique.entry(file.edits.name(&symbol)).or_insert(found)
    }

    /// The export that stands for a public definition, which may be an earlier part's namesake.
    fn export_of(&self, found: PartSymbol) -> Option<GlobalId> {
        let file = self.parts[found.part];
        if file.edits.symbol(found.symbol).fate != Fate::Keep && self.shared.is_empty() {
            return None;
        }
        let export = self
            .exports
            .get(&found)
            .or_else(|| self.exports.get(&self.definition(found)?));
        export.copied()
    }

    /// The first definition among the parts that fits a symbol, under the names that `hide` gives them.
    fn definition(&self, source: PartSymbol) -> Option<PartSymbol> {
        let requester = self.parts[source.part];
        let wanted = requester.member.image.symbol(source.symbol);
        let name = requester.edits.name(&wanted);
        let key = Key::new(&name);

        let node = view(requester).node(requester.edits.versym(&wanted));
        let wanted = Wanted {
            key: &key,
            node,
            usage: Use::Call,
            musl: self.musl,
        };
        for (part, file) in self.parts.iter_enumerated() {
            if let Some(symbol) = wanted.find_in(view(file)) {
                return Some(PartSymbol { part, symbol });
            }
        }
        None
    }

    /// One entry for all parts that import a name. It is weak if all of them can do without. One that may be
    /// missing gets two: a part may test for it, and another have a lazy call that it never makes.
    fn import(&mut self, source: PartSymbol, wanted: &Symbol<'a>, versym: u16) -> GlobalId {
        let name = self.parts[source.part].edits.name(wanted);
        let mut entry = wanted.entry.clone();
        if wanted.is_defined() {
            let kind = if wanted.is_function() {
                elf::STT_FUNC
            } else {
                wanted.kind()
            };
            entry.st_info = elf::STB_GLOBAL | kind;
            entry.st_shndx = elf::SHN_UNDEF;
        }
        entry.st_value = 0;
        entry.st_size = 0;
        let is_optional = versym == VERSYM_GLOBAL && entry.st_info.st_bind() == elf::STB_WEAK;
        let key = (name, versym, is_optional);
        if let Some(&global) = self.imports.get(&key) {
            if entry.st_info.st_bind() != elf::STB_WEAK {
                self.globals[global].entry = entry;
            }
            return global;
        }
        let name = key.0.to_vec();
        let global = self.globals.push(Global {
            name,
            source,
            entry,
            versym,
        });
        self.imports.insert(key, global);
        global
    }
}

fn is_same_file(one: &Image, other: &Image) -> bool {
    one.file.inode() == other.file.inode()
}

fn view(file: &FilePlan) -> View<'_> {
    View {
        image: &file.member.image,
        edits: Some(&file.edits),
    }
}
