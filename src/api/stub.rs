//! `stub`.

use std::ffi::OsString;

use super::{Edit, bytes};
use crate::plan::{self, StubOptions};

/// The options of [`Edit::stub`]. Each method stands for the flag of its name.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Stub(StubOptions);

impl Stub {
    /// A stub for each library that is named, with the real file beside it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes only the libraries whose SONAME or file name matches. It may repeat.
    pub fn only(mut self, glob: impl Into<OsString>) -> Self {
        self.0.only.push(bytes(glob));
        self
    }

    /// Opens the library in a linker namespace of its own.
    pub fn namespace(mut self) -> Self {
        self.0.namespace = true;
        self
    }

    /// Lets the namespace use the program's copy of the dependencies that match. It may repeat.
    pub fn share(mut self, glob: impl Into<OsString>) -> Self {
        self.0.share.push(bytes(glob));
        self
    }

    /// Opens this path or SONAME, and ships no library.
    pub fn target(mut self, target: impl Into<OsString>) -> Self {
        self.0.target = Some(bytes(target));
        self
    }

    /// Makes each call return this while the library or the function is missing.
    pub fn if_missing_return(mut self, value: i64) -> Self {
        self.0.if_missing = Some(value);
        self
    }
}

impl Edit {
    /// Puts a stub in a library's place, which loads it at the first call.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files, Stub};
    ///
    /// let report = Edit::stub(Stub::new().namespace()).run(&Files::new(["libapp.so"]))?;
    /// assert!(report.files()[1].output.ends_with("real-libapp.so"));
    #[doc = include_str!("example.md")]
    /// ```
    pub fn stub(stub: Stub) -> Self {
        Self::new("stub", vec![plan::Edit::Stub(stub.0)])
    }
}
