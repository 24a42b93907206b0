//! Tarballs, plain or compressed. With `info/index.json` in it, one is a conda package of the older kind.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use super::Extension;
use super::compression::Compression;
use super::tar::Tar;
use super::unpack::{Failure, Reported, Unpacker};
use crate::error::Result;
use crate::package::content::BUFFER;
use crate::package::texts::Mentions;
use crate::package::{Form, Format, Package, Writing, manifest};
use crate::remark::Remark;

struct Tarball {
    tar: Tar,
    form: Form,
}

pub(super) fn open(mut unpacker: Unpacker, compression: Compression) -> Result<Package> {
    let tar = unpack(&mut unpacker, compression)
        .map_err(|failure| unpacker.failure(Form::Tarball, failure))?;
    let mut form = Form::Tarball;
    if manifest::is_conda_package(&unpacker.root) {
        form = Form::Conda;
    }
    unpacker.finish(Tarball { tar, form })
}

fn unpack(unpacker: &mut Unpacker, compression: Compression) -> Result<Tar, Failure> {
    unpacker.progress.begin("unpacking", unpacker.size);
    let source = Reported(File::open(unpacker.path)?, unpacker.progress);
    Tar::unpack(unpacker, source, compression, "")
}

impl Format for Tarball {
    fn form(&self) -> Form {
        self.form
    }

    fn writes(&self, extension: Extension) -> bool {
        matches!(extension, Extension::Tar(_))
    }

    fn mentions(&self, _: &Package) -> io::Result<Mentions> {
        Ok(self.tar.mentions.clone())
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
