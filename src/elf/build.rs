//! Which build of a library a file is.

use super::Image;

impl Image {
    /// Whether two files are one build of a library. One may be stripped, or have another RUNPATH.
    pub fn is_same_build(&self, other: &Self) -> bool {
        if std::ptr::eq(self, other) {
            return true;
        }
        if self.build_id().is_none() || self.build_id() != other.build_id() {
            return self.file.same_bytes(&other.file);
        }
        // `hide` keeps the build ID, and leaves other names.
        let names = self.symbols().map(|symbol| symbol.name);
        names.eq(other.symbols().map(|symbol| symbol.name))
    }
}
