//! Classification by name: owner, then instantiation.

use super::{Class, Evidence, Origin, OriginId};
use crate::elf::Symbol;
use crate::name::{self, Qualified};

enum Mark {
    Namespace(Vec<Vec<u8>>),
    Prefix { start: Vec<u8>, except: Vec<String> },
    Symbol(Vec<u8>),
}

impl Mark {
    /// How specific a match is, if it is one. A C++ overload of `compress` is not zlib's, so a
    /// whole name fits only `is_c_name`.
    fn fit(&self, name: &Qualified, root: &[u8], is_c_name: bool) -> Option<usize> {
        match self {
            Self::Namespace(scope) => {
                let parts = name.parts().get(..scope.len())?;
                (root.len() == scope[0].len() && parts == scope.as_slice()).then_some(scope.len())
            }
            Self::Prefix { start, except } => {
                let mut others = except.iter().map(String::as_bytes);
                let fits = root.starts_with(start) && !others.any(|other| root.starts_with(other));
                fits.then_some(start.len())
            }
            Self::Symbol(whole) => (is_c_name && root == whole).then_some(usize::MAX),
        }
    }
}

/// The marks that start with one byte.
#[derive(Default)]
struct Bucket {
    scopes: Vec<(Mark, OriginId)>,
    plain: Vec<(Mark, OriginId)>,
}

/// The marks of some origins.
#[derive(Default)]
pub struct Marks {
    by_initial: Vec<Bucket>,
    /// Owning `std::vector<llvm::Foo>` says less about it than its argument does.
    pub(super) runtime: Option<OriginId>,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.by_initial.is_empty()
    }

    pub fn add(&mut self, id: OriginId, origin: &Origin) {
        for scope in &origin.namespaces {
            let mark = Mark::Namespace(scope.split("::").map(Vec::from).collect());
            self.bucket(scope).scopes.push((mark, id));
        }
        for start in &origin.prefixes {
            let mark = Mark::Prefix {
                start: start.as_str().into(),
                except: origin.except.clone(),
            };
            self.bucket(start).plain.push((mark, id));
        }
        for whole in &origin.symbols {
            let mark = Mark::Symbol(whole.as_str().into());
            self.bucket(whole).plain.push((mark, id));
        }
    }

    fn bucket(&mut self, text: &str) -> &mut Bucket {
        self.by_initial.resize_with(256, Bucket::default);
        let initial = text.bytes().next().unwrap_or(0);
        &mut self.by_initial[usize::from(initial)]
    }

    /// The origin with the longest mark that fits, so that `llvm::orc` can be an origin beside `llvm`.
    fn claim(&self, name: &Qualified, is_c_name: bool) -> Option<OriginId> {
        let root = name.root()?;
        let bucket = self.by_initial.get(usize::from(*root.first()?))?;
        let marks = if name.scoped {
            &bucket.scopes
        } else {
            &bucket.plain
        };
        let mut best = None;
        for (mark, id) in marks {
            best = best.max(mark.fit(name, root, is_c_name).map(|length| (length, *id)));
        }
        best.map(|(_, id)| id)
    }

    /// The origin of `_ZN4llvm...`, if no mark looks further than `llvm`. Most names need no more reading.
    #[inline]
    fn claim_by_first_scope(&self, name: &[u8]) -> Option<OriginId> {
        let root = name::evident_scope(name)?;
        let mut best = None;
        for (mark, id) in &self.by_initial.get(usize::from(root[0]))?.scopes {
            if let Mark::Namespace(scope) = mark
                && scope[0] == root
            {
                if scope.len() > 1 {
                    return None;
                }
                best = best.max(Some(*id));
            }
        }
        best
    }

    pub fn owner_of(&self, name: &[u8]) -> Option<OriginId> {
        let by_all_scopes = || self.claim(&name::owner(name), !name.starts_with(b"_Z"));
        self.claim_by_first_scope(name).or_else(by_all_scopes)
    }

    pub fn classify(&self, symbol: &Symbol) -> Option<Class> {
        let evident = self.claim_by_first_scope(symbol.name);
        if let Some(origin) = evident.filter(|&id| Some(id) != self.runtime) {
            let evidence = Evidence::Owner;
            return Some(Class { origin, evidence });
        }
        let owner = name::owner(symbol.name);
        let claimed = self.claim(&owner, !symbol.name.starts_with(b"_Z"));
        let is_template = owner.is_std() || symbol.is_defined() && symbol.is_vague();
        if is_template
            && (claimed.is_none() || claimed == self.runtime)
            && let Some(origin) = self.first_argument_claimed(symbol.name)
        {
            let evidence = Evidence::Instantiation;
            return Some(Class { origin, evidence });
        }
        let evidence = Evidence::Owner;
        claimed.map(|origin| Class { origin, evidence })
    }

    fn first_argument_claimed(&self, name: &[u8]) -> Option<OriginId> {
        name::find_mention(name, |argument| {
            self.claim(&argument, false)
                .filter(|&id| Some(id) != self.runtime)
        })
    }
}
