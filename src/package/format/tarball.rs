//! Tarballs, plain or compressed. With `info/index.json` in it, one is a conda package of the older kind.

use std::fs::File;
use std::io::{BufWriter, Write};

use super::Extension;
use super::compression::Compression;
use super::tar::Tar;
use super::unpack::{Opened, Reported, Unpacker};
use crate::error::Result;
use crate::package::content::BUFFER;
use crate::package::{Form, Format, Writing, manifest};
use crate::remark::Remark;

struct Tarball {
    tar: Tar,
}

pub(super) fn open(unpacker: &mut Unpacker, compression: Compression) -> Opened {
    unpacker.progress.begin("unpacking", unpacker.size);
    let source = Reported(File::open(unpacker.path)?, unpacker.progress);
    let tar = Tar::unpack(unpacker, source, compression, "")?;
    if manifest::is_conda_package(&unpacker.root) {
        unpacker.form = Form::Conda;
    }
    Ok(Box::new(Tarball { tar }))
}

impl Format for Tarball {
    fn writes(&self, extension: Extension) -> bool {
        matches!(extension, Extension::Tar(_))
    }

    fn write(&self, job: &Writing) -> Result<Vec<Remark>> {
        let compression = match job.extension() {
            Some(Extension::Tar(compression)) => compression,
            _ => self.tar.compression,
        };
        job.stage_archive(compression == self.tar.compression, |file| {
            let source = File::open(&job.package.path)?;
            let progress = job.staging.progress;
            progress.begin("packing", source.metadata()?.len());
            let mut out = BufWriter::with_capacity(BUFFER, file);
            (self.tar).write(job, Reported(source, progress), compression, &mut out)?;
            out.flush()
        })?;
        Ok(Vec::new())
    }
}
