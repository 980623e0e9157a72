//! Rewrites operations on optional values into equal ones that the interpreter gets right.
//!
//! | Written | Becomes | Since the interpreter |
//! | --- | --- | --- |
//! | `a.?b` | `a[?'b']` | fails, or gives a value, where the field is absent |
//! | `a.?b.c` | `a[?'b'][?'c']` | does not know that a field of an optional is optional |
//! | `a.?b == c.?d` | `[?a.?b] == [?c.?d]` | finds no two optionals equal |

use std::mem::take;

use kube::core::cel::cel::IdedExpr;
use kube::core::cel::cel::common::ast::{CallExpr, Expr, ListExpr, LiteralValue, SelectExpr, operators};

/// The types of the variables of one rule, as far as they decide what is optional.
#[derive(Clone, Copy)]
pub struct Optionals {
    pub has_optional_old: bool,
}

impl Optionals {
    /// Mends one operation, whose operands are mended already.
    pub fn mend(self, expression: &mut Expr) {
        match expression {
            Expr::Call(call) if call.func_name == operators::OPT_SELECT => call.func_name = operators::OPT_INDEX.into(),
            Expr::Call(call) if self.compares_optionals(call) => {
                for operand in &mut call.args {
                    operand.expr = Expr::List(ListExpr::new_with_optionals(vec![take(operand)], vec![0]));
                }
            }
            Expr::Select(select) if self.is_optional(&select.operand) => *expression = as_index(take(select)),
            _ => {}
        }
    }

    fn compares_optionals(self, call: &CallExpr) -> bool {
        tests_equality(call) && call.args.iter().any(|operand| self.is_optional(operand))
    }

    fn is_optional(self, expression: &IdedExpr) -> bool {
        let Expr::Call(call) = &expression.expr else {
            return self.has_optional_old && is_variable(expression, "oldSelf");
        };
        match call.func_name.as_str() {
            operators::OPT_INDEX | "or" | "first" | "last" => true,
            operators::CONDITIONAL => call.args.iter().skip(1).any(|branch| self.is_optional(branch)),
            operators::INDEX => call.args.first().is_some_and(|indexed| self.is_optional(indexed)),
            // These are the constructors, such as `optional.of`.
            _ => call.target.as_deref().is_some_and(|target| is_variable(target, "optional")),
        }
    }
}

/// Whether `call` is `==` or `!=`.
pub fn tests_equality(call: &CallExpr) -> bool {
    [operators::EQUALS, operators::NOT_EQUALS].contains(&call.func_name.as_str())
}

fn is_variable(expression: &IdedExpr, name: &str) -> bool {
    matches!(&expression.expr, Expr::Ident(written) if written == name)
}

fn as_index(select: SelectExpr) -> Expr {
    let id = select.operand.id;
    let field = IdedExpr { id, expr: Expr::Literal(LiteralValue::String(select.field.into())) };
    let args = vec![*select.operand, field];
    let index = Expr::Call(CallExpr { func_name: operators::OPT_INDEX.into(), target: None, args });
    if !select.test {
        return index;
    }
    // The selection is the argument of `has`.
    let target = Some(Box::new(IdedExpr { id, expr: index }));
    Expr::Call(CallExpr { func_name: "hasValue".into(), target, args: Vec::new() })
}
