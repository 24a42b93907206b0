//! `stub`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use clap::Args;

use super::args::{EditArgs, bytes};
use crate::command::EditJob;
use crate::error::Result;
use crate::plan::{Edit, StubOptions};

/// Put a stub in a library's place, which loads it at the first call, in a namespace of its own if asked
///
/// The stub has the library's SONAME, functions and versions. The library is not edited: it is kept beside the stub,
/// as real-NAME. It takes x86_64 and aarch64 libraries.
#[derive(Args)]
#[command(after_help = "\
Examples:
  elfisolate stub --namespace libamd_comgr.so.3
  elfisolate stub --target libcuda.so.1 --if-missing return=100 libcuda.so.1
  elfisolate stub --namespace --only 'libamd_comgr*' --in-place /opt/rocm")]
pub struct Stub {
    /// Open the library in a linker namespace, where it shares only the C and C++ runtimes with the program. Needs glibc
    #[arg(long)]
    namespace: bool,
    /// Let the namespace use the program's copy of the dependencies that match
    #[arg(long, value_name = "GLOB", requires = "namespace")]
    share: Vec<OsString>,
    /// Open this library, and ship none. A path may start with $ORIGIN
    #[arg(long, value_name = "PATH-OR-SONAME")]
    target: Option<OsString>,
    /// What a call does if the library or the function is missing: abort, or return=N
    #[arg(long, value_name = "ACTION", default_value = "abort", value_parser = if_missing)]
    if_missing: IfMissing,
    /// Give a stub to the libraries whose SONAME or file name matches [default: those that are named, or a package's only one]
    #[arg(long, value_name = "GLOB")]
    only: Vec<OsString>,
    #[command(flatten)]
    edit: EditArgs,
}

#[derive(Clone)]
struct IfMissing(Option<i64>);

fn if_missing(action: &str) -> Result<IfMissing, &'static str> {
    if action == "abort" {
        return Ok(IfMissing(None));
    }
    let number = action
        .strip_prefix("return=")
        .and_then(|text| match text.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        });
    let number = number.ok_or("give abort, or return=N with a whole number")?;
    Ok(IfMissing(Some(number)))
}

impl Stub {
    pub fn job(self) -> Result<EditJob> {
        let options = StubOptions {
            only: bytes(self.only),
            namespace: self.namespace,
            share: bytes(self.share),
            target: self.target.map(OsString::into_vec),
            if_missing: self.if_missing.0,
        };
        self.edit.job("stub", vec![Edit::Stub(options)])
    }
}
