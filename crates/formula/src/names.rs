//! Columns' names as names that Python and LaTeX accept.

use gumption_model::Input;

use crate::{FormulaModel, Notation, Sum, Symbol};

/// Python's keywords, and the names that a formula itself uses.
const RESERVED: &str = "False None True and as assert async await break class continue def del elif \
    else except finally for from global if import in is lambda nonlocal not or pass raise return try \
    while with yield exp log sin cos tanh asin atan abs sqrt pi";
const GREEK: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma \
    tau phi chi psi omega Gamma Delta Theta Lambda Sigma Phi Psi Omega";

/// Letters that Python takes in a name and leaves as they are.
fn is_kept(c: char) -> bool {
    let is_letter = matches!(c, 'À'..='ı' | 'Ł'..='ň' | 'Ŋ'..='ž' | 'Ά'..='ώ' | 'Ѐ'..='џ' | 'ぁ'..='ゖ' | 'ァ'..='ヺ' | '一'..='鿕' | '가'..='힣');
    c.is_ascii_alphanumeric() || c == '_' || (is_letter && c.is_alphabetic())
}

fn identifier(name: &str) -> String {
    let name = name.replace('µ', "μ");
    let words =
        Vec::from_iter(name.split(|c| !is_kept(c)).filter(|word| !word.is_empty())).join("_");
    match words.chars().next() {
        None => "x".into(),
        Some('0'..='9') => format!("x_{words}"),
        _ if RESERVED.split(' ').any(|own| own == words) => words + "_",
        _ => words,
    }
}

fn latex(name: &str) -> String {
    let word = |word: &str| match word {
        _ if GREEK.split(' ').any(|own| own == word) => format!(r"\{word}"),
        _ if word.chars().count() == 1 || word.parse::<u32>().is_ok() => word.into(),
        _ => format!(r"\mathrm{{{}}}", word.replace('_', r"\_")),
    };
    let name = Some(name.trim_matches('_')).filter(|own| !own.is_empty()).unwrap_or("x");
    let (stem, index) = name.split_once('_').unwrap_or_else(|| {
        name.split_at(
            name.trim_end_matches(|c: char| c.is_ascii_digit())
                .len()
                .max(name.ceil_char_boundary(1)),
        )
    });
    let is_symbol = !word(stem).starts_with(r"\mathrm") && !index.is_empty();
    if is_symbol { format!("{}_{{{}}}", word(stem), word(index)) } else { word(name) }
}

/// A label as a string of Python's.
fn quoted(label: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\x{:02x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", label.chars().map(escaped).collect::<String>())
}

/// The names by which a model's formulas read its columns.
#[derive(Debug, Clone)]
pub struct Names {
    /// For each of the model's variables, its name in a formula, and what that stands for.
    pub meanings: Vec<[String; 2]>,
    symbols: Vec<Symbol>,
}

impl Names {
    /// `inputs` are those of the encoder that made the model's features.
    pub fn new(model: &FormulaModel, inputs: &[Input]) -> Self {
        let (mut meanings, mut symbols) = (Vec::<[String; 2]>::new(), Vec::new());
        for variable in model.variables() {
            let input = &inputs[variable.feature];
            let meaning = if input.is_nominal() { input.name() } else { input.quantity() };
            // A name that had to be changed must not pass for another column.
            let is_taken = |name: &String| {
                *name != meaning && inputs.iter().any(|own| own.column == *name)
                    || meanings.iter().any(|own| own[0] == *name && own[1] != meaning)
            };
            let stem = identifier(&meaning);
            let mut options =
                [stem.clone()].into_iter().chain((2..).map(|own| format!("{stem}_{own}")));
            let name = options.find(|own| !is_taken(own)).unwrap_or_default();
            symbols.push(match variable.level {
                None => Symbol { python: name.clone(), latex: latex(&name) },
                Some(level) => {
                    let label = input.levels().and_then(|own| own.get(level as usize));
                    let python = label.map_or(level.to_string(), |own| quoted(own));
                    let words = python.replace(|c| !is_kept(c), " ").trim().replace('_', " ");
                    Symbol {
                        python: format!("({name} == {python})"),
                        latex: format!(r"[{} = \text{{{words}}}]", latex(&name)),
                    }
                }
            });
            meanings.push([name, meaning]);
        }
        Self { meanings, symbols }
    }

    /// One of the model's formulas as text.
    pub fn write(&self, formula: &Sum, notation: Notation) -> String {
        formula.written(notation, &self.symbols)
    }
}
