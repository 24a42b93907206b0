//! The package that a library from outside came from: its version, its dependencies and its licence.
//!
//! That is a distribution, or else a package in dpkg's database. The database counts for nothing else: what it lists is
//! never edited, and its packages are not kept apart.

use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Form;

#[derive(Debug, Clone, Default)]
pub(super) struct Supplier {
    pub form: Form,
    pub name: String,
    pub version: String,
    /// In the words of its own format. A wheel's are left out, since they name no libraries.
    pub depends: Vec<String>,
    /// What its metadata calls its licence.
    pub licence: Option<String>,
    /// Each with the name that it is to have.
    pub licence_files: Vec<(PathBuf, PathBuf)>,
}

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

impl Supplier {
    /// A dependency on this version or a later one.
    pub fn at_least(&self) -> String {
        let Self { name, version, .. } = self;
        match self.form {
            Form::Deb => format!("{name} (>= {version})"),
            _ => format!("{name} >={version}"),
        }
    }

    /// Its package URL, as SBOMs have them.
    pub fn purl(&self) -> String {
        let (kind, name) = match self.form {
            Form::Conda => ("conda", self.name.clone()),
            Form::Deb => ("deb/debian", self.name.clone()),
            _ => ("pypi", self.name.to_lowercase().replace('_', "-")),
        };
        let [name, version] = [&name, &self.version].map(|it| utf8_percent_encode(it, ESCAPED));
        format!("pkg:{kind}/{name}@{version}")
    }
}
