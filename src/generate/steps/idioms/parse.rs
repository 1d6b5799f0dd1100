//! The notation of the idiom tables.
//!
//! `[name]` starts a family. A row is a weight, its types (`int`, `float` or a list) and statements between
//! semicolons. `s = e` names a part that is computed once. Any other statement is a result, of the row's type unless
//! it starts with another and a colon. `def f(a, b) e` defines an abbreviation. An indented line continues the last.
//!
//! | Expression | Meaning |
//! |---|---|
//! | `op(a, b)` | An instruction, a predicate (`ult`, `f.olt`) or an intrinsic, in the type that its user wants |
//! | `op@S(a)` | The same, with operands of type `S` |
//! | `{a, b}`, `p\|q` | Either expression, or either name |
//! | `signed(a, b)`, `p/q` | The first in an unsigned instance of the row, the second in a signed one |
//! | `part@S(a, i)`, `pack@S(a, b)` | An element of an integer read as a vector, and the reverse |
//! | `first(a)`, `second(a)` | The members of a pair |
//!
//! The one-letter names are those of [`ATOMS`], and the types those of [`Kind`]. Arithmetic on numbers is folded.

use super::operation::{Operation, Support};
use crate::ir::{Float, Scalar};

pub type Id = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atom {
    Variable,
    /// A variable, or at times a constant.
    Operand,
    Constant,
    /// The lesser or the greater of two constants.
    Bound(usize),
    /// A variable that is less than its own width.
    Amount,
    /// A variable that is at most its own width.
    Length,
    /// The number of bits in the row's type.
    RowBits,
    /// The number of bits in its own type.
    OwnBits,
    /// The logarithm of that, rounded down.
    LogOfBits,
    /// A number of bits at which the backend changes instructions.
    Narrow,
    /// The number of any bit but the lowest.
    Offset,
    /// The number of a byte.
    Byte,
    /// A mask of float classes.
    Classes,
}

const ATOMS: &[(&str, Atom)] = &[
    ("x", Atom::Variable),
    ("y z t u", Atom::Operand),
    ("k l", Atom::Constant),
    ("lo", Atom::Bound(0)),
    ("hi", Atom::Bound(1)),
    ("n q", Atom::Amount),
    ("p", Atom::Length),
    ("W", Atom::RowBits),
    ("B", Atom::OwnBits),
    ("G", Atom::LogOfBits),
    ("w v", Atom::Narrow),
    ("o r", Atom::Offset),
    ("i j g h", Atom::Byte),
    ("m", Atom::Classes),
];

/// A type, which in an instance on vectors is that of the elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Fixed(Scalar),
    /// `T`
    Row,
    /// `I`: the integer of the same width.
    Bits,
    /// `N`
    Narrower,
    /// `H`
    Half,
    /// `L`: twice as wide.
    Long,
    /// `J`
    AnyInteger,
    /// `F`
    AnyFloat,
}

pub enum Form {
    Number(i128),
    Real(f64),
    Atom(Atom),
    Choice(Vec<Id>),
    BySign(Vec<Id>),
    Call { name: &'static str, operation: Operation, source: Option<Kind>, arguments: Vec<Id> },
}

pub struct Node {
    pub form: Form,
    pub support: Support,
}

pub enum Types {
    Integers,
    Floats,
    Listed(Vec<Scalar>),
}

impl Types {
    pub fn contains(&self, scalar: Scalar) -> bool {
        match self {
            Types::Integers => matches!(scalar, Scalar::Int(_)),
            Types::Floats => matches!(scalar, Scalar::Float(_)),
            Types::Listed(scalars) => scalars.contains(&scalar),
        }
    }
}

pub struct Row {
    pub family: &'static str,
    pub weight: u32,
    pub types: Types,
    pub results: Vec<(Kind, Id)>,
    pub support: Support,
}

type Tokens = std::iter::Peekable<std::vec::IntoIter<&'static str>>;
type Scope = Vec<(&'static str, Id)>;

#[derive(Clone)]
struct Definition {
    name: &'static str,
    parameters: Vec<&'static str>,
    body: Tokens,
}

#[derive(Default)]
pub struct Table {
    pub nodes: Vec<Node>,
    pub rows: Vec<Row>,
    atoms: Scope,
    definitions: Vec<Definition>,
}

impl Table {
    /// Panics on a mistake, since the text is part of the program.
    pub fn parse(text: &'static str) -> Table {
        let mut table = Table::default();
        for &(names, atom) in ATOMS {
            for name in names.split(' ') {
                let id = table.add(Form::Atom(atom));
                table.atoms.push((name, id));
            }
        }
        let mut entries: Vec<Vec<&str>> = Vec::new();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if !line.starts_with(' ') {
                entries.push(Vec::new());
            }
            entries.last_mut().expect("an entry has started").extend(tokens(line));
        }
        let mut family = "";
        for entry in entries {
            let mut tokens = entry.into_iter().peekable();
            match next(&mut tokens) {
                "def" => table.define(tokens),
                name if name.starts_with('[') => family = name.trim_matches(['[', ']']),
                weight => table.row(family, weight.parse().expect("a weight"), tokens),
            }
        }
        table
    }

    fn define(&mut self, mut body: Tokens) {
        let name = next(&mut body);
        let parameters = body.by_ref().skip(1).take_while(|&token| token != ")").collect();
        self.definitions.push(Definition { name, parameters, body });
    }

    fn row(&mut self, family: &'static str, weight: u32, mut tokens: Tokens) {
        let types = match next(&mut tokens) {
            "int" => Types::Integers,
            "float" => Types::Floats,
            list => Types::Listed(list.split('|').map(scalar).collect()),
        };
        let (mut scope, mut results) = (Scope::new(), Vec::new());
        while tokens.peek().is_some() {
            if tokens.clone().nth(1) == Some("=") {
                let (name, _) = (next(&mut tokens), next(&mut tokens));
                let part = self.expression(&mut tokens, &scope);
                scope.push((name, part));
            } else {
                let stated = tokens.next_if(|token| token.ends_with(':'));
                let kind = stated.map_or(Kind::Row, |name| kind(name.trim_end_matches(':')));
                results.push((kind, self.expression(&mut tokens, &scope)));
            }
            assert!(matches!(tokens.next(), None | Some(";")), "a statement of {family} goes on: {tokens:?}");
        }
        let support = results.iter().map(|result| self.nodes[result.1].support).fold(Support::ALWAYS, Support::both);
        self.rows.push(Row { family, weight, types, results, support });
    }

    fn expression(&mut self, tokens: &mut Tokens, scope: &Scope) -> Id {
        let word = next(tokens);
        if word == "{" {
            let options = self.list(tokens, scope, "}");
            return self.add(Form::Choice(options));
        }
        let arguments = tokens.next_if_eq(&"(").map(|_| self.list(tokens, scope, ")"));
        let (names, sources): (_, Vec<Option<Kind>>) = match word.split_once('@') {
            Some((names, kinds)) => (names, kinds.split('|').map(|name| Some(kind(name))).collect()),
            None => (word, vec![None]),
        };
        // A name that is repeated to give it weight is expanded once.
        let mut options: Vec<(&str, Option<Kind>, Id)> = Vec::new();
        for (pair, &source) in names.split('|').flat_map(|pair| sources.iter().map(move |source| (pair, source))) {
            let known = options.iter().find(|known| known.0 == pair && known.1 == source).map(|known| known.2);
            let id = known.unwrap_or_else(|| {
                let sides = pair.split('/').map(|name| self.term(name, source, arguments.as_deref(), scope)).collect();
                self.one_of(sides, Form::BySign)
            });
            options.push((pair, source, id));
        }
        self.one_of(options.iter().map(|option| option.2).collect(), Form::Choice)
    }

    fn list(&mut self, tokens: &mut Tokens, scope: &Scope, end: &str) -> Vec<Id> {
        std::iter::from_fn(|| tokens.next_if_eq(&end).is_none().then(|| self.expression(tokens, scope))).collect()
    }

    fn term(&mut self, name: &'static str, source: Option<Kind>, arguments: Option<&[Id]>, scope: &Scope) -> Id {
        let Some(arguments) = arguments else {
            let known = scope.iter().chain(&self.atoms).find(|known| known.0 == name).map(|known| known.1);
            return known.unwrap_or_else(|| {
                let number = name.parse().map(Form::Number).or_else(|_| name.parse().map(Form::Real));
                self.add(number.unwrap_or_else(|_| panic!("{name} is not defined")))
            });
        };
        if let Some(mut definition) = self.definitions.iter().find(|known| known.name == name).cloned() {
            assert_eq!(definition.parameters.len(), arguments.len(), "the arguments of {name}");
            let scope = definition.parameters.into_iter().zip(arguments.iter().copied()).collect();
            return self.expression(&mut definition.body, &scope);
        }
        self.add(match name {
            "signed" => Form::BySign(arguments.to_vec()),
            _ => Form::Call { name, operation: Operation::named(name), source, arguments: arguments.to_vec() },
        })
    }

    fn one_of(&mut self, options: Vec<Id>, form: fn(Vec<Id>) -> Form) -> Id {
        if let [only] = options[..] { only } else { self.add(form(options)) }
    }

    fn add(&mut self, form: Form) -> Id {
        let of = |id: &Id| self.nodes[*id].support;
        let support = match &form {
            Form::Choice(options) => options.iter().map(of).reduce(Support::either).expect("there is an option"),
            Form::BySign(sides) => sides.iter().map(of).fold(Support::ALWAYS, Support::both),
            Form::Call { operation, arguments, .. } => {
                arguments.iter().map(of).fold(operation.support(), Support::both)
            }
            _ => Support::ALWAYS,
        };
        self.nodes.push(Node { form, support });
        self.nodes.len() - 1
    }
}

/// Commas count as spaces.
fn tokens(line: &'static str) -> impl Iterator<Item = &'static str> {
    const MARKS: [char; 5] = ['(', ')', '{', '}', ';'];
    let pieces = line.split([' ', ',']).flat_map(|word| word.split_inclusive(MARKS));
    pieces
        .map(|piece| piece.split_at(piece.trim_end_matches(MARKS).len()))
        .flat_map(<[_; 2]>::from)
        .filter(|it| !it.is_empty())
}

fn next(tokens: &mut Tokens) -> &'static str {
    tokens.next().expect("the entry goes on")
}

fn scalar(name: &str) -> Scalar {
    match name {
        "f16" => Scalar::Float(Float::Half),
        "f32" => Scalar::Float(Float::Single),
        "f64" => Scalar::Float(Float::Double),
        _ => Scalar::Int(name[1..].parse().unwrap_or_else(|_| panic!("{name} is not a type"))),
    }
}

fn kind(name: &str) -> Kind {
    match name {
        "T" => Kind::Row,
        "I" => Kind::Bits,
        "N" => Kind::Narrower,
        "H" => Kind::Half,
        "L" => Kind::Long,
        "J" => Kind::AnyInteger,
        "F" => Kind::AnyFloat,
        _ => Kind::Fixed(scalar(name)),
    }
}
