//! What the loader's model has to say.

use crate::error::{self, Explanation};
use crate::limits;
use crate::loader::Problem;

/// The next step for a library that the search does not find.
pub(super) const SAY_WHERE: &str = "say where it is with --library-path DIR or --sysroot DIR";

impl error::Problem for Problem {
    fn explain(&self) -> Explanation {
        match self {
            Self::SysrootIsNoFolder => Explanation::new(
                "is not a folder",
                "give --sysroot the root of the target's tree",
            ),
            Self::TooManyLibraries => Explanation::new(
                format!(
                    "brings the process past the limit of {} libraries",
                    limits::LIBRARIES
                ),
                "name fewer inputs at a time",
            ),
        }
    }
}
