//! Origins that the catalogue lacks, inferred from a shared namespace or C prefix.

use std::fmt;

use indexmap::IndexMap;

use crate::name;
use crate::text::show;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Inferred<'a> {
    /// `xla` of `xla::Shape::rank()`, and of `std::vector<xla::Shape>`.
    Scope(&'a [u8]),
    /// `hwloc_` of `hwloc_topology_init`.
    Prefix(&'a [u8]),
}

/// As `--prefix` takes it.
impl fmt::Display for Inferred<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Scope(scope) => write!(f, "{}::", show(scope)),
            Self::Prefix(prefix) => write!(f, "{}", show(prefix)),
        }
    }
}

/// The outermost scope of a name or, for `std::` code, of the first type that it is over.
pub fn home_scope(name: &[u8]) -> Option<&[u8]> {
    let owner = name::owner(name);
    if owner.is_std() {
        name::first_own_type(name)
    } else {
        owner.scope()
    }
}

pub fn infer(name: &[u8]) -> Option<Inferred<'_>> {
    let owner = name::owner(name);
    if owner.scoped {
        let scope = home_scope(name).filter(|scope| is_identifier(scope))?;
        return Some(Inferred::Scope(scope));
    }
    let word = owner.root()?;
    let start = word.iter().position(|&byte| byte != b'_')?;
    let length = word[start..].iter().position(|&byte| byte == b'_')?;
    let prefix = &word[..=start + length];
    (length > 1 && is_identifier(prefix)).then_some(Inferred::Prefix(prefix))
}

/// The origin of most of these names, if they have one.
pub fn infer_common<'a>(names: impl Iterator<Item = &'a [u8]>) -> Option<Inferred<'a>> {
    let mut counts: IndexMap<Option<Inferred>, usize> = IndexMap::new();
    for name in names {
        *counts.entry(infer(name)).or_default() += 1;
    }
    let total: usize = counts.values().sum();
    let (inferred, count) = counts.into_iter().max_by_key(|&(_, count)| count)?;
    inferred.filter(|_| count > 1 && 2 * count > total)
}

fn is_identifier(word: &[u8]) -> bool {
    word.iter()
        .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_namespace_or_prefix() {
        for (name, expected) in [
            ("_ZNK3xla5Shape4rankEv", Some("xla::")),
            ("_ZTVN3re23RE2E", Some("re2::")),
            ("_ZNSt6vectorIN3xla5ShapeESaIS1_EE5clearEv", Some("xla::")),
            ("_ZNSt6vectorIiSaIiEE5clearEv", None),
            ("hwloc_topology_init", Some("hwloc_")),
            ("_upb_Arena_Grow", Some("_upb_")),
            ("_Z9grpc_initv", Some("grpc_")),
            ("g_count", None),
            ("helper", None),
            ("__", None),
        ] {
            let inferred = infer(name.as_bytes()).map(|inferred| inferred.to_string());
            assert_eq!(inferred.as_deref(), expected, "{name}");
        }
    }
}
