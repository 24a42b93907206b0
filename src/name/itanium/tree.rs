//! What a mangled name is made of.

use oxc_index::IndexVec;
use smallvec::SmallVec;

use super::operators::Operator;

oxc_index::define_index_type! {
    pub(super) struct NodeId = u32;
}

pub(super) type List = SmallVec<[NodeId; 4]>;

pub(super) struct Tree<'a> {
    pub nodes: IndexVec<NodeId, Node<'a>>,
    pub root: NodeId,
}

pub(super) enum Node<'a> {
    /// Fixed text, in which each `%` stands for the next child, and each `@` for the next child as an operand.
    Form(&'static str, List),
    Identifier(&'a [u8]),
    Number(usize),
    /// A list with commas: parameters, or the arguments of a call.
    List(List),

    Scoped {
        scope: NodeId,
        name: NodeId,
    },
    /// What is declared inside a function.
    Local {
        function: NodeId,
        entity: NodeId,
    },
    Template {
        name: NodeId,
        arguments: NodeId,
    },
    /// A constructor or a destructor.
    Structor {
        class: NodeId,
        is_destructor: bool,
    },
    Operator(&'static Operator),
    Conversion(NodeId),
    Lambda {
        parameters: NodeId,
        number: usize,
    },
    /// A function's name, with its `Function` type.
    Signature {
        name: NodeId,
        function: NodeId,
    },

    Builtin(&'static Builtin),
    Modified {
        inner: NodeId,
        modifier: Modifier,
    },
    Function(Function),
    Array {
        element: NodeId,
        size: Option<NodeId>,
    },
    /// A template parameter, by its position. What it stands for depends on where it is spelled.
    Parameter(usize),
    /// A template's arguments, or a pack within them.
    Arguments(List),
    Expansion(NodeId),

    Literal {
        of_type: NodeId,
        value: &'a [u8],
    },
    /// A function's parameter, counted from 1. 0 is `this`.
    FunctionParameter(usize),
    Braces {
        of_type: Option<NodeId>,
        list: NodeId,
    },
    /// `sizeof...`, which is spelled as its value.
    PackSize(NodeId),
    /// A fold expression, in which a pack is spelled whole.
    Fold(NodeId),
}

#[derive(Clone)]
pub(super) struct Function {
    pub result: Option<NodeId>,
    pub parameters: NodeId,
    /// What follows the parameters, such as ` const`.
    pub qualifiers: List,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Modifier {
    Pointer,
    Reference,
    RvalueReference,
    /// ` const`, ` volatile` or ` restrict`.
    Qualifier(&'static str),
    MemberOf(NodeId),
    /// Any other text that follows the type, such as ` _Complex`.
    Suffix(NodeId),
}

pub(super) struct Builtin {
    pub code: &'static str,
    pub text: &'static str,
    pub literal: LiteralStyle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LiteralStyle {
    /// `8ul`
    Suffix(&'static str),
    Bool,
    /// `(float)[3f800000]`
    Float,
    /// `(char)97`
    Cast,
}

const fn builtin(code: &'static str, text: &'static str, literal: LiteralStyle) -> Builtin {
    Builtin {
        code,
        text,
        literal,
    }
}

pub(super) static BUILTINS: [Builtin; 32] = {
    use LiteralStyle::{Bool, Cast, Float, Suffix};
    [
        builtin("v", "void", Cast),
        builtin("i", "int", Suffix("")),
        builtin("j", "unsigned int", Suffix("u")),
        builtin("b", "bool", Bool),
        builtin("c", "char", Cast),
        builtin("m", "unsigned long", Suffix("ul")),
        builtin("l", "long", Suffix("l")),
        builtin("a", "signed char", Cast),
        builtin("d", "double", Float),
        builtin("e", "long double", Float),
        builtin("f", "float", Float),
        builtin("g", "__float128", Float),
        builtin("h", "unsigned char", Cast),
        builtin("n", "__int128", Cast),
        builtin("o", "unsigned __int128", Cast),
        builtin("s", "short", Cast),
        builtin("t", "unsigned short", Cast),
        builtin("w", "wchar_t", Cast),
        builtin("x", "long long", Suffix("ll")),
        builtin("y", "unsigned long long", Suffix("ull")),
        builtin("z", "...", Cast),
        builtin("Da", "auto", Cast),
        builtin("Dc", "decltype(auto)", Cast),
        builtin("Dd", "decimal64", Cast),
        builtin("De", "decimal128", Cast),
        builtin("Df", "decimal32", Cast),
        builtin("Dh", "half", Float),
        builtin("Di", "char32_t", Cast),
        builtin("Dn", "decltype(nullptr)", Cast),
        builtin("Ds", "char16_t", Cast),
        builtin("Du", "char8_t", Cast),
        builtin("DF16b", "std::bfloat16_t", Float),
    ]
};

impl Node<'_> {
    /// The children in which a pack expansion looks for its pack. A lambda and another expansion have their own.
    pub fn children_with_packs(&self) -> List {
        match *self {
            Self::Form(_, ref list) | Self::List(ref list) | Self::Arguments(ref list) => {
                list.clone()
            }
            Self::Scoped { scope: a, name: b }
            | Self::Local {
                function: a,
                entity: b,
            }
            | Self::Template {
                name: a,
                arguments: b,
            }
            | Self::Signature {
                name: a,
                function: b,
            }
            | Self::Modified {
                inner: b,
                modifier: Modifier::MemberOf(a),
            } => List::from_slice(&[a, b]),
            Self::Conversion(only)
            | Self::PackSize(only)
            | Self::Fold(only)
            | Self::Modified { inner: only, .. }
            | Self::Literal { of_type: only, .. } => List::from_slice(&[only]),
            Self::Function(Function {
                result: first,
                parameters: last,
                ..
            })
            | Self::Array {
                size: first,
                element: last,
            }
            | Self::Braces {
                of_type: first,
                list: last,
            } => first.into_iter().chain([last]).collect(),
            _ => List::new(),
        }
    }
}
