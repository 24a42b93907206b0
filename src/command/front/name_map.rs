//! The file of `--rename-dynamic-symbols`: on each line an old name and a new one.

use std::path::Path;

use foldhash::HashMap;

use super::FrontProblem;
use super::problem::MapFlaw;
use crate::error::{Error, Result};
use crate::text::show;

/// Adds its lines to `names`.
pub fn read_name_map(path: &Path, names: &mut HashMap<Vec<u8>, Vec<u8>>) -> Result<()> {
    for (index, line) in crate::typed::read_typed(path)?
        .split(|&byte| byte == b'\n')
        .enumerate()
    {
        let mut words = line
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty());
        let flaw = match (words.next(), words.next()) {
            (None, _) => continue,
            (Some(_), None) => MapFlaw::NoNewName,
            (Some(old), Some(new)) if old.contains(&b'@') || new.contains(&b'@') => {
                MapFlaw::HasVersion
            }
            (Some(_), Some(new)) if new.contains(&0) => MapFlaw::HasNul,
            (Some(old), Some(new)) => match names.insert(old.to_vec(), new.to_vec()) {
                Some(_) => MapFlaw::Repeated(show(old)),
                None => continue,
            },
        };
        return Err(Error::about(
            path,
            FrontProblem::BadMap {
                line: index + 1,
                flaw,
            },
        ));
    }
    Ok(())
}
