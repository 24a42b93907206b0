//! Spelling a tree. Each method gives `None` if the name makes no sense, or is past a limit.

mod context;
mod declarators;
mod templates;

use foldhash::HashMap;

use super::tree::{LiteralStyle, Node, NodeId, Tree};
use crate::limits;
use context::{Context, Scopes};

/// Empty packs and the search for a pack take steps that add no text.
const STEPS: usize = 4 * limits::NAME_BYTES;

struct Speller<'t, 'a> {
    tree: &'t Tree<'a>,
    text: Vec<u8>,
    /// The latest byte that was written, even if it was taken back.
    latest: u8,
    context: Context,
    scopes: Scopes,
    /// The context in which each `T&` or `T&&` was first spelled, by its parameter.
    first_contexts: HashMap<NodeId, Context>,
    /// The nodes that are being spelled, outermost first.
    open: Vec<NodeId>,
    steps_left: usize,
}

pub(super) fn text(tree: &Tree) -> Option<Vec<u8>> {
    let mut speller = Speller {
        tree,
        text: Vec::with_capacity(256),
        latest: 0,
        context: Context::default(),
        scopes: Scopes::default(),
        first_contexts: HashMap::default(),
        open: Vec::new(),
        steps_left: STEPS,
    };
    speller.node(tree.root)?;
    Some(speller.text)
}

impl Speller<'_, '_> {
    fn write(&mut self, text: impl AsRef<[u8]>) {
        let text = text.as_ref();
        self.text.extend_from_slice(text);
        self.latest = text.last().copied().unwrap_or(self.latest);
    }

    fn step(&mut self) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let is_within_limits =
            self.text.len() <= limits::NAME_BYTES && self.open.len() < 2 * limits::NESTING as usize;
        is_within_limits.then_some(())
    }

    fn node(&mut self, id: NodeId) -> Option<()> {
        self.node_in(id, self.context)
    }

    fn node_in(&mut self, id: NodeId, context: Context) -> Option<()> {
        self.step()?;
        let outer = std::mem::replace(&mut self.context, context);
        let depth = self.open.len();
        self.open.push(id);
        self.spell(id)?;
        self.open.truncate(depth);
        self.context = outer;
        Some(())
    }

    fn spell(&mut self, id: NodeId) -> Option<()> {
        match self.tree.nodes[id] {
            Node::Form(text, ref children) => self.form(text, children)?,
            Node::Identifier(text) => self.write(text),
            Node::Builtin(builtin) => self.write(builtin.text),
            Node::Number(number) => self.write(number.to_string()),
            Node::List(ref list) | Node::Arguments(ref list) => self.list(list)?,
            Node::Scoped { scope, name }
            | Node::Local {
                function: scope,
                entity: name,
            } => {
                self.form("%::%", &[scope, name])?;
            }
            Node::Template { name, arguments } => self.template(name, arguments)?,
            Node::Structor {
                class,
                is_destructor,
            } => self.form(if is_destructor { "~%" } else { "%" }, &[class])?,
            Node::Operator(operator) => {
                let is_word = operator.text.starts_with(char::is_alphabetic);
                self.write(if is_word { "operator " } else { "operator" });
                self.write(operator.text.trim_end());
            }
            Node::Conversion(target) => self.conversion(target)?,
            Node::Lambda { parameters, number } => {
                self.context.is_in_lambda = true;
                self.form("{lambda(%)#", &[parameters])?;
                self.write(format!("{number}}}"));
            }
            Node::Parameter(position) if self.context.is_in_lambda => {
                self.write(format!("auto:{}", position + 1))
            }
            Node::Signature { .. }
            | Node::Parameter(_)
            | Node::Modified { .. }
            | Node::Function(_)
            | Node::Array { .. } => self.declaration(id)?,
            Node::Expansion(pattern) => self.expansion(pattern)?,
            Node::Literal { of_type, value } => self.literal(of_type, value)?,
            Node::FunctionParameter(0) => self.write("this"),
            Node::FunctionParameter(number) => self.write(format!("{{parm#{number}}}")),
            Node::Braces {
                of_type: None,
                list,
            } => self.form("{%}", &[list])?,
            Node::Braces {
                of_type: Some(of_type),
                list,
            } => self.form("%{%}", &[of_type, list])?,
            Node::PackSize(operand) => {
                let size = self.pack_size(operand)?;
                self.write(size.to_string());
            }
            Node::Fold(fold) => {
                self.context.spells_packs_whole = true;
                self.node(fold)?;
            }
        }
        Some(())
    }

    fn form(&mut self, text: &str, children: &[NodeId]) -> Option<()> {
        let mut children = children.iter();
        for byte in text.bytes() {
            match byte {
                b'%' => self.node(*children.next()?)?,
                b'@' => self.operand(*children.next()?)?,
                _ => self.write([byte]),
            }
        }
        Some(())
    }

    /// In parentheses, unless it is a name or has brackets of its own.
    fn operand(&mut self, id: NodeId) -> Option<()> {
        match self.tree.nodes[id] {
            Node::Identifier(_)
            | Node::Scoped { .. }
            | Node::Braces { .. }
            | Node::FunctionParameter(_) => self.node(id),
            _ => self.form("(%)", &[id]),
        }
    }

    /// An empty pack keeps its comma, unless nothing follows it.
    fn list(&mut self, list: &[NodeId]) -> Option<()> {
        let mut end = self.text.len();
        for (position, &item) in list.iter().enumerate() {
            if position > 0 {
                self.write(", ");
            }
            let start = self.text.len();
            self.node(item)?;
            if self.text.len() > start {
                end = self.text.len();
            }
        }
        self.text.truncate(end);
        Some(())
    }

    fn literal(&mut self, of_type: NodeId, value: &[u8]) -> Option<()> {
        let style = match self.tree.nodes[of_type] {
            Node::Builtin(builtin) => builtin.literal,
            _ => LiteralStyle::Cast,
        };
        let (sign, digits) = match value {
            [b'n', digits @ ..] => (&b"-"[..], digits),
            _ => (&b""[..], value),
        };
        match (style, value) {
            (LiteralStyle::Suffix(suffix), _) => {
                self.write([sign, digits, suffix.as_bytes()].concat())
            }
            (LiteralStyle::Bool, b"0") => self.write("false"),
            (LiteralStyle::Bool, b"1") => self.write("true"),
            (LiteralStyle::Float, _) => {
                self.form("(%)", &[of_type])?;
                self.write([sign, b"[", digits, b"]"].concat());
            }
            _ => {
                self.form("(%)", &[of_type])?;
                self.write([sign, digits].concat());
            }
        }
        Some(())
    }
}
