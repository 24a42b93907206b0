//! A package as its installer lays it out: the place of each member, and the member of each place. `layout` makes one.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::text::bytes_of;

/// The installers that move files.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scheme {
    Wheel,
    CondaNoarch,
}

/// Where a member goes.
pub(super) enum Place<'a> {
    Site(&'a Path),
    Scripts(&'a Path),
    Prefix(&'a Path),
}

pub struct Installation {
    pub prefix: PathBuf,
    pub site: PathBuf,
    pub(super) scheme: Scheme,
    /// The entry of each installed path.
    pub(super) packed: HashMap<PathBuf, PathBuf>,
}

impl Scheme {
    pub(super) fn place(self, inner: &Path) -> Place<'_> {
        if self == Self::CondaNoarch {
            return (inner.strip_prefix("site-packages").map(Place::Site))
                .or(inner.strip_prefix("python-scripts").map(Place::Scripts))
                .unwrap_or(Place::Prefix(inner));
        }
        let mut parts = inner.iter();
        let is_data = (parts.next()).is_some_and(|top| bytes_of(top.as_ref()).ends_with(b".data"));
        match parts
            .next()
            .filter(|_| is_data)
            .and_then(|key| key.to_str())
        {
            Some("platlib" | "purelib") => Place::Site(parts.as_path()),
            Some("scripts") => Place::Scripts(parts.as_path()),
            Some("data") => Place::Prefix(parts.as_path()),
            _ => Place::Site(inner),
        }
    }

    pub fn is_in_site(self, inner: &Path) -> bool {
        matches!(self.place(inner), Place::Site(_))
    }
}

impl Installation {
    /// `inner` is a path within the package.
    pub(super) fn place(&self, inner: &Path) -> PathBuf {
        match self.scheme.place(inner) {
            Place::Site(rest) => self.site.join(rest),
            Place::Scripts(rest) => self.prefix.join("bin").join(rest),
            Place::Prefix(rest) => self.prefix.join(rest),
        }
    }

    pub(super) fn entry_of(&self, installed: &Path) -> Option<&Path> {
        self.packed.get(installed).map(PathBuf::as_path)
    }

    /// conda has one layout. `pip install --target` has another than a venv, so a wheel gets no new way out.
    pub fn is_depth_of_site_known(&self) -> bool {
        self.scheme == Scheme::CondaNoarch
    }
}
