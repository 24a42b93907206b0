//! Classification by name: owner, then instantiation.

use super::{Class, Evidence, Origin, OriginId};
use crate::elf::Symbol;
use crate::name::{self, Qualified};

enum Mark {
    Namespace(Vec<Vec<u8>>),
    Prefix { start: Vec<u8>, except: Vec<String> },
    Symbol(Vec<u8>),
}

/// The marks of some origins, indexed by their first byte: those for C names, and those for scopes.
#[derive(Default)]
pub struct Marks {
    by_initial: Vec<[Vec<(Mark, OriginId)>; 2]>,
    /// Owning `std::vector<llvm::Foo>` says less about it than its argument does.
    runtime: Option<OriginId>,
}

impl Marks {
    pub fn new(runtime: Option<OriginId>) -> Self {
        Self {
            by_initial: Vec::new(),
            runtime,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_initial.is_empty()
    }

    pub fn add(&mut self, id: OriginId, origin: &Origin) {
        let parts = |scope: &str| scope.split("::").map(Vec::from).collect();
        let prefix = |start: &str| Mark::Prefix {
            start: start.into(),
            except: origin.except.clone(),
        };
        let namespaces = origin
            .namespaces
            .iter()
            .map(|text| (text, Mark::Namespace(parts(text))));
        let prefixes = origin.prefixes.iter().map(|text| (text, prefix(text)));
        let symbols = origin
            .symbols
            .iter()
            .map(|text| (text, Mark::Symbol(text.clone().into())));
        for (text, mark) in namespaces.chain(prefixes).chain(symbols) {
            self.by_initial.resize_with(256, Default::default);
            self.by_initial[usize::from(text.bytes().next().unwrap_or(0))]
                [usize::from(matches!(mark, Mark::Namespace(_)))]
            .push((mark, id));
        }
    }

    /// The origin with the longest mark that fits, so that `llvm::orc` can be an origin beside `llvm`.
    fn claim(&self, name: &Qualified, raw: bool) -> Option<OriginId> {
        let root = name.root()?;
        let fit = |mark: &Mark| match mark {
            Mark::Namespace(scope) => {
                let fits = scope.len() <= name.parts().len()
                    && name.parts().iter().zip(scope).all(|(a, b)| a == b);
                fits.then_some(scope.len())
            }
            Mark::Prefix { start, except } => (root.starts_with(start)
                && !except.iter().any(|text| root.starts_with(text.as_bytes())))
            .then_some(start.len()),
            // A C++ overload of `compress` is not zlib's.
            Mark::Symbol(whole) => (raw && root == whole).then_some(usize::MAX),
        };
        let marks = &self.by_initial.get(usize::from(*root.first()?))?[usize::from(name.scoped)];
        marks
            .iter()
            .filter_map(|(mark, id)| Some((fit(mark)?, *id)))
            .max()
            .map(|best| best.1)
    }

    pub fn classify(&self, symbol: &Symbol) -> Option<Class> {
        let owner = name::owner(symbol.name);
        let claimed = self.claim(&owner, !symbol.name.starts_with(b"_Z"));
        let is_template = owner.is_std() || symbol.is_defined() && symbol.is_vague();
        let mut over = None;
        if is_template && (claimed.is_none() || claimed == self.runtime) {
            name::mentions(symbol.name, &mut |argument| {
                over = over.or_else(|| {
                    self.claim(&argument, false)
                        .filter(|&id| Some(id) != self.runtime)
                });
            });
        }
        let instantiation = over.map(|origin| Class {
            origin,
            evidence: Evidence::Instantiation,
        });
        instantiation.or(claimed.map(|origin| Class {
            origin,
            evidence: Evidence::Owner,
        }))
    }
}
