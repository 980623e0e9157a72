//! One CEL expression: parsed once, and run within a bound on its work.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use kube::core::cel::KubeCelExt;
use kube::core::cel::cel::common::ast::{EntryExpr, Expr};
use kube::core::cel::cel::extractors::This;
use kube::core::cel::cel::parser::Parser;
use kube::core::cel::cel::{Context, ExecutionError, FunctionContext, IdedExpr, Value, functions};

use super::optionals::{Optionals, tests_equality};

/// The longest expression that is parsed, in bytes.
const MAX_LENGTH: usize = 8192;
/// The parser recurses once for each operator, so it runs on a thread that has room for the longest expression.
const PARSER_STACK: usize = 256 << 20;
/// How deep operations may nest. The interpreter recurses, and a sum of many terms nests as deep as it is long.
const MAX_DEPTH: u32 = 48;
/// The API server allows one rule about this many steps.
const MAX_STEPS: usize = 1_000_000;

static FUNCTIONS: LazyLock<Context<'static>> = LazyLock::new(|| {
    let mut context = Context::default().with_all();
    context.add_function("size", size);
    context
});

pub struct Program {
    expression: IdedExpr,
    optionals: Optionals,
    /// Whether it reads `oldSelf`.
    pub reads_old: bool,
    /// Whether it tests any two values for equality.
    pub compares: bool,
    /// How deep its loops nest.
    loop_depth: u32,
    /// The length of the longest list or map that it spells out.
    longest_literal: usize,
}

/// What an expression reads as `self` and as `oldSelf`.
pub struct Variables {
    pub new: Value,
    pub old: Option<Value>,
}

/// Why an expression has no result. No message quotes the object, which may hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum CelError {
    #[error("it is longer than {MAX_LENGTH} bytes")]
    TooLong,
    #[error("it nests deeper than {MAX_DEPTH} levels")]
    TooDeep,
    #[error("its syntax is not supported")]
    Syntax,
    #[error("it could take over {MAX_STEPS} steps")]
    TooCostly,
    #[error("a time or a duration in the object is in a form that it cannot read")]
    Unreadable,
    #[error("it does not give true or false")]
    NotBoolean,
    #[error("{}", describe(.0))]
    Execution(ExecutionError),
    #[error("it reads the status, which the cluster keeps on an update")]
    NeedsStatus,
    #[error("the interpreter may answer otherwise than the API server for {0}")]
    Deviates(&'static str),
    #[error("the interpreter failed")]
    Crashed,
}

fn describe(error: &ExecutionError) -> String {
    match error {
        ExecutionError::UndeclaredReference(name) => format!("{} is not supported", name.escape_debug()),
        _ => "an operation in it failed on these values".into(),
    }
}

impl Program {
    pub fn compile(source: &str, optionals: Optionals) -> Result<Self, CelError> {
        if source.len() > MAX_LENGTH {
            return Err(CelError::TooLong);
        }
        if source.trim().is_empty() {
            return Err(CelError::Syntax);
        }
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(PARSER_STACK);
            let parser =
                builder.spawn_scoped(scope, || Self::parse(source, optionals)).map_err(|_| CelError::Crashed)?;
            // A panic in the parser counts as syntax that it does not support.
            parser.join().unwrap_or(Err(CelError::Syntax))
        })
    }

    fn parse(source: &str, optionals: Optionals) -> Result<Self, CelError> {
        let mut expression =
            Parser::default().enable_optional_syntax(true).parse(source).map_err(|_| CelError::Syntax)?;
        let mut program = Self {
            expression: IdedExpr::default(),
            optionals,
            reads_old: false,
            compares: false,
            loop_depth: 0,
            longest_literal: 0,
        };
        program.inspect_and_mend(&mut expression, 0, 0)?;
        Ok(Self { expression, ..program })
    }

    pub fn run(&self, variables: Variables) -> Result<Value, CelError> {
        if self.could_exceed_steps(&variables) {
            return Err(CelError::TooCostly);
        }
        let run = || {
            let mut scope = FUNCTIONS.new_inner_scope();
            scope.add_variable_from_value("self", variables.new);
            if let Some(old) = variables.old {
                scope.add_variable_from_value("oldSelf", old);
            }
            scope.resolve(&self.expression).map_err(CelError::Execution)
        };
        catch_unwind(AssertUnwindSafe(run)).unwrap_or(Err(CelError::Crashed))
    }

    /// Whether its loops would pass [`MAX_STEPS`], if each went over the longest collection that it can reach.
    fn could_exceed_steps(&self, variables: &Variables) -> bool {
        if self.loop_depth == 0 {
            return false;
        }
        let in_new = longest_collection(&variables.new);
        let in_old = variables.old.as_ref().map_or(0, longest_collection);
        self.longest_literal.max(in_new).max(in_old).saturating_pow(self.loop_depth) > MAX_STEPS
    }

    /// Notes what `expression` does, and mends its use of optionals. It stands inside `depth` operations, of which
    /// `loops` are loops.
    fn inspect_and_mend(&mut self, expression: &mut IdedExpr, depth: u32, loops: u32) -> Result<(), CelError> {
        if depth > MAX_DEPTH {
            return Err(CelError::TooDeep);
        }
        self.loop_depth = self.loop_depth.max(loops);
        let is_collection = matches!(expression.expr, Expr::List(_) | Expr::Map(_));
        let parts: Vec<&mut IdedExpr> = match &mut expression.expr {
            Expr::Ident(name) => {
                self.reads_old |= name == "oldSelf";
                Vec::new()
            }
            Expr::Call(call) => {
                self.compares |= tests_equality(call);
                call.target.as_deref_mut().into_iter().chain(&mut call.args).collect()
            }
            Expr::Comprehension(comprehension) => {
                self.inspect_and_mend(&mut comprehension.loop_step, depth + 1, loops + 1)?;
                vec![&mut comprehension.iter_range]
            }
            Expr::Select(select) => vec![&mut select.operand],
            Expr::List(list) => list.elements.iter_mut().collect(),
            Expr::Map(map) => {
                let pairs = map.entries.iter_mut().filter_map(|entry| match &mut entry.expr {
                    EntryExpr::MapEntry(pair) => Some([&mut pair.key, &mut pair.value]),
                    EntryExpr::StructField(_) => None,
                });
                pairs.flatten().collect()
            }
            Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
        };
        if is_collection {
            self.longest_literal = self.longest_literal.max(parts.len());
        }
        for part in parts {
            self.inspect_and_mend(part, depth + 1, loops)?;
        }
        self.optionals.mend(&mut expression.expr);
        Ok(())
    }
}

fn longest_collection(value: &Value) -> usize {
    match value {
        Value::List(items) => items.iter().map(longest_collection).fold(items.len(), usize::max),
        Value::Map(members) => members.map.values().map(longest_collection).fold(members.map.len(), usize::max),
        _ => 0,
    }
}

/// CEL's `size`. It must count a string's characters, where the interpreter's own function counts bytes.
fn size(call: &FunctionContext<'_, '_>, This(value): This<Value>) -> Result<i64, ExecutionError> {
    match value {
        Value::String(text) => Ok(text.chars().count() as i64),
        other => functions::size(call, This(other)),
    }
}
