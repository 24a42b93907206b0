//! Whether a symbol is selected.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    #[default]
    No,
    /// The selectors name it, and `--keep` spares it.
    Spared,
    /// The selectors name it, but it stays public: a file that cannot change shares it.
    Held,
    Yes,
}

impl Choice {
    /// The choice for two symbols that must stay together: keeping either keeps both.
    pub(super) fn joined(self, other: Self) -> Self {
        match (self, other) {
            (Self::No, choice) | (choice, Self::No) => choice,
            _ => self.min(other),
        }
    }
}
