//! Isolates the symbols of finished ELF libraries, so that two LLVMs, or two builds of anything, can share a process.
//!
//! This is the library behind the `elfisolate` command, for build scripts and packaging tools. It prints nothing, runs
//! nothing, and writes nothing unless all goes well. Turn off the default `cli` feature to leave out the command line's
//! dependencies.
//!
//! | to | use |
//! |---|---|
//! | see whose symbols a file has | [`Inspect`] |
//! | find a clash | [`Check`] |
//! | hide, fuse, rename, or edit versions, names and paths | [`Edit`] |
//! | make several edits as one | [`Edit::then`] |
//! | cure every clash, and take that back | [`Fix`], [`Undo`] |
//! | review an edit | [`Diff`] |
//!
//! Bad input gives an [`Error`], never a panic. Inputs are mapped into memory, so one that another process cuts short
//! during a job raises SIGBUS: the command catches that, but a library may not take over its host's signals.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let library = folder.path().join("libapp.so");
//! # let source = folder.path().join("app.c");
//! # std::fs::write(&source, "int ZSTD_bundled(void) { return 1; } int app(void) { return ZSTD_bundled(); }")?;
//! # std::process::Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status()?;
//! // libapp.so exports the zstd that it was linked with.
//! let copy = folder.path().join("out/libapp.so");
//! use elfisolate::{Edit, Files, Selection};
//! let hide = |origin| Edit::hide(Selection::new().origin(origin));
//! let report = hide("zstd").output(&copy).run(&Files::new([&library]))?;
//! assert_eq!(report.hidden(), 1);
//!
//! // It has no LLVM to hide.
//! let error = hide("llvm").dry_run().run(&Files::new([&copy])).unwrap_err();
//! assert_eq!(error.exit_status(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Without the command line, nothing records a command, or stands in for patchelf.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod code;
mod command;
mod compare;
mod edit;
mod elf;
mod error;
mod limits;
mod loader;
mod name;
mod origin;
mod output;
mod package;
mod paths;
mod plan;
mod progress;
mod record;
mod remark;
mod report;
mod script;
mod select;
mod text;
mod typed;
mod world;
mod write;

pub use api::{
    Check, CheckReport, Diff, DiffReport, Edit, EditedFile, Files, Finding, FindingKind, Fix,
    FixReport, Inspect, InspectReport, InspectedFile, Isolation, Linkage, NeededEdit, OriginCount,
    PathEdit, Report, Scope, Selection, Severity, Stub, SymbolInfo, Undo, UndoReport,
};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;
pub use error::{Error, ErrorKind};

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
