//! How sure the harm of a crossing is: one table, by what is shared, how we know that the two files
//! meet, and who built them.
//!
//! A published wheel has been run by its makers and by thousands since, so what crosses within it is
//! seldom why anything fails. Nearly every environment has two wheels that share inline code, and
//! works. Of loose files nothing is known, and their user is the one who can mend them.

/// How sure a judge is of harm, the surest first. With a command's ending, it gives the severity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// A fault.
    Certain,
    /// A warning, but the fault if the command crashed or hung and nothing surer explains that.
    Likely,
    /// A warning.
    Possible,
    /// So common in processes that work that it is reported only if the command failed.
    Remote,
    /// A note.
    Harmless,
}

impl Confidence {
    pub(super) fn at_most(self, limit: Self) -> Self {
        self.max(limit)
    }
}

/// What two files share that each should have for itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shared {
    /// A name, by which one gets a library that it was not built for.
    Library,
    /// The same, where the two differ only in which build of a stable library they are linked to.
    StableDependency,
    /// The variables of two copies of a library that aborts on a second registration, as LLVM does.
    Registry,
    /// The constructed variables of two copies of any other known library.
    State,
    /// Some other variable that has a constructor.
    Variable,
    /// A function that is no inline code, or a variable of C.
    Function,
    /// A table or other variable of a header, whose size or constant bytes differ.
    UnlikeConstant,
    InlineVariable,
    /// Inline functions whose sizes differ.
    UnlikeInlineCode,
    InlineCode,
    /// Much of an unknown library, with a program. bash defines much of readline, and loads it too.
    ProgramsOverride,
    /// The same, with a library that needs it.
    UsersOverride,
    /// Such as `std::vector<Foo>`. Two types of one name may well be one type.
    UnlikeTemplates,
    Templates,
    /// Code of a library that keeps its ABI, with a package that has it linked in: lxml's zlib. Or
    /// two files of it, which one caller uses both.
    StableCode,
    /// The same between two files of such a library: OpenCV's libXau and the system's.
    StableLibrary,
    /// `std::regex`, between the two ABIs of `std::string`.
    RuntimeLayout,
    /// Part of a class or of the state of the C++ runtime, while the rest comes from elsewhere.
    RuntimeState,
    /// Functions of the runtime that are built differently.
    UnlikeRuntimeCode,
    /// Two compilers seldom give a function the same size, and their code is as good.
    RuntimeCode,
    /// One libLLVM, in which both register their options.
    Options,
    /// The job of the C++ runtime, for which each brings its own.
    CxxRuntime,
    /// The job of some other library, such as OpenMP's.
    Job,
}

/// How we know that the two meet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meeting {
    /// One start-up or one `dlopen` loads both.
    Linked,
    /// They are opened one after the other, as a run has shown or as their user may choose.
    Opened,
    /// It takes an installed package to open its library with RTLD_GLOBAL, as few do.
    Supposed,
    /// Both are merely named, and may be alternatives. Or the program got over the failed load.
    Named,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Makers {
    /// Neither is installed, and they are in no one package.
    Unknown,
    /// One is installed, and the other comes from elsewhere.
    Two,
    /// They are in one package that is yet to ship, and no import of it loads both.
    OneUntried,
    /// They are in one package, which has been run as it is.
    One,
}

#[rustfmt::skip]
pub(super) fn gravity(shared: Shared, meeting: Meeting, makers: Makers) -> Confidence {
    use Confidence::{Certain as C, Harmless as H, Likely as L, Possible as P, Remote as R};
    // Within each group: linked, opened, supposed, named.
    let row = match shared {
        //                            Unknown       Two           OneUntried    One
        Shared::Library           => [[C, C, C, P], [C, C, C, P], [C, C, C, P], [C, C, C, P]],
        Shared::StableDependency  => [[L, L, L, P], [L, L, L, P], [L, L, L, P], [P, L, L, P]],
        Shared::Registry          => [[C, C, C, P], [C, C, C, P], [C, C, C, P], [C, L, L, P]],
        Shared::State             => [[C, C, C, P], [C, C, C, P], [C, C, C, P], [P, L, L, P]],
        Shared::Variable          => [[C, C, L, P], [C, C, L, P], [C, C, L, P], [P, L, R, R]],
        Shared::Function          => [[C, C, L, P], [C, C, L, P], [C, C, L, P], [R, L, R, R]],
        Shared::UnlikeConstant    => [[C, C, L, P], [C, C, L, P], [C, C, L, P], [R, L, R, R]],
        Shared::InlineVariable    => [[C, C, L, P], [L, L, L, P], [C, C, L, P], [R, L, R, R]],
        Shared::UnlikeInlineCode  => [[C, C, L, P], [C, P, P, P], [C, C, L, P], [R, L, R, R]],
        Shared::InlineCode        => [[C, C, L, P], [R, R, R, R], [R, R, R, R], [R, R, R, R]],
        Shared::ProgramsOverride  => [[L, L, L, P], [L, L, L, P], [L, L, L, P], [R, L, R, R]],
        Shared::UsersOverride     => [[R, R, R, R], [R, R, R, R], [R, R, R, R], [R, R, R, R]],
        Shared::UnlikeTemplates   => [[P, P, P, P], [P, P, P, P], [P, P, P, P], [R, P, R, R]],
        Shared::Templates         => [[P, P, P, P], [R, R, R, R], [R, R, R, R], [R, R, R, R]],
        Shared::StableCode        => [[R, R, R, R], [R, L, R, R], [R, R, R, R], [R, R, R, R]],
        Shared::StableLibrary     => [[H, H, H, H], [R, R, R, R], [R, R, R, R], [R, R, R, R]],
        Shared::RuntimeLayout     => [[C, C, P, P], [C, C, P, P], [R, R, R, R], [R, R, R, R]],
        Shared::RuntimeState      => [[L, L, P, P], [L, L, P, P], [R, R, R, R], [R, R, R, R]],
        Shared::UnlikeRuntimeCode => [[R, P, P, P], [R, P, P, P], [R, R, R, R], [R, R, R, R]],
        Shared::RuntimeCode       => [[R, R, R, R], [R, R, R, R], [R, R, R, R], [R, R, R, R]],
        Shared::Options           => [[R, L, P, P], [R, L, P, P], [R, L, P, P], [R, L, P, P]],
        Shared::CxxRuntime        => [[L, L, L, P], [L, L, L, P], [L, L, L, P], [P, L, L, P]],
        Shared::Job               => [[P, P, P, P], [P, P, P, P], [P, P, P, P], [P, P, P, P]],
    };
    row[makers as usize][meeting as usize]
}

#[cfg(test)]
mod tests {
    use super::Confidence::{Certain, Harmless, Likely, Possible, Remote};
    use super::Meeting::{Linked, Named, Opened, Supposed};
    use super::Shared::*;
    use super::{Makers, Shared, gravity};

    #[rustfmt::skip]
    const ALL: [Shared; 23] = [
        Library, Registry, State, Variable, Function, UnlikeConstant, InlineVariable, UnlikeInlineCode,
        InlineCode, ProgramsOverride, UsersOverride, UnlikeTemplates, Templates, StableCode, StableLibrary,
        RuntimeLayout, RuntimeState, UnlikeRuntimeCode, RuntimeCode, Options, CxxRuntime, Job, StableDependency,
    ];
    const MAKERS: [Makers; 4] = [
        Makers::Unknown,
        Makers::Two,
        Makers::OneUntried,
        Makers::One,
    ];

    #[test]
    fn weaker_evidence_of_a_meeting_is_never_graver() {
        for shared in ALL {
            for makers in MAKERS {
                let row = [Opened, Supposed, Named].map(|how| gravity(shared, how, makers));
                assert!(row.is_sorted(), "{shared:?} {makers:?}");
                assert!(row[2] >= Possible, "{shared:?} {makers:?}");
            }
        }
    }

    #[test]
    fn what_one_maker_linked_explains_no_crash() {
        for shared in ALL {
            let is_fatal = matches!(shared, Library | Registry);
            let confidence = gravity(shared, Linked, Makers::One);
            assert_eq!(confidence <= Likely, is_fatal, "{shared:?}");
        }
    }

    #[test]
    fn two_packages_may_share_inline_code_but_no_unlike_table() {
        assert_eq!(gravity(InlineCode, Opened, Makers::Two), Remote);
        assert_eq!(gravity(InlineVariable, Opened, Makers::Two), Likely);
        assert_eq!(gravity(UnlikeConstant, Opened, Makers::Two), Certain);
    }

    #[test]
    fn a_supposed_scope_makes_a_fault_only_of_two_whole_libraries() {
        for shared in ALL {
            let is_whole = matches!(shared, Library | Registry | State);
            let confidence = gravity(shared, Supposed, Makers::Two);
            assert_eq!(confidence == Certain, is_whole, "{shared:?}");
        }
    }

    #[test]
    fn two_releases_of_a_stable_library_are_a_note() {
        assert_eq!(gravity(StableLibrary, Opened, Makers::Unknown), Harmless);
    }
}
