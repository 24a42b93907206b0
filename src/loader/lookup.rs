//! Which definition a reference gets.
//!
//! The loader walks a *scope*, a list of objects, and takes the first definition that fits, weak or
//! not. A library sees the global scope and then the list of the dlopen that loaded it;
//! RTLD_DEEPBIND swaps the two. That is the whole cause of a clash: a library's reference to its
//! own symbol is a lookup like any other.
//!
//! Versions narrow what fits, but less than one hopes: a definition with no version fits every
//! reference, and musl looks only at whether a version is the default. STB_GNU_UNIQUE overrides all
//! of it. The first such definition that any lookup returns enters a table keyed by name alone, and
//! serves every later lookup that returns one.

use foldhash::HashSet;
use object::elf;
use smallvec::SmallVec;

use super::id::ObjectId;
use super::object::Mode;
use super::process::Process;
use super::view::View;
use crate::edit::{PartSymbol, Target};
use crate::elf::{Key, Symbol, SymbolId, Use};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Definition {
    pub object: ObjectId,
    pub symbol: SymbolId,
}

/// When a reference is looked up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    AtLoad,
    /// A lazy call may come after everything is opened, when the global scope is longest.
    Late,
}

/// What a lookup asks of each object.
pub struct Wanted<'a> {
    pub key: &'a Key<'a>,
    pub node: Option<&'a [u8]>,
    pub usage: Use,
    pub musl: bool,
}

impl<'a> Process<'a> {
    /// Where `id` looks.
    pub fn scope(&self, id: ObjectId, when: When) -> Vec<ObjectId> {
        let global = self.global[..self.global_len(id, when)].iter().copied();
        let mut seen = HashSet::default();
        let list = self.list_of(id).iter().copied();
        self.in_scope_order(id, global, list)
            .filter(|&id| seen.insert(id))
            .collect()
    }

    fn global_len(&self, id: ObjectId, when: When) -> usize {
        match when {
            When::AtLoad => self.loads[self.objects[id].load].global_len,
            When::Late => self.global.len(),
        }
    }

    /// `own` stands for the list of the load that brought `id` in.
    fn in_scope_order<I: Iterator<Item = ObjectId> + Clone>(
        &self,
        id: ObjectId,
        global: I,
        own: I,
    ) -> std::iter::Chain<I, I> {
        if self.is_deep(id) {
            own.chain(global)
        } else {
            global.chain(own)
        }
    }

    fn is_deep(&self, id: ObjectId) -> bool {
        self.loads[self.objects[id].load].mode == Mode::Deep
    }

    /// The definition that `symbol`, one of `requester`'s, gets from a list of objects. UNIQUE
    /// counts as GLOBAL here.
    pub fn lookup(
        &self,
        requester: ObjectId,
        symbol: &Symbol,
        key: &Key,
        usage: Use,
        scope: &[ObjectId],
    ) -> Option<Definition> {
        self.lookup_among(requester, symbol, key, usage, scope.iter().copied())
    }

    /// The same in the requester's scope, at a cost that does not grow with the process.
    pub fn lookup_in_scope(
        &self,
        requester: ObjectId,
        symbol: &Symbol,
        key: &Key,
        usage: Use,
        when: When,
    ) -> Option<Definition> {
        let scope = self.candidates(requester, key, when);
        self.lookup_among(requester, symbol, key, usage, scope)
    }

    /// The same if the requester were loaded alone. Most names come from a direct dependency, which spares each
    /// of a chain of 5,000 libraries a list of all the others.
    pub fn lookup_alone(
        &self,
        requester: ObjectId,
        symbol: &Symbol,
        key: &Key,
        usage: Use,
    ) -> Option<Definition> {
        if requester == ObjectId::FIRST && self.preloads.is_empty() {
            return self.lookup_in_scope(requester, symbol, key, usage, When::AtLoad);
        }
        let nearest = std::iter::once(requester).chain(self.needs(requester));
        let found = self.lookup_among(
            requester,
            symbol,
            key,
            usage,
            nearest.filter(|_| !self.has_filters),
        );
        found.or_else(|| self.lookup(requester, symbol, key, usage, self.closure(requester)))
    }

    /// Those objects of the requester's scope that may have a name.
    pub(super) fn candidates(
        &self,
        requester: ObjectId,
        key: &Key,
        when: When,
    ) -> impl Iterator<Item = ObjectId> + Clone + use<'_, 'a> {
        let load = &self.loads[self.objects[requester].load];
        let global_len = self.global_len(requester, when);
        let view_of = |id| self.view(id);
        let global = self
            .global_index
            .candidates(&view_of, &self.global, global_len, key);
        let own = load
            .index
            .candidates(&view_of, &load.list, load.list.len(), key);
        self.in_scope_order(requester, global, own)
    }

    /// The definition that a reference gets as its file is loaded, with any edits of either side.
    pub fn bind(&self, requester: ObjectId, symbol: SymbolId, usage: Use) -> Option<Definition> {
        if let Some((user, part)) = self.objects[requester].fused_into {
            return self.bind_fused(user, PartSymbol { part, symbol }, usage);
        }
        let view = self.view(requester);
        if view
            .edits
            .is_some_and(|edits| edits.symbol(symbol).binds_locally(usage))
        {
            return Some(Definition {
                object: requester,
                symbol,
            });
        }
        let name = view.name(symbol);
        self.lookup_in_scope(
            requester,
            &view.symbol(symbol),
            &Key::new(&name),
            usage,
            When::AtLoad,
        )
    }

    /// A fusion has settled most references, and looks up the rest under the fused file's versions.
    fn bind_fused(&self, user: ObjectId, source: PartSymbol, usage: Use) -> Option<Definition> {
        let view = self.view(user);
        let fusion = view.edits?.fusion.as_deref()?;
        match fusion.target(source, usage) {
            Target::Null => None,
            Target::Within(found) => Some(Definition {
                object: self.objects[user].parts[found.part],
                symbol: found.symbol,
            }),
            Target::Global(global) => {
                let global = &fusion.globals[global];
                let wanted = Wanted {
                    key: &Key::new(&global.name),
                    node: view.node(global.versym),
                    usage,
                    musl: self.musl,
                };
                self.first_that_fits(&wanted, self.candidates(user, wanted.key, When::AtLoad))
            }
        }
    }

    pub(super) fn lookup_among(
        &self,
        requester: ObjectId,
        symbol: &Symbol,
        key: &Key,
        usage: Use,
        scope: impl Iterator<Item = ObjectId> + Clone,
    ) -> Option<Definition> {
        let view = self.view(requester);
        let wanted = Wanted {
            key,
            node: view.node(symbol.versym),
            usage,
            musl: self.musl,
        };
        // glibc ignores DT_SYMBOLIC in what RTLD_DEEPBIND loads.
        let is_symbolic = !self.musl
            && view.image.is_symbolic()
            && !view.image.is_program()
            && !self.is_deep(requester);
        let scope = is_symbolic.then_some(requester).into_iter().chain(scope);
        // A program's copy of a variable is filled from a library.
        let scope = scope.filter(|&id| usage != Use::Copy || id != requester);
        let found = self.first_that_fits(&wanted, scope.clone())?;

        // A protected symbol is the requester's own, unless the program has made its PLT entry the
        // address.
        if !self.musl && symbol.is_defined() && symbol.is_protected() {
            let callee = self.first_that_fits(
                &Wanted {
                    usage: Use::Call,
                    ..wanted
                },
                scope,
            );
            if callee.is_some_and(|callee| callee.object != requester) {
                return Some(Definition {
                    object: requester,
                    symbol: symbol.index,
                });
            }
        }
        Some(found)
    }

    pub fn first_that_fits(
        &self,
        wanted: &Wanted,
        mut scope: impl Iterator<Item = ObjectId>,
    ) -> Option<Definition> {
        scope.find_map(|object| {
            Some(Definition {
                object,
                symbol: wanted.find_in(self.view(object))?,
            })
        })
    }

    /// What `dlsym` finds in a scope.
    pub fn definition_among(
        &self,
        name: &[u8],
        scope: impl Iterator<Item = ObjectId>,
    ) -> Option<Definition> {
        let wanted = Wanted {
            key: &Key::new(name),
            node: None,
            usage: Use::Call,
            musl: self.musl,
        };
        self.first_that_fits(&wanted, scope)
    }

    /// What `dlsym(RTLD_DEFAULT)` finds. A `-Bsymbolic` library looks in itself first, and no fused file is marked so.
    pub fn default_definition(&self, caller: ObjectId, name: &[u8]) -> Option<Definition> {
        let object = &self.objects[caller];
        let is_symbolic = object.image.is_symbolic() && object.fused_into.is_none() && !self.musl;
        let scope = self.candidates(caller, &Key::new(name), When::Late);
        self.definition_among(name, is_symbolic.then_some(caller).into_iter().chain(scope))
    }

    /// What `dlsym(RTLD_NEXT)` finds, if `caller` was loaded with this list.
    pub fn next_definition(
        &self,
        caller: ObjectId,
        list: &[ObjectId],
        name: &[u8],
    ) -> Option<Definition> {
        let is_caller = |object: &ObjectId| self.whole(*object) == self.whole(caller);
        let rest = list.iter().copied().skip_while(|object| !is_caller(object));
        self.definition_among(name, rest.skip_while(is_caller))
    }

    /// The list of the load that brought an object in.
    pub fn list_of(&self, id: ObjectId) -> &[ObjectId] {
        &self.loads[self.objects[id].load].list
    }

    /// musl treats UNIQUE as GLOBAL.
    pub fn is_unique(&self, definition: Definition) -> bool {
        !self.musl
            && self
                .view(definition.object)
                .symbol(definition.symbol)
                .is_unique()
    }
}

impl Wanted<'_> {
    /// The symbol of one file that the lookup takes.
    #[inline]
    pub fn find_in(&self, view: View) -> Option<SymbolId> {
        // With no version asked for, glibc takes the oldest, or else the default if there is just one.
        let mut defaults: SmallVec<[SymbolId; 2]> = SmallVec::new();
        let found = view.find(self.key, |symbol| {
            if !self.can_serve(symbol) {
                return false;
            }
            if self.musl || !view.has_versions() {
                return !symbol.is_compat();
            }
            if let Some(node) = self.node {
                return view
                    .node(symbol.versym)
                    .map_or(!symbol.is_compat(), |own| own == node);
            }
            let is_oldest = view.has_oldest_version(symbol.versym);
            if !is_oldest && !symbol.is_compat() {
                defaults.push(symbol.index);
            }
            is_oldest
        });
        match defaults[..] {
            [only] => found.or(Some(only)),
            _ => found,
        }
    }

    /// An undefined symbol with a value is a program's PLT entry, which serves as the address.
    #[inline]
    fn can_serve(&self, symbol: &Symbol) -> bool {
        let is_tls = symbol.kind() == elf::STT_TLS;
        let has_value =
            symbol.entry.st_value != 0 || is_tls || symbol.entry.st_shndx == elf::SHN_ABS;
        let is_thing = symbol.is_function() || symbol.is_data() || symbol.kind() == elf::STT_NOTYPE;
        let needs_definition = self.usage == Use::Call || is_tls;
        has_value && is_thing && !symbol.is_local() && (symbol.is_defined() || !needs_definition)
    }
}
