//! The two-letter codes of the operators.

pub(super) struct Operator {
    pub code: &'static [u8; 2],
    /// As it stands in an expression. A word ends in a space.
    pub text: &'static str,
    pub shape: Shape,
}

/// How its operands are mangled and spelled.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Prefix,
    /// `++` and `--`, which may stand on either side.
    Step,
    Infix,
    /// The right operand is a name.
    Member,
    /// A type, and then an operand.
    Cast,
    /// It has a form of its own.
    Special,
}

pub(super) fn find(code: &[u8]) -> Option<&'static Operator> {
    OPERATORS.iter().find(|operator| operator.code == code)
}

const fn operator(code: &'static [u8; 2], text: &'static str, shape: Shape) -> Operator {
    Operator { code, text, shape }
}

static OPERATORS: [Operator; 59] = [
    operator(b"ad", "&", Shape::Prefix),
    operator(b"at", "alignof ", Shape::Prefix),
    operator(b"aw", "co_await ", Shape::Prefix),
    operator(b"az", "alignof ", Shape::Prefix),
    operator(b"co", "~", Shape::Prefix),
    operator(b"da", "delete[] ", Shape::Prefix),
    operator(b"de", "*", Shape::Prefix),
    operator(b"dl", "delete ", Shape::Prefix),
    operator(b"ng", "-", Shape::Prefix),
    operator(b"nt", "!", Shape::Prefix),
    operator(b"ps", "+", Shape::Prefix),
    operator(b"sz", "sizeof ", Shape::Prefix),
    operator(b"tw", "throw ", Shape::Prefix),
    operator(b"mm", "--", Shape::Step),
    operator(b"pp", "++", Shape::Step),
    operator(b"aN", "&=", Shape::Infix),
    operator(b"aS", "=", Shape::Infix),
    operator(b"aa", "&&", Shape::Infix),
    operator(b"an", "&", Shape::Infix),
    operator(b"cm", ",", Shape::Infix),
    operator(b"dV", "/=", Shape::Infix),
    operator(b"ds", ".*", Shape::Infix),
    operator(b"dv", "/", Shape::Infix),
    operator(b"eO", "^=", Shape::Infix),
    operator(b"eo", "^", Shape::Infix),
    operator(b"eq", "==", Shape::Infix),
    operator(b"ge", ">=", Shape::Infix),
    operator(b"lS", "<<=", Shape::Infix),
    operator(b"le", "<=", Shape::Infix),
    operator(b"ls", "<<", Shape::Infix),
    operator(b"lt", "<", Shape::Infix),
    operator(b"mI", "-=", Shape::Infix),
    operator(b"mL", "*=", Shape::Infix),
    operator(b"mi", "-", Shape::Infix),
    operator(b"ml", "*", Shape::Infix),
    operator(b"ne", "!=", Shape::Infix),
    operator(b"oR", "|=", Shape::Infix),
    operator(b"oo", "||", Shape::Infix),
    operator(b"or", "|", Shape::Infix),
    operator(b"pL", "+=", Shape::Infix),
    operator(b"pl", "+", Shape::Infix),
    operator(b"pm", "->*", Shape::Infix),
    operator(b"rM", "%=", Shape::Infix),
    operator(b"rS", ">>=", Shape::Infix),
    operator(b"rm", "%", Shape::Infix),
    operator(b"rs", ">>", Shape::Infix),
    operator(b"ss", "<=>", Shape::Infix),
    operator(b"dt", ".", Shape::Member),
    operator(b"pt", "->", Shape::Member),
    operator(b"cc", "const_cast", Shape::Cast),
    operator(b"dc", "dynamic_cast", Shape::Cast),
    operator(b"rc", "reinterpret_cast", Shape::Cast),
    operator(b"sc", "static_cast", Shape::Cast),
    operator(b"cl", "()", Shape::Special),
    operator(b"gt", ">", Shape::Special),
    operator(b"ix", "[]", Shape::Special),
    operator(b"na", "new[]", Shape::Special),
    operator(b"nw", "new", Shape::Special),
    operator(b"qu", "?", Shape::Special),
];
