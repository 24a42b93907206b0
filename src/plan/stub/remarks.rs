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
    CannotBeOpened(Text),
    Filter,
    StaticTls(u64),
    HardLinks,
    OtherStub {
        target: Text,
    },
    Combined,
    EditOfStub,
    NotShareable(Text),
    /// The program uses this dependency too, and a namespace cannot share it.
    SecondCopy(Text),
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
    VariableByName,
    SharedVariable,
    Hook,
    /// The user takes it from a library that only the stubbed one needs.
    Indirect,
    /// The library opens it through the user's RPATH.
    SearchPath,
    /// RTLD_NEXT leads from one side of the stub to the other.
    Next,
    /// Two files have the name, and the delayed one no longer comes first.
    Order,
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
