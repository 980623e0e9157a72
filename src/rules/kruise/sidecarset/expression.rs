//! The arithmetic of a `resourcesPolicy`, such as `max(cpu * 50%, 50m)`.
//!
//! A value is a plain number or a quantity. There are `+ - * /`, brackets, `max`, `min` and one variable. A number
//! that meets a quantity, and each product or quotient of a quantity, is cut down to whole thousandths.

mod lex;
#[cfg(test)]
mod tests;

use std::iter::Peekable;

use lex::{Lexeme, Token, Tokens};

use crate::formats::quantity::{Amount, Notation};
use crate::formats::text::quoted;

/// How deep brackets, calls and minus signs may nest.
pub const MAX_NESTING: usize = 200;
/// The powers of ten of a thousandth and of a billionth.
const MILLI: i64 = -3;
const NANO: i64 = -9;

/// What is wrong with an expression. Each message is written to follow the expression, or the path of its field.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExpressionError {
    #[error("has {found} where {expected} belongs")]
    Syntax { found: String, expected: &'static str },
    #[error("uses {found}, but its only variable is {variable}")]
    Variable { found: String, variable: &'static str },
    #[error("calls {0}, but the only functions are max and min")]
    Function(String),
    #[error("multiplies two quantities")]
    ProductOfQuantities,
    #[error("divides by a quantity")]
    QuantityAsDivisor,
    #[error("divides by zero")]
    ZeroAsDivisor,
    #[error("gives a negative amount")]
    Negative,
    #[error("gives an amount too large to work with")]
    TooLarge,
    #[error("nests deeper than wicket's limit of {MAX_NESTING}")]
    TooDeep,
}

/// Tests an expression as Kruise does when it admits a SidecarSet: `variable`, which is `cpu` or `memory`, is given the
/// plain number 1.
pub fn check(text: &str, variable: &'static str) -> Result<(), ExpressionError> {
    run(text, variable, Operand::Number(1.0)).map(drop)
}

/// The amount for a sidecar, given the `total` of the containers that it is sized by.
pub fn evaluate(text: &str, total: Amount) -> Result<Amount, ExpressionError> {
    // Kruise names the variable after the text, not after the resource, and here it minds letter case.
    let ends_word = |character: char| !character.is_ascii_alphanumeric() && character != '_';
    let is_memory = text.split(ends_word).any(|word| word == "memory");
    match run(text, if is_memory { "memory" } else { "cpu" }, Operand::Quantity(total))? {
        Operand::Number(bytes) if is_memory => truncated(bytes, 0, Notation::Decimal),
        value => value.amount(),
    }
}

/// The error that makes an expression fail for every pod, although it passes [`check`].
pub fn certain_failure(text: &str) -> Option<ExpressionError> {
    evaluate(text, 1.into())
        .err()
        .filter(|fault| !matches!(fault, ExpressionError::Negative | ExpressionError::TooLarge))
}

/// The first number that Kruise cannot read, like `64MB`, and so takes for zero.
pub fn unreadable_number(text: &str) -> Option<String> {
    Tokens::new(text).find(|lexeme| lexeme.token == Token::Unreadable).map(|lexeme| shown(lexeme.written))
}

/// The value of an expression, or of a part of one.
#[derive(Clone, Copy)]
enum Operand {
    Number(f64),
    Quantity(Amount),
}

use Operand::{Number, Quantity};

/// The two functions that an expression may call.
#[derive(Clone, Copy)]
enum Extreme {
    Max,
    Min,
}

impl Extreme {
    /// The larger or the smaller of two values. Of two that are equal, it takes the first.
    fn of<T: PartialOrd>(self, left: T, right: T) -> T {
        let keeps_left = match self {
            Self::Max => left >= right,
            Self::Min => left <= right,
        };
        if keeps_left { left } else { right }
    }
}

impl Operand {
    fn amount(self) -> Result<Amount, ExpressionError> {
        match self {
            Number(number) => truncated(number * 1000.0, MILLI, Notation::Decimal),
            Quantity(amount) => Ok(amount),
        }
    }

    fn negated(self) -> Result<Self, ExpressionError> {
        Ok(match self {
            Number(number) => Number(-number),
            Quantity(amount) => Quantity(Amount::new(-nanos(amount)?, NANO, amount.notation)),
        })
    }

    fn plus(self, other: Self) -> Result<Self, ExpressionError> {
        if let (Number(left), Number(right)) = (self, other) {
            return Ok(Number(left + right));
        }
        add(self.amount()?, other.amount()?).map(Quantity)
    }

    fn times(self, other: Self) -> Result<Self, ExpressionError> {
        match (self, other) {
            (value, Number(factor)) | (Number(factor), value) => value.scaled(|size| size * factor),
            _ => Err(ExpressionError::ProductOfQuantities),
        }
    }

    fn over(self, divisor: Self) -> Result<Self, ExpressionError> {
        match divisor {
            Quantity(_) => Err(ExpressionError::QuantityAsDivisor),
            Number(0.0) => Err(ExpressionError::ZeroAsDivisor),
            Number(divisor) => self.scaled(|size| size / divisor),
        }
    }

    fn scaled(self, scale: impl Fn(f64) -> f64) -> Result<Self, ExpressionError> {
        match self {
            Number(number) => Ok(Number(scale(number))),
            Quantity(amount) => {
                let millis = amount.in_units(MILLI).ok_or(ExpressionError::TooLarge)?;
                truncated(scale(millis as f64), MILLI, amount.notation).map(Quantity)
            }
        }
    }

    fn extreme(self, other: Self, extreme: Extreme) -> Result<Self, ExpressionError> {
        Ok(match (self, other) {
            (Number(left), Number(right)) => Number(extreme.of(left, right)),
            _ => Quantity(extreme.of(self.amount()?, other.amount()?)),
        })
    }
}

/// The sum of two amounts, in the notation of the first that is not zero.
pub fn add(left: Amount, right: Amount) -> Result<Amount, ExpressionError> {
    // The least `i128` is refused because it cannot be negated.
    let sum =
        nanos(left)?.checked_add(nanos(right)?).filter(|sum| *sum != i128::MIN).ok_or(ExpressionError::TooLarge)?;
    Ok(Amount::new(sum, NANO, if left.is_zero() { right.notation } else { left.notation }))
}

fn nanos(amount: Amount) -> Result<i128, ExpressionError> {
    amount.in_units(NANO).ok_or(ExpressionError::TooLarge)
}

/// The amount of `units` times ten to the `exponent`. Kruise keeps the units in 64 bits, and drops their fraction.
fn truncated(units: f64, exponent: i64, notation: Notation) -> Result<Amount, ExpressionError> {
    if units.abs() < i64::MAX as f64 {
        Ok(Amount::new(units as i128, exponent, notation))
    } else {
        Err(ExpressionError::TooLarge)
    }
}

/// Works out `text`, in which `variable` stands for `value`.
fn run(text: &str, variable: &'static str, value: Operand) -> Result<Operand, ExpressionError> {
    let mut evaluator = Evaluator { tokens: Tokens::new(text).peekable(), variable, value };
    let result = evaluator.sum(0)?;
    if let Some(extra) = evaluator.tokens.next() {
        return Err(misplaced(Some(extra), "an operator"));
    }
    let is_negative = match result {
        Number(number) => number < 0.0,
        Quantity(amount) => amount.is_negative(),
    };
    if is_negative { Err(ExpressionError::Negative) } else { Ok(result) }
}

/// A recursive-descent parser that works the value out as it reads, so that nothing is allocated for a tree.
struct Evaluator<'t> {
    tokens: Peekable<Tokens<'t>>,
    variable: &'static str,
    value: Operand,
}

impl Evaluator<'_> {
    fn sum(&mut self, depth: usize) -> Result<Operand, ExpressionError> {
        let mut sum = self.product(depth)?;
        while let Some(operator) = self.take_symbol(b"+-") {
            let term = self.product(depth)?;
            sum = sum.plus(if operator == b'-' { term.negated()? } else { term })?;
        }
        Ok(sum)
    }

    fn product(&mut self, depth: usize) -> Result<Operand, ExpressionError> {
        let mut product = self.factor(depth)?;
        while let Some(operator) = self.take_symbol(b"*/") {
            let factor = self.factor(depth)?;
            product = if operator == b'*' { product.times(factor) } else { product.over(factor) }?;
        }
        Ok(product)
    }

    fn factor(&mut self, depth: usize) -> Result<Operand, ExpressionError> {
        if depth > MAX_NESTING {
            return Err(ExpressionError::TooDeep);
        }
        let Some(lexeme) = self.tokens.next() else { return Err(misplaced(None, "a value")) };
        match lexeme.token {
            Token::Number(number) => Ok(Number(number)),
            Token::Unreadable => Ok(Number(0.0)),
            Token::Quantity(amount) => Ok(Quantity(amount)),
            Token::Symbol(b'-') => self.factor(depth + 1)?.negated(),
            Token::Symbol(b'(') => self.sum_until(b")", "a closing bracket", depth),
            Token::Name => {
                let is_call = self.take_symbol(b"(").is_some();
                if is_call { self.call(lexeme.written, depth) } else { self.look_up(lexeme.written) }
            }
            Token::Symbol(_) | Token::BadQuantity => Err(misplaced(Some(lexeme), "a value")),
        }
    }

    fn look_up(&self, name: &[u8]) -> Result<Operand, ExpressionError> {
        if !name.eq_ignore_ascii_case(self.variable.as_bytes()) {
            return Err(ExpressionError::Variable { found: shown(name), variable: self.variable });
        }
        Ok(self.value)
    }

    /// Reads the two arguments of the function `name`, whose opening bracket has been taken.
    fn call(&mut self, name: &[u8], depth: usize) -> Result<Operand, ExpressionError> {
        let extreme = if name.eq_ignore_ascii_case(b"max") {
            Extreme::Max
        } else if name.eq_ignore_ascii_case(b"min") {
            Extreme::Min
        } else {
            return Err(ExpressionError::Function(shown(name)));
        };
        let first = self.sum_until(b",", "a second argument", depth)?;
        let second = self.sum_until(b")", "the bracket that closes two arguments", depth)?;
        first.extreme(second, extreme)
    }

    /// Reads a sum and the symbol `end` after it. `expected` describes that symbol in an error.
    fn sum_until(&mut self, end: &[u8], expected: &'static str, depth: usize) -> Result<Operand, ExpressionError> {
        let sum = self.sum(depth + 1)?;
        match self.take_symbol(end) {
            Some(_) => Ok(sum),
            None => Err(misplaced(self.tokens.next(), expected)),
        }
    }

    /// Takes the next token if it is one of `symbols`.
    fn take_symbol(&mut self, symbols: &[u8]) -> Option<u8> {
        let Token::Symbol(symbol) = self.tokens.peek()?.token else { return None };
        if !symbols.contains(&symbol) {
            return None;
        }
        self.tokens.next();
        Some(symbol)
    }
}

/// The error for `found`, or for the end of the text, in a place where `expected` belongs.
fn misplaced(found: Option<Lexeme<'_>>, expected: &'static str) -> ExpressionError {
    let found = match found {
        Some(lexeme) => shown(lexeme.written),
        None => "nothing".into(),
    };
    ExpressionError::Syntax { found, expected }
}

fn shown(written: &[u8]) -> String {
    quoted(&String::from_utf8_lossy(written)).to_string()
}
