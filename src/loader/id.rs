//! The number by which a process knows each of its objects.

oxc_index::define_index_type! {
    /// A loaded file, by its place in the load order of one process.
    pub struct ObjectId = u32;
}

impl ObjectId {
    /// The program, or the library that was opened first.
    pub const FIRST: Self = Self::from_raw_unchecked(0);
}
