//! What a `.dist-info` says beside its RECORD: the tags in WHEEL, and the version and licence in METADATA.

use std::path::{Path, PathBuf};

use super::listing::{Manifest, named_below, read};
use super::rows::lines;
use super::{deb, record};
use crate::package::supplier::Supplier;
use crate::package::{Form, Package};
use crate::paths;
use crate::text::{bytes_of, file_name};

/// Within the `.dist-info`, as PEP 770 has it.
pub const SBOM: &str = "sboms/elfisolate.cdx.json";

pub(super) fn info_folder(root: &Path) -> PathBuf {
    let mut folders = record::info_folders(root).into_iter();
    let own = folders.find(|folder| folder.join("RECORD").is_file());
    own.unwrap_or_else(|| root.join(".dist-info"))
}

/// As `wheel unpack` leaves it. An installer signs its work.
pub(super) fn is_unpacked(root: &Path) -> bool {
    matches!(&record::info_folders(root)[..], [info] if info.join("WHEEL").is_file() && !info.join("INSTALLER").exists())
}

fn values(path: &Path, name: &str) -> Vec<String> {
    let text = read(path).unwrap_or_default();
    let headers = lines(&text).take_while(|(line, _)| !line.is_empty());
    let values = headers.filter_map(|(line, _)| deb::field(line, name));
    values
        .map(|value| String::from_utf8_lossy(value).into_owned())
        .collect()
}

/// Each is `PYTHON-ABI-PLATFORM`. pip goes by the file's name, and other tools by WHEEL.
pub fn wheel_tags(package: &Package) -> Vec<String> {
    let mut tags = values(&info_folder(&package.root).join("WHEEL"), "Tag:");
    let name = String::from_utf8_lossy(file_name(&package.path));
    if let Some(stem) = name.strip_suffix(".whl")
        && let [platform, abi, python, _] = stem.rsplitn(4, '-').collect::<Vec<_>>()[..]
    {
        tags.push(format!("{python}-{abi}-{platform}"));
    }
    tags
}

/// `python3.12`, if it is a wheel for that one alone.
pub fn python_of(package: &Package) -> Option<String> {
    wheel_tags(package).iter().find_map(|tag| {
        let minor = tag.split('-').nth(1)?.strip_prefix("cp3")?;
        let minor = minor.trim_end_matches(['m', 'd']);
        let is_plain = minor.chars().all(|c| c.is_ascii_alphanumeric());
        is_plain.then(|| format!("python3.{minor}"))
    })
}

pub fn wheel_supplier(manifests: &[Manifest]) -> Option<Supplier> {
    let info = paths::folder(&manifests.first()?.path);
    let value = |name| values(&info.join("METADATA"), name).into_iter().next();
    let mut licence_files = named_below(info);
    licence_files.retain(|(name, _)| {
        let name = bytes_of(name).to_ascii_uppercase();
        ["LICEN", "COPYING", "NOTICE"]
            .iter()
            .any(|start| name.starts_with(start.as_bytes()))
    });
    for (name, _) in &mut licence_files {
        *name = name.strip_prefix("licenses").unwrap_or(name).to_owned();
    }
    Some(Supplier {
        form: Form::Wheel,
        name: value("Name:")?,
        version: value("Version:")?,
        depends: Vec::new(),
        licence: value("License-Expression:").or_else(|| value("License:")),
        licence_files,
    })
}
