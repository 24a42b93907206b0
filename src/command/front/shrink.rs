//! `--shrink-rpath`.

use super::problem::unreadable;
use crate::elf::{Headers, Image, Mapped};
use crate::error::{Context, Result};
use crate::text::path_of;

/// The entries that are the first to hold some needed library. A relative entry stays, and so does one with `$ORIGIN`,
/// since the file may not be in its final place.
pub(super) fn search_path(image: &Image, allowed: &[Vec<u8>]) -> Result<Vec<u8>> {
    let mut wanted: Vec<&[u8]> = image.linkage.needed.iter().map(Vec::as_slice).collect();
    let mut kept = Vec::new();
    for entry in image
        .linkage
        .search_entries()
        .filter(|entry| !entry.is_empty())
    {
        if !entry.starts_with(b"/") {
            kept.push(entry);
            continue;
        }
        if !allowed.is_empty() && !allowed.iter().any(|prefix| entry.starts_with(prefix)) {
            continue;
        }
        let mut still_wanted = Vec::new();
        for &name in &wanted {
            if !holds(entry, name, image)? {
                still_wanted.push(name);
            }
        }
        if still_wanted.len() < wanted.len() {
            kept.push(entry);
        }
        wanted = still_wanted;
    }
    Ok(kept.join(&b':'))
}

/// A file for another machine does not count. One that is no ELF file is an error, as it would be to the loader.
fn holds(folder: &[u8], name: &[u8], user: &Image) -> Result<bool> {
    let path = [folder, name].join(&b'/');
    let path = path_of(&path);
    if !path.exists() {
        return Ok(false);
    }
    let file = Mapped::open(path).at(path, "open it")?;
    let headers = Headers::parse(file.bytes()).map_err(|why| unreadable(path, &why))?;
    Ok(headers.e_machine == user.header.e_machine)
}
