//! The kinds of package.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Folder,
    Tarball,
    Zip,
    Wheel,
    Conda,
    Deb,
}

impl Form {
    /// As the JSON has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Folder => "folder",
            Self::Tarball => "tarball",
            Self::Zip => "zip",
            Self::Wheel => "wheel",
            Self::Conda => "conda",
            Self::Deb => "deb",
        }
    }

    pub(super) fn is_one_distribution(self) -> bool {
        matches!(self, Self::Wheel | Self::Conda | Self::Deb)
    }
}
