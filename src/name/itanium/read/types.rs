//! Types. Each that is not built in, and is no substitution itself, can be substituted from then on.

use super::super::tree::{BUILTINS, Function, List, Modifier, Node, NodeId};
use super::Reader;

impl Reader<'_> {
    pub(super) fn a_type(&mut self) -> Option<NodeId> {
        if matches!(self.peek()?, b'a'..=b'z' | b'D')
            && let Some(builtin) = BUILTINS
                .iter()
                .find(|known| self.rest.starts_with(known.code.as_bytes()))
        {
            self.skip(builtin.code.len());
            return Some(self.add(Node::Builtin(builtin)));
        }
        let node = match self.rest {
            [b'D', b'F', ..] => return self.sized_float(),
            [b'S', next, ..] if *next != b't' => {
                let earlier = self.substitution()?;
                if self.peek() != Some(b'I') {
                    return Some(earlier);
                }
                self.with_arguments(earlier)?
            }
            _ => self.nested(Self::compound_type)?,
        };
        self.substitutions.push(node);
        Some(node)
    }

    fn sized_float(&mut self) -> Option<NodeId> {
        self.expect("DF")?;
        let bits = self.number()?;
        let bits = self.add(Node::Number(bits));
        let text = if self.take(1)? == b"x" {
            "_Float%x"
        } else {
            "_Float%"
        };
        Some(self.form(text, &[bits]))
    }

    fn compound_type(&mut self) -> Option<NodeId> {
        match self.rest {
            [b'r' | b'V' | b'K', ..] | [b'F', ..] | [b'D', b'o' | b'O' | b'w' | b'x', ..] => {
                return self.qualified_type();
            }
            [b'T', ..] => return self.parameter_type(),
            [b'N' | b'Z' | b'S' | b'L' | b'0'..=b'9', ..] => return self.plain_name(),
            _ => {}
        }
        let modifier = match self.take(1)?[0] {
            b'P' => Modifier::Pointer,
            b'R' => Modifier::Reference,
            b'O' => Modifier::RvalueReference,
            b'C' => Modifier::Suffix(self.form(" _Complex", &[])),
            b'G' => Modifier::Suffix(self.form(" _Imaginary", &[])),
            b'M' => Modifier::MemberOf(self.a_type()?),
            b'U' => {
                let name = self.identifier()?;
                let name = self.with_arguments(name)?;
                Modifier::Suffix(self.form(" %", &[name]))
            }
            b'D' if self.eat("v") => {
                self.eat("_");
                let size = self.dimension()?;
                Modifier::Suffix(self.form(" __vector(%)", &[size]))
            }
            b'D' if self.eat("p") => {
                let pattern = self.a_type()?;
                return Some(self.add(Node::Expansion(pattern)));
            }
            b'D' if self.eat("t") || self.eat("T") => {
                return self.around("decltype (%)", Self::closed_expression);
            }
            b'A' => return self.array(),
            b'u' => return self.identifier(),
            _ => return None,
        };
        let inner = self.a_type()?;
        Some(self.add(Node::Modified { inner, modifier }))
    }

    fn qualified_type(&mut self) -> Option<NodeId> {
        let start = self.rest;
        let letters = self.take_while(|byte| b"rVK".contains(&byte));
        if matches!(
            self.rest,
            [b'F', ..] | [b'D', b'o' | b'O' | b'w' | b'x', ..]
        ) {
            self.rest = start;
            return self.function_type();
        }
        let mut inner = self.a_type()?;
        for &letter in letters.iter().rev() {
            let modifier = Modifier::Qualifier(qualifier(letter));
            inner = self.add(Node::Modified { inner, modifier });
        }
        Some(inner)
    }

    /// In the order in which they are spelled, which is the reverse of their mangling.
    pub(super) fn function_qualifiers(&mut self) -> Option<List> {
        let mut qualifiers = List::new();
        for &letter in self.take_while(|byte| b"rVK".contains(&byte)) {
            qualifiers.push(self.form(qualifier(letter), &[]));
        }
        if self.eat("Do") {
            qualifiers.push(self.form(" noexcept", &[]));
        } else if self.eat("DO") {
            qualifiers.push(self.around(" noexcept(%)", Self::closed_expression)?);
        } else if self.eat("Dw") {
            qualifiers.push(self.around(" throw(%)", Self::parameters)?);
            self.expect("E")?;
        }
        if self.eat("Dx") {
            qualifiers.push(self.form(" transaction_safe", &[]));
        }
        qualifiers.reverse();
        Some(qualifiers)
    }

    fn function_type(&mut self) -> Option<NodeId> {
        let mut qualifiers = self.function_qualifiers()?;
        self.expect("F")?;
        self.eat("Y");
        let result = Some(self.a_type()?);
        let parameters = self.parameters()?;
        if self.eat("R") {
            qualifiers.push(self.form(" &", &[]));
        } else if self.eat("O") {
            qualifiers.push(self.form(" &&", &[]));
        }
        self.expect("E")?;
        Some(self.add(Node::Function(Function {
            result,
            parameters,
            qualifiers,
        })))
    }

    /// At least one type. A lone `void` stands for none.
    pub(super) fn parameters(&mut self) -> Option<NodeId> {
        let mut list = List::new();
        while !matches!(self.rest, [] | [b'E' | b'.', ..] | [b'R' | b'O', b'E', ..]) {
            list.push(self.a_type()?);
        }
        let first = &self.nodes[*list.first()?];
        if list.len() == 1 && matches!(first, Node::Builtin(builtin) if builtin.code == "v") {
            list.clear();
        }
        Some(self.add(Node::List(list)))
    }

    fn array(&mut self) -> Option<NodeId> {
        let size = if self.eat("_") {
            None
        } else {
            Some(self.dimension()?)
        };
        let element = self.a_type()?;
        Some(self.add(Node::Array { element, size }))
    }

    /// A number or an expression, and the `_` after it.
    fn dimension(&mut self) -> Option<NodeId> {
        let size = match self.take_while(|byte| byte.is_ascii_digit()) {
            [] => self.expression()?,
            digits => self.add(Node::Identifier(digits)),
        };
        self.expect("_")?;
        Some(size)
    }

    fn parameter_type(&mut self) -> Option<NodeId> {
        let parameter = self.template_parameter()?;
        if self.peek() != Some(b'I') || self.is_in_conversion && !self.has_two_argument_lists() {
            return Some(parameter);
        }
        self.substitutions.push(parameter);
        self.with_arguments(parameter)
    }

    /// In `operator T<int>`, the arguments are the operator's, unless another list follows them.
    fn has_two_argument_lists(&mut self) -> bool {
        let start = self.rest;
        let known = self.substitutions.len();
        let has_two = self.argument().is_some() && self.peek() == Some(b'I');
        self.rest = start;
        self.substitutions.truncate(known);
        has_two
    }
}

fn qualifier(letter: u8) -> &'static str {
    match letter {
        b'K' => " const",
        b'V' => " volatile",
        _ => " restrict",
    }
}
