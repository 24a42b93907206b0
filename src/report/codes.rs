//! The code of each refusal and warning.

use std::any::Any;

use crate::code::Code;
use crate::command::{TrialProblem, Unaccepted};
use crate::compare::{Change, Difference, Sharing};
use crate::error::{Error, ErrorKind};
use crate::package::{PackageProblem, PackageWarning};
use crate::plan::{Forcible, FuseRefusal, Problem, Source, StubRefusal, Warning};
use crate::remark::Remark;
use crate::select;

impl Error {
    pub(crate) fn stable_code(&self) -> Code {
        code_of(self.problem()).unwrap_or(match self.kind() {
            ErrorKind::Refused => Code::Refused,
            ErrorKind::BadRequest => Code::BadRequest,
            ErrorKind::BadFile => Code::BadFile,
            ErrorKind::Io(_) => Code::Io,
        })
    }
}

impl Remark {
    pub fn code(&self) -> Code {
        code_of(&*self.subject).unwrap_or(Code::Other)
    }
}

/// A refusal has the same code as the warning that it becomes when it is accepted.
pub(super) fn code_of(subject: &dyn Any) -> Option<Code> {
    fn plain_or_forcible<T: 'static>(subject: &dyn Any) -> Option<&T> {
        let forcible = subject.downcast_ref::<Forcible<T>>();
        subject
            .downcast_ref()
            .or(forcible.map(|Forcible(inner)| inner))
    }
    if let Some(difference) = plain_or_forcible::<Difference>(subject) {
        Some(difference.code())
    } else if let Some(problem) = plain_or_forcible(subject) {
        of_plan_problem(problem)
    } else if let Some(refusal) = plain_or_forcible(subject) {
        Some(of_fusion(refusal))
    } else if let Some(refusal) = plain_or_forcible::<StubRefusal>(subject) {
        Some(refusal.code())
    } else if let Some(problem) = plain_or_forcible(subject) {
        of_package_problem(problem)
    } else if let Some(warning) = subject.downcast_ref() {
        of_plan_warning(warning)
    } else if let Some(warning) = subject.downcast_ref() {
        Some(of_package_warning(warning))
    } else if let Some(Unaccepted(warning)) = subject.downcast_ref() {
        Some(warning.code())
    } else if let Some(TrialProblem::Fails { .. } | TrialProblem::NoLongerOpens(_)) =
        subject.downcast_ref()
    {
        Some(Code::CommandFails)
    } else {
        subject
            .is::<select::Warning>()
            .then_some(Code::IdleArgument)
    }
}

impl Difference {
    pub fn code(&self) -> Code {
        match &self.change {
            Change::LosesLibrary { .. }
            | Change::SeeksOldName { .. }
            | Change::MissingLibrary { .. } => Code::LibraryNotFound,
            Change::OtherLibrary { .. } | Change::LeavesBuild { .. } => Code::OtherLibrary,
            Change::NeedsOriginal { .. } => Code::NeedsOriginal,
            Change::TwoCopies { .. }
            | Change::SplitsIfDeep { .. }
            | Change::OpensOriginal { .. }
            | Change::LeavesUser { .. } => Code::TwoCopies,
            Change::LosesFile { .. } | Change::LosesNamesake { .. } => Code::FileNotFound,
            Change::Fault(_) => Code::RefusedByLoader,
            Change::LosesImports { .. } | Change::LosesModules => Code::ImportLost,
            Change::Rebinds { .. } | Change::LooksElsewhere => Code::OtherDefinition,
            Change::Splits { sharing, .. } => match sharing {
                Sharing::State => Code::StateNoLongerShared,
                Sharing::Override => Code::OverrideEnds,
                Sharing::Code => Code::InlineNoLongerShared,
            },
            Change::StillCrosses { .. } => Code::StillCrosses,
            Change::StartsFirst { .. } => Code::StartOrder,
        }
    }
}

fn of_plan_problem(problem: &Problem) -> Option<Code> {
    Some(match problem {
        Problem::Empty { .. }
        | Problem::NoSymbol(_)
        | Problem::NoExportForNode { .. }
        | Problem::NoExportForScript
        | Problem::NoLibrary(_) => Code::NothingSelected,
        Problem::PrivateNotFound(_)
        | Problem::ImportsFromOutside {
            source: Source::Missing(_),
            ..
        } => Code::DependencyNotFound,
        Problem::ImportsFromOutside { .. } => Code::ImportsFromOutside,
        Problem::SeveralHosts(_) => Code::SeveralHosts,
        Problem::LeftOutOfStep => Code::UsersLeftOut,
        Problem::Unusable { .. }
        | Problem::FuseApart
        | Problem::OneNameForMany { .. }
        | Problem::PrivateCLibrary(_)
        | Problem::TooManyVersions
        | Problem::UneditableMember { .. } => return None,
    })
}

fn of_plan_warning(warning: &Warning) -> Option<Code> {
    Some(match warning {
        Warning::StillCrosses(problem) | Warning::NeverLoaded(problem) => of_plan_problem(problem)?,
        Warning::NoExportLeft => Code::NoExportLeft,
        Warning::CommonSoname(_) => Code::CommonSoname,
        Warning::OwnVariable(_) => Code::OwnVariable,
        Warning::IdlePrivate(_)
        | Warning::IdleOnly(_)
        | Warning::IdleStep
        | Warning::NobodyNeeds(_)
        | Warning::AbsentCxxNames(_) => Code::IdleArgument,
        Warning::RelativeEntry(_) => Code::RelativeSearchPath,
        Warning::Departs { .. } => Code::LeavesPackage,
        Warning::NodeIsNoCure => Code::NodeIsNoCure,
        Warning::NodeIsTaken(_) => Code::NodeIsTaken,
        Warning::LeavesNodes(_) => Code::LeavesNode,
        Warning::StaysUnique(_) | Warning::ScriptLeavesUnique(_) => Code::UniqueIgnoresNode,
    })
}

fn of_fusion(refusal: &FuseRefusal) -> Code {
    match refusal {
        FuseRefusal::StaticTls { .. } => Code::StaticTls,
        FuseRefusal::Variant(_) => Code::OtherLibrary,
        FuseRefusal::ThreadPool(_) => Code::LibraryNotFound,
        _ => Code::CannotFuse,
    }
}

fn of_package_problem(problem: &PackageProblem) -> Option<Code> {
    match problem {
        PackageProblem::NameTaken | PackageProblem::ServesAnother { .. } => Some(Code::NameTaken),
        PackageProblem::LeavesUsers { .. } => Some(Code::UsersLeftOut),
        PackageProblem::Leftovers(_) => Some(Code::Leftovers),
        PackageProblem::HoldsBuildPath(_) => Some(Code::BuildPath),
        PackageProblem::UnknownOwner { .. } => Some(Code::UnknownOwner),
        PackageProblem::BreaksTag { .. }
        | PackageProblem::DependsConflict { .. }
        | PackageProblem::NeedsNewerGlibc { .. } => Some(Code::PlatformTag),
        _ => None,
    }
}

fn of_package_warning(warning: &PackageWarning) -> Code {
    match warning {
        PackageWarning::OutputInsideInput { .. } => Code::OutputInsideInput,
        PackageWarning::UnsupportedMachine(_) => Code::UnsupportedMachine,
        PackageWarning::SignatureDropped(_) => Code::SignatureDropped,
        PackageWarning::NoLongerLinkable { .. } => Code::NoLongerLinkable,
        PackageWarning::UsersLeftOut { .. } => Code::UsersLeftOut,
        PackageWarning::Gains(_) => Code::NewDependency,
    }
}
