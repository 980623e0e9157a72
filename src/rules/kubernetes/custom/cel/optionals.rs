//! Rewrites the selection of an optional field as an optional index: `a.?b` becomes `a[?'b']`.
//!
//! The two mean the same. The interpreter gets the index right, but its selection fails or gives a value where the
//! field is absent.

use kube::core::cel::cel::IdedExpr;
use kube::core::cel::cel::common::ast::{CallExpr, Expr, LiteralValue, SelectExpr, operators};

/// Mends one operation, whose operands are mended already.
pub fn mend(expression: &mut Expr) {
    match expression {
        Expr::Call(call) if call.func_name == operators::OPT_SELECT => call.func_name = operators::OPT_INDEX.into(),
        // Every field after an optional one is optional too, as `c` is in `a.?b.c`.
        Expr::Select(select) if is_optional(&select.operand.expr) => *expression = as_index(std::mem::take(select)),
        _ => {}
    }
}

fn is_optional(expression: &Expr) -> bool {
    let Expr::Call(call) = expression else { return false };
    let indexes_an_optional = || call.args.first().is_some_and(|operand| is_optional(&operand.expr));
    call.func_name == operators::OPT_INDEX || (call.func_name == operators::INDEX && indexes_an_optional())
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
