//! The files on this machine. Each is mapped once, however many processes are modelled.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::view::Binary;
use crate::elf::{Image, Inode, Mapped};

/// What lies at a path.
#[derive(Clone)]
pub(super) enum Content {
    /// Nothing, or nothing that we may read.
    Absent,
    Folder,
    Binary(Binary),
    Other(Arc<Mapped>),
}

#[derive(Default)]
pub(super) struct Disk {
    files: Mutex<HashMap<Inode, Content>>,
}

impl Disk {
    pub fn adopt(&self, inode: Inode, image: &Arc<Image>) {
        self.files
            .lock()
            .entry(inode)
            .or_insert_with(|| Content::Binary(Binary::as_it_is(image)));
    }

    pub fn content(&self, path: &Path) -> Content {
        let Ok(metadata) = path.metadata() else {
            return Content::Absent;
        };
        if metadata.is_dir() {
            return Content::Folder;
        }
        let mut files = self.files.lock();
        files
            .entry(Inode::of(&metadata))
            .or_insert_with(|| read(path))
            .clone()
    }
}

fn read(path: &Path) -> Content {
    let Ok(file) = Mapped::open(path) else {
        return Content::Absent;
    };
    match Image::parse_as_loaded(Arc::clone(&file)) {
        Ok(image) => Content::Binary(Binary::as_it_is(&Arc::new(image))),
        Err(_) => Content::Other(file),
    }
}
