//! What planning a stub has to say.

use crate::text::Text;

#[derive(Debug, Clone)]
pub enum StubRefusal {
    NoLibrary,
    NoMatch(Text),
    SeveralLibraries(Vec<Text>),
    OneTargetForMany,
    EmptyTarget,
    TargetIsStub(Text),
    Machine(&'static str),
    NoFunctions,
    NamespaceOnMusl,
    /// The stub, or the loader on its behalf, calls these itself.
    PartOfRuntime(Vec<Text>),
    CannotBeOpened,
    StaticTls(u64),
    HardLinks,
    OtherStub {
        target: Text,
    },
    Combined,
    EditOfStub,
    NotShareable(Text),
    Loses {
        loss: StubLoss,
        user: Text,
        names: Vec<Text>,
    },
    NeverCalled {
        user: Text,
        library: Text,
    },
}

/// A kind of binding that does not pass through a stub.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum StubLoss {
    Variable,
    SharedVariable,
    Hook,
    /// The user takes it from a library that only the stubbed one needs.
    Indirect,
}

#[derive(Debug, Clone)]
pub enum StubNote {
    AlreadyStub,
    VariablesLeftOut(Vec<Text>),
    InlinesLeftOut(Vec<Text>),
    Shares(Vec<Text>),
    PrefersOriginal(Text),
    OpensFirst(Vec<Text>),
    /// A copied stub's relative path leads nowhere.
    LosesPath(Text),
    /// Of the real file.
    OpenedBy(Text),
}
