//! Completing a revision with the manifests that list what it changes.

use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::content::Content;
use super::manifest::{Manifest, Syntax};
use super::problem::{PackageProblem, PackageWarning};
use super::revision::{Change, Revision};
use super::{Distributions, Package, label, manifest};
use crate::error::{Error, Result};
use crate::output::Stamp;
use crate::paths;
use crate::remark::Remark;
use crate::text::{file_name, show};

impl Revision {
    /// This revision, and with it the manifests that list what it changes. A package takes only its own along.
    pub(super) fn with_manifests(
        &self,
        distributions: &Distributions,
        package: Option<&Package>,
    ) -> Result<(Self, Vec<Remark>)> {
        let mut manifests = self.manifests(distributions);
        if let Some(package) = package {
            manifests.retain(|manifest| manifest.path.starts_with(&package.root));
        }
        if manifests.iter().any(records_sha256) {
            self.hash_contents();
        }
        let mut revision = self.clone();
        let mut warnings = Vec::new();
        for manifest in manifests {
            let label = label(package, &manifest.path);
            let mut change = Change {
                stamp: Some(Stamp::at(&manifest.path)),
                ..revision.of(&manifest.path).cloned().unwrap_or_default()
            };
            if manifest.syntax == Syntax::Signature {
                change.is_removed = true;
                let warning = PackageWarning::SignatureDropped(show(file_name(&label)));
                warnings.push(Remark::about(paths::folder(&label), warning));
            } else {
                change.content = revision
                    .updated(&manifest)
                    .map_err(|cause| Error::about(&label, PackageProblem::BadManifest(cause)))?;
            }
            if change.alters_itself() {
                revision.changes.insert(manifest.path, change);
            }
        }
        Ok((revision, warnings))
    }

    fn updated(&self, manifest: &Manifest) -> Result<Option<Arc<Content>>, String> {
        let old = manifest::read(&manifest.path).map_err(|error| error.to_string())?;
        // `Depends` has been added to already.
        let revised = self.content_of(&manifest.path).and_then(Content::as_text);
        let new = manifest.update(revised.unwrap_or(&old), self);
        let new = new.map_err(|error| error.to_string())?;
        Ok((new != old).then(|| Content::text(new)))
    }

    /// The innermost come first, since a conda package lists the hash of the RECORD in it.
    fn manifests(&self, distributions: &Distributions) -> Vec<Manifest> {
        let mut seen = HashSet::default();
        let mut manifests = Vec::new();
        for path in self.changes.keys() {
            for distribution in distributions.listing(path) {
                if seen.insert(distribution.id) {
                    manifests.extend(distribution.manifests.iter().cloned());
                }
            }
        }
        manifests.sort_by_key(|manifest| {
            let depth = std::cmp::Reverse(manifest.root.components().count());
            (
                depth,
                !matches!(manifest.syntax, Syntax::Signature | Syntax::Record),
            )
        });
        manifests
    }

    /// Only to use every core: whoever needs a hash that failed meets the same error.
    fn hash_contents(&self) {
        let mut contents: Vec<&Arc<Content>> = Vec::new();
        for change in self.changes.values() {
            contents.extend(&change.content);
            contents.extend(change.added.iter().map(|added| &added.content));
        }
        contents.sort_by_key(|content| Arc::as_ptr(content));
        contents.dedup_by_key(|content| Arc::as_ptr(content));
        // One file is one core's work, so the largest must start first.
        contents.sort_by_cached_key(|content| std::cmp::Reverse(content.size().unwrap_or(0)));
        let contents = contents.into_iter().par_bridge();
        contents.for_each(|content| _ = content.sha256());
    }
}

fn records_sha256(manifest: &Manifest) -> bool {
    matches!(
        manifest.syntax,
        Syntax::Record | Syntax::CondaMeta | Syntax::CondaPaths
    )
}
