//! Isolates the symbols of finished ELF libraries, so that two LLVMs, or two builds of anything, can share a process.
//!
//! This is the library behind the `elfisolate` command, for build scripts and packaging tools. It offers the main
//! job, [`Hide`]; the command has the rest. It prints nothing, runs nothing, and writes nothing unless all goes well.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let library = folder.path().join("libapp.so");
//! # let source = folder.path().join("app.c");
//! # std::fs::write(&source, "int ZSTD_bundled(void) { return 1; } int app(void) { return ZSTD_bundled(); }")?;
//! # std::process::Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status()?;
//! // libapp.so exports the zstd that it was linked with.
//! let copy = folder.path().join("out/libapp.so");
//! let report = elfisolate::Hide::new([&library]).origin("zstd").output(&copy).run()?;
//! assert_eq!(report.hidden(), 1);
//!
//! // The copy has none left to hide.
//! let error = elfisolate::Hide::new([&copy]).origin("zstd").dry_run(true).run().unwrap_err();
//! assert_eq!(error.exit_status(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod check;
mod cli;
mod command;
mod edit;
mod elf;
mod error;
mod fusion;
mod limits;
mod loader;
mod name;
mod origin;
mod output;
mod package;
mod paths;
mod plan;
mod progress;
mod prove;
mod remark;
mod rewrite;
mod script;
mod select;
mod text;

pub use api::{Hide, Report};
#[doc(hidden)]
pub use cli::main;
pub use error::Error;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
