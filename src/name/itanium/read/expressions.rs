//! Expressions, as they stand in template arguments and `decltype`.

use super::super::operators::{self, Operator, Shape};
use super::super::tree::{Node, NodeId};
use super::{Reader, ScopeStyle};

impl Reader<'_> {
    pub(super) fn expression(&mut self) -> Option<NodeId> {
        self.nested(Self::any_expression)
    }

    /// An expression, and the `E` after it.
    pub(super) fn closed_expression(&mut self) -> Option<NodeId> {
        let expression = self.expression()?;
        self.expect("E")?;
        Some(expression)
    }

    fn any_expression(&mut self) -> Option<NodeId> {
        match self.rest {
            [b'L', ..] => return self.literal(),
            [b'T', ..] => return self.template_parameter(),
            [b'0'..=b'9', ..] | [b'o', b'n', ..] => return self.name_in_scope(None),
            [b'u', b'0'..=b'9', ..] => {
                self.skip(1);
                let parts = [self.identifier()?, self.arguments()?];
                return Some(self.form("%(%)", &parts));
            }
            _ => {}
        }
        let node = match self.take(2)? {
            b"sr" => return self.unresolved_name(),
            b"gs" => return self.around("::%", Self::expression),
            b"st" => return self.around("sizeof (%)", Self::a_type),
            b"nx" => return self.around("noexcept(%)", Self::expression),
            b"tr" => return Some(self.form("throw", &[])),
            b"cv" => return self.conversion(),
            code @ (b"di" | b"dx" | b"dX") => return self.designator(code),
            code @ (b"fl" | b"fr" | b"fL" | b"fR") => Node::Fold(self.fold(code)?),
            b"sp" => Node::Expansion(self.expression()?),
            b"sZ" => Node::PackSize(self.expression()?),
            b"sP" => Node::PackSize(self.arguments()?),
            b"fp" if self.eat("T") => Node::FunctionParameter(0),
            b"fp" => Node::FunctionParameter(self.ordinal()? + 1),
            b"il" => Node::Braces {
                of_type: None,
                list: self.expressions("E")?,
            },
            b"tl" => Node::Braces {
                of_type: Some(self.a_type()?),
                list: self.expressions("E")?,
            },
            code => return self.operation(operators::find(code)?),
        };
        Some(self.add(node))
    }

    fn expressions(&mut self, end: &str) -> Option<NodeId> {
        let list = self.list_until(end, Self::expression)?;
        Some(self.add(Node::List(list)))
    }

    fn literal(&mut self) -> Option<NodeId> {
        self.expect("L")?;
        let node = if self.eat("_Z") || self.eat("Z") {
            self.encoding()?
        } else {
            let of_type = self.a_type()?;
            match self.take_while(|byte| byte != b'E') {
                [] => of_type,
                value => self.add(Node::Literal { of_type, value }),
            }
        };
        self.expect("E")?;
        Some(node)
    }

    fn name_in_scope(&mut self, scope: Option<NodeId>) -> Option<NodeId> {
        let name = self.unqualified_name(scope)?;
        self.with_arguments(name)
    }

    fn unresolved_name(&mut self) -> Option<NodeId> {
        let scope = if self.peek()?.is_ascii_digit() && self.scope_style == ScopeStyle::Closed {
            self.scopes(false)?
        } else {
            self.a_type()?
        };
        self.name_in_scope(Some(scope))
    }

    fn conversion(&mut self) -> Option<NodeId> {
        let target = self.a_type()?;
        let operand = if self.eat("_") {
            self.expressions("E")?
        } else {
            self.expression()?
        };
        Some(self.form("(%)@", &[target, operand]))
    }

    /// `.field=`, `[index]=` or `[first ... last]=`, and the value.
    fn designator(&mut self, code: &[u8]) -> Option<NodeId> {
        let place = match code {
            b"di" => self.around(".%", Self::identifier)?,
            b"dx" => self.around("[%]", Self::expression)?,
            _ => {
                let bounds = [self.expression()?, self.expression()?];
                self.form("[% ... %]", &bounds)
            }
        };
        let is_chained = matches!(self.rest, [b'd', b'i' | b'x' | b'X', ..]);
        let value = self.expression()?;
        Some(self.form(if is_chained { "%%" } else { "%=@" }, &[place, value]))
    }

    fn fold(&mut self, code: &[u8]) -> Option<NodeId> {
        let sign = self.take(2).and_then(operators::find)?.text;
        let sign = self.add(Node::Identifier(sign.as_bytes()));
        let first = self.expression()?;
        Some(match code {
            b"fl" => self.form("(...%@)", &[sign, first]),
            b"fr" => self.form("(@%...)", &[first, sign]),
            _ => {
                let second = self.expression()?;
                self.form("(@%...%@)", &[first, sign, sign, second])
            }
        })
    }

    fn operation(&mut self, operator: &'static Operator) -> Option<NodeId> {
        let sign = self.add(Node::Identifier(operator.text.as_bytes()));
        let (text, parts) = match operator.shape {
            Shape::Special => return self.special_operation(operator),
            Shape::Step if !self.eat("_") => ("@%", vec![self.expression()?, sign]),
            Shape::Prefix if operator.code == b"ad" => ("%@", vec![sign, self.addressed()?]),
            Shape::Prefix | Shape::Step => ("%@", vec![sign, self.expression()?]),
            Shape::Infix => ("@%@", vec![self.expression()?, sign, self.expression()?]),
            Shape::Member => ("@%@", vec![self.expression()?, sign, self.member()?]),
            Shape::Cast => ("%<%>(%)", vec![sign, self.a_type()?, self.expression()?]),
        };
        Some(self.form(text, &parts))
    }

    fn special_operation(&mut self, operator: &Operator) -> Option<NodeId> {
        let (text, parts) = match operator.code {
            b"cl" => ("@@", vec![self.callee()?, self.expressions("E")?]),
            b"ix" => ("@[%]", vec![self.expression()?, self.expression()?]),
            // The parentheses keep it from closing a list of template arguments.
            b"gt" => ("(@>@)", vec![self.expression()?, self.expression()?]),
            b"qu" => (
                "@?@ : @",
                vec![self.expression()?, self.expression()?, self.expression()?],
            ),
            _ => return self.new_expression(),
        };
        Some(self.form(text, &parts))
    }

    /// `&A::f` leaves out the parameters, while `&(A::f() const)` and `&(f())` have them.
    fn addressed(&mut self) -> Option<NodeId> {
        let operand = self.expression()?;
        if let Node::Signature { name, function } = self.nodes[operand]
            && matches!(self.nodes[name], Node::Scoped { .. })
            && matches!(&self.nodes[function], Node::Function(function) if function.qualifiers.is_empty())
        {
            return Some(name);
        }
        Some(operand)
    }

    /// A call has its arguments in the place of the parameters' types.
    fn callee(&mut self) -> Option<NodeId> {
        let callee = self.expression()?;
        match self.nodes[callee] {
            Node::Signature { name, .. } => Some(name),
            _ => Some(callee),
        }
    }

    fn member(&mut self) -> Option<NodeId> {
        if self.rest.starts_with(b"gs") || self.rest.starts_with(b"sr") {
            return self.expression();
        }
        self.name_in_scope(None)
    }

    fn new_expression(&mut self) -> Option<NodeId> {
        let mut head = self.form("new ", &[]);
        if !self.eat("_") {
            let placement = self.expressions("_")?;
            head = self.form("new @ ", &[placement]);
        }
        let of_type = self.a_type()?;
        if self.eat("E") {
            return Some(self.form("%%", &[head, of_type]));
        }
        let initialiser = if self.eat("pi") {
            self.expressions("E")?
        } else {
            self.expression()?
        };
        Some(self.form("%%@", &[head, of_type, initialiser]))
    }
}
