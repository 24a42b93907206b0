//! The patchelf front: one file at a time, exactly as asked.
//!
//! patchelf takes its flags in a fixed order, whatever their order on the command line, and every `--print-` flag
//! comes before the edits that would change its answer. So the answers are read from the input, and all the edits
//! become one patch. Nothing is planned or compared, but the patch is verified as any other.

mod edits;
mod file;
mod header_bytes;
mod name_map;
mod problem;
mod shrink;

pub use edits::{Changes, SearchPathEdit};
pub use file::FrontFile;
pub use name_map::read_name_map;
pub use problem::{FrontProblem, MapFlaw};

use std::path::{Path, PathBuf};
use std::slice;

use super::make::patch_and_verify;
use crate::error::{Context, Result};
use crate::output::{self, Output, Replica, Turn};
use crate::paths;
use crate::write::patch;

#[derive(Debug, Default)]
pub struct FrontJob {
    pub changes: Changes,
    pub output: Option<PathBuf>,
}

impl FrontJob {
    pub fn run(&self, path: &Path) -> Result<()> {
        let input = paths::resolve(path);
        let destination = self.output.as_deref().map_or(input.clone(), paths::resolve);
        let is_in_place = destination == input;
        if is_in_place && self.changes.are_none() {
            return Ok(());
        }
        let folders = [paths::folder(&destination).to_owned()];
        let _turn = is_in_place.then(|| Turn::wait(slice::from_ref(&input), &[]));
        output::recover(&folders)?;

        let file = FrontFile::open(path)?;
        let edits = self.changes.edits(&file)?;
        let patch = match &edits {
            None => header_bytes::patch(&file, &self.changes.attributes)?,
            Some((image, edits)) if edits.is_empty(image) => None,
            Some((image, edits)) => {
                image
                    .validate_for_editing()
                    .map_err(|why| why.about(path))?;
                Some(patch::lay_out(image, edits).map_err(|why| why.about(path))?)
            }
        };
        if is_in_place && patch.is_none() {
            return Ok(());
        }

        let output = Output::new(&folders, is_in_place)?;
        let copy = Replica::begin(
            &file.file.path,
            &file.file.metadata,
            output.claim(&destination)?,
        );
        let copy = copy.at(&destination, "write it")?;
        let apply = || match (patch, &edits) {
            (Some(patch), Some((image, edits))) => {
                patch_and_verify(image, path, edits, patch, &copy).map(drop)
            }
            (Some(patch), None) => copy.apply(&patch).at(&destination, "write it"),
            (None, _) => Ok(()),
        };
        let (applied, copied) = rayon::join(apply, || copy.complete(&|_| true));
        applied?;
        copied
            .and_then(|()| output::copy_metadata(&copy.file, &input, &file.file.metadata, false))
            .at(&destination, "write it")?;
        output.commit(slice::from_ref(&file.file))
    }
}
