//! Where the layers lie.

use std::path::{Path, PathBuf};

use crate::paths;
use crate::text::file_name;

pub(in crate::output) const UNDO_FOLDER: &str = ".elfisolate-undo";

/// The folder whose files a layer restores.
pub fn home_of(layer: &Path) -> &Path {
    paths::folder(paths::folder(layer))
}

pub(super) fn layers_in(home: &Path) -> Vec<PathBuf> {
    let mut layers = paths::children(&home.join(UNDO_FOLDER));
    layers.retain(|layer| number_of(layer).is_some());
    layers
}

pub(super) fn number_of(layer: &Path) -> Option<u32> {
    str::from_utf8(file_name(layer)).ok()?.parse().ok()
}

pub(super) fn next_layer(home: &Path) -> PathBuf {
    let last = layers_in(home)
        .iter()
        .filter_map(|layer| number_of(layer))
        .max();
    home.join(UNDO_FOLDER)
        .join((u64::from(last.unwrap_or(0)) + 1).to_string())
}
