//! Reading the Itanium grammar. Each method reads one production, and gives `None` if it is not there.

mod expressions;
mod names;
mod types;

use oxc_index::IndexVec;

use super::tree::{Function, List, Node, NodeId, Tree};
use crate::limits;

/// A conversion operator makes the reader go back, and such operators can nest.
const STEPS_PER_BYTE: usize = 16;

/// How the scope of an unresolved name is mangled. Only trying tells the two apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ScopeStyle {
    /// `A::x` is `sr1AE1x`.
    Closed,
    /// `A::x` is `sr1A1x`, as GCC had it before version 11.
    Open,
}

struct Reader<'a> {
    rest: &'a [u8],
    nodes: IndexVec<NodeId, Node<'a>>,
    substitutions: Vec<NodeId>,
    /// What a constructor would be called.
    latest_name: Option<NodeId>,
    scope_style: ScopeStyle,
    is_in_conversion: bool,
    depth: u32,
    steps_left: usize,
}

/// A name, with the qualifiers that it has if it is a method's.
struct Name {
    node: NodeId,
    qualifiers: List,
}

pub(super) fn tree(name: &[u8]) -> Option<Tree<'_>> {
    let rest = name.strip_prefix(b"_Z")?;
    Reader::new(rest, ScopeStyle::Closed)
        .whole()
        .or_else(|| Reader::new(rest, ScopeStyle::Open).whole())
}

impl<'a> Reader<'a> {
    fn new(rest: &'a [u8], scope_style: ScopeStyle) -> Self {
        Self {
            rest,
            nodes: IndexVec::with_capacity(rest.len() / 2),
            substitutions: Vec::new(),
            latest_name: None,
            scope_style,
            is_in_conversion: false,
            depth: 0,
            steps_left: STEPS_PER_BYTE * rest.len(),
        }
    }

    fn whole(mut self) -> Option<Tree<'a>> {
        let mut root = self.encoding()?;
        while self.rest.starts_with(b".") {
            let suffix = self.clone_suffix()?;
            root = self.form("% [clone %]", &[root, suffix]);
        }
        let nodes = self.nodes;
        self.rest.is_empty().then_some(Tree { nodes, root })
    }

    /// `.cold`, `.isra.0`, or the tag of a renamed symbol.
    fn clone_suffix(&mut self) -> Option<NodeId> {
        let start = self.rest;
        self.expect(".")?;
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            .first()?;
        while let [b'.', b'0'..=b'9', ..] = self.rest {
            self.skip(1);
            self.take_while(|byte| byte.is_ascii_digit());
        }
        Some(self.add(Node::Identifier(&start[..start.len() - self.rest.len()])))
    }

    fn encoding(&mut self) -> Option<NodeId> {
        if matches!(self.peek()?, b'T' | b'G') {
            return self.nested(Self::special_name);
        }
        let is_outermost = self.depth == 0;
        let Name {
            node: name,
            qualifiers,
        } = self.name()?;
        if matches!(self.peek(), None | Some(b'E' | b'.')) {
            return Some(name);
        }
        let mut result = None;
        if self.has_result(name) {
            result = Some(self.a_type()?);
        }
        if !is_outermost && matches!(self.nodes[name], Node::Local { .. }) {
            result = None;
        }
        let parameters = self.parameters()?;
        let function = self.add(Node::Function(Function {
            result,
            parameters,
            qualifiers,
        }));
        Some(self.add(Node::Signature { name, function }))
    }

    /// Only a template's result is mangled, and a constructor or a conversion has none.
    fn has_result(&self, mut name: NodeId) -> bool {
        let mut is_template = false;
        loop {
            name = match self.nodes[name] {
                Node::Local { entity, .. } => entity,
                Node::Scoped { name, .. } if is_template => name,
                Node::Template { name, .. } if !is_template => {
                    is_template = true;
                    name
                }
                Node::Structor { .. } | Node::Conversion(_) => return false,
                _ => return is_template,
            };
        }
    }

    fn special_name(&mut self) -> Option<NodeId> {
        let code = self.take(2)?;
        match code {
            b"TV" => self.around("vtable for %", Self::a_type),
            b"TT" => self.around("VTT for %", Self::a_type),
            b"TI" => self.around("typeinfo for %", Self::a_type),
            b"TS" => self.around("typeinfo name for %", Self::a_type),
            b"TA" => self.around("template parameter object for %", Self::argument),
            b"TH" => self.around("TLS init function for %", Self::plain_name),
            b"TW" => self.around("TLS wrapper function for %", Self::plain_name),
            b"GV" => self.around("guard variable for %", Self::plain_name),
            b"GA" => self.around("hidden alias for %", Self::encoding),
            b"GT" if self.eat("n") => self.around("non-transaction clone for %", Self::encoding),
            b"GT" if self.eat("t") => self.around("transaction clone for %", Self::encoding),
            b"Th" => {
                self.adjustment(b'h')?;
                self.around("non-virtual thunk to %", Self::encoding)
            }
            b"Tv" => {
                self.adjustment(b'v')?;
                self.around("virtual thunk to %", Self::encoding)
            }
            b"Tc" => {
                for _ in 0..2 {
                    let kind = self.take(1)?[0];
                    self.adjustment(kind)?;
                }
                self.around("covariant return thunk to %", Self::encoding)
            }
            b"TC" => {
                let derived = self.a_type()?;
                self.adjustment(b'h')?;
                let base = self.a_type()?;
                Some(self.form("construction vtable for %-in-%", &[base, derived]))
            }
            b"GR" => {
                let name = self.plain_name()?;
                let number = if self.rest.is_empty() {
                    0
                } else {
                    self.sequence_number()?
                };
                let number = self.add(Node::Number(number));
                Some(self.form("reference temporary #% for %", &[number, name]))
            }
            _ => None,
        }
    }

    /// A thunk's offsets: one after `h`, and two after `v`.
    fn adjustment(&mut self, kind: u8) -> Option<()> {
        for _ in 0..if kind == b'v' { 2 } else { 1 } {
            self.eat("n");
            self.number()?;
            self.expect("_")?;
        }
        Some(())
    }

    fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    fn skip(&mut self, count: usize) {
        self.rest = self.rest.get(count..).unwrap_or_default();
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    fn take_while(&mut self, test: fn(u8) -> bool) -> &'a [u8] {
        let count = self.rest.iter().take_while(|&&byte| test(byte)).count();
        self.take(count).unwrap_or_default()
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest.starts_with(text.as_bytes());
        if is_next {
            self.skip(text.len());
        }
        is_next
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    fn number(&mut self) -> Option<usize> {
        self.number_in_base(|byte| byte.is_ascii_digit(), 10)
    }

    fn number_in_base(&mut self, is_digit: fn(u8) -> bool, base: u32) -> Option<usize> {
        let digits = std::str::from_utf8(self.take_while(is_digit)).ok()?;
        usize::try_from(i32::from_str_radix(digits, base).ok()?).ok()
    }

    /// `_` is 0, `0_` is 1, and so on.
    fn ordinal(&mut self) -> Option<usize> {
        if self.eat("_") {
            return Some(0);
        }
        let number = self.number()?;
        self.expect("_")?;
        Some(number + 1)
    }

    /// As `ordinal`, in base 36.
    fn sequence_number(&mut self) -> Option<usize> {
        if self.eat("_") {
            return Some(0);
        }
        let number = self.number_in_base(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'Z'), 36)?;
        self.expect("_")?;
        Some(number + 1)
    }

    fn add(&mut self, node: Node<'a>) -> NodeId {
        self.nodes.push(node)
    }

    fn form(&mut self, text: &'static str, children: &[NodeId]) -> NodeId {
        self.add(Node::Form(text, children.into()))
    }

    /// A form whose one child comes next.
    fn around(
        &mut self,
        text: &'static str,
        read: fn(&mut Self) -> Option<NodeId>,
    ) -> Option<NodeId> {
        let child = read(self)?;
        Some(self.form(text, &[child]))
    }

    fn list_until(&mut self, end: &str, read: fn(&mut Self) -> Option<NodeId>) -> Option<List> {
        let mut list = List::new();
        while !self.eat(end) {
            list.push(read(self)?);
        }
        Some(list)
    }

    /// Every cycle of the grammar passes through here.
    fn nested<T>(&mut self, read: fn(&mut Self) -> Option<T>) -> Option<T> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        if self.depth == limits::NESTING {
            return None;
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        outcome
    }
}
