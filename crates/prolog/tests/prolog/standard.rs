use std::{
    io::{self, Write},
    sync::{Arc, Mutex},
};

use gumption_core::{
    Error, Run,
    random::{Generator, IndexedRandom, Rng, generator},
};
use gumption_prolog::{Host, Machine};
use gumption_term::{Operator, Reader, Syntax, Term};

use crate::{answers, consult, program};

/// One file, called `f`.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<Vec<u8>>>);

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Host for Disk {
    fn read_file(&mut self, path: &str) -> io::Result<Vec<u8>> {
        (path == "f").then(|| self.0.lock().unwrap().clone()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn write_file(&mut self, _: &str, appends: bool) -> io::Result<Box<dyn Write + Send>> {
        self.0.lock().unwrap().retain(|_| appends);
        Ok(Box::new(self.clone()))
    }
}

#[test]
fn each_case_of_the_standard_holds_called_and_compiled() {
    let mut machine = Machine::new(Box::new(Disk::default()));
    let cases =
        [include_str!("iso.pl"), include_str!("iso_arithmetic.pl"), include_str!("iso_streams.pl")]
            .concat();
    consult(&mut machine, include_str!("harness.pl"));
    machine.keep_to_iso();
    consult(&mut machine, &cases);
    assert_eq!(answers(&mut machine, "wrong(Case, Found, Printed)"), [""; 0]);
    let count =
        cases.lines().filter(|line| line.contains(" ==> ") && !line.starts_with('%')).count();
    assert_eq!(answers(&mut machine, "total(N)"), [format!("N = {count}")]);
}

#[test]
fn halting_ends_a_query_with_its_status() {
    for (goal, status) in [("halt", 0), ("catch(halt(3), _, true)", 3)] {
        let mut machine = Machine::default();
        assert_eq!(answers(&mut machine, goal), [""; 0]);
        assert_eq!(machine.halted(), Some(status));
    }
}

#[test]
fn a_long_text_is_walked_by_index() {
    let mut machine = program(
        "walk(Unit, Form, Found) :-
            findall(C, (between(1, 50000, _), member(C, Unit)), Chars), atom_chars(Atom, Chars),
            ( Form == atom -> Text = Atom ; atom_string(Atom, Text) ), atom_length(Text, N),
            findall(C, sub_atom(Text, _, 1, _, C), Chars),
            findall(C, (between(1, N, At), string_code(At, Text, Code), char_code(C, Code)), Chars),
            aggregate_all(sum(At), sub_string(Text, At, _, _, \"ba\"), Found).",
    );
    let goal = "member(_Unit, [[a, x, b], [a, 語, b]]), member(_Form, [atom, string]), walk(_Unit, _Form, Sum)";
    let sum: i64 = (0..49_999).map(|at| 3 * at + 2).sum();
    let run = Run::default();
    let found = machine.ask(goal, &run).unwrap().map(|own| own.unwrap().bindings[0].1.clone());
    assert_eq!(Vec::from_iter(found), vec![Term::Int(sum); 4]);
}

#[test]
fn a_goal_inside_format_may_throw_recurse_and_be_stopped() {
    let mut machine = program("again :- format('~@', [again]).");
    let caught = "catch(format('~@', [throw(up)]), Ball, true)";
    assert_eq!(answers(&mut machine, caught), ["Ball = up"]);
    assert!(answers(&mut machine, "again")[0].contains("the limit on nested format goals"));
    machine.limits.steps = Some(10_000);
    let stopped = answers(&mut machine, "catch(format('~@', [(repeat, fail)]), _, true) ; true");
    assert_eq!(stopped, [Error::Stopped.to_string()]);
}

#[test]
fn a_conversion_outside_quotes_is_as_if_the_text_were_so() {
    let rng = &mut generator(2);
    let pieces =
        ["é", "f(", ")", ", ", ". ", "X", "'q'", "\"s\"", "0'a", "/* c */", "% c\n", "+", "1.5"];
    let converting =
        Syntax { conversions: [('é', 'a')].into(), converts: true, ..Syntax::default() };
    let read = |text: &str, syntax| {
        let mut reader = Reader::new(text);
        let each = std::iter::from_fn(|| reader.read(syntax).transpose());
        Vec::from_iter(
            each.map(|own| own.map(|own| (own.term, own.line)).map_err(|own| own.message)),
        )
    };
    for _ in 0..100 {
        let text = String::from_iter((0..300).map(|_| *pieces.choose(rng).unwrap()));
        assert_eq!(read(&text, &converting), read(&text.replace('é', "a"), Syntax::standard()));
    }
}

fn random_term(rng: &mut Generator, depth: u32) -> Term {
    const NAMES: [&str; 22] = [
        "-", "+", "*", "^", "=", ",", ";", ":-", "\\+", "mod", "|", "[]", "{}", ".", "a", "B",
        "é f", "'", "\n", "pre", "post", "",
    ];
    let name = *NAMES.choose(rng).unwrap();
    match rng.random_range(0..if depth == 0 { 3 } else { 9 }) {
        0 => Term::Int(rng.random_range(-2..3)),
        1 => Term::Float(rng.random_range(-1.0..1.0) * 10f64.powi(rng.random_range(-20..20))),
        2 => name.into(),
        kind => Term::new(
            name,
            Vec::from_iter((0..[1, 1, 2, 2, 2, 3][kind - 3]).map(|_| random_term(rng, depth - 1))),
        ),
    }
}

#[test]
fn what_is_written_reads_back() {
    let rng = &mut generator(1);
    for is_iso in [false, true] {
        let mut syntax = Syntax { is_iso, ..Syntax::default() };
        syntax.operators.set("pre", Operator::new(400, "fy").unwrap());
        syntax.operators.set("post", Operator::new(400, "yf").unwrap());
        for term in (0..20_000).map(|_| random_term(rng, 3)) {
            let text = syntax.show(&term, &[]);
            assert_eq!(
                syntax.read_goal(&format!("{text} .")).map(|own| own.term),
                Ok(term),
                "{text}"
            );
        }
    }
}

#[test]
fn a_syntax_error_shows_its_line_and_cause() {
    let cases = [
        (
            "a.\r\nb(1)\r\nc.",
            "p.pl:2:5: syntax error: expected an operator, a comma or a full stop\n    b(1)\n        ^",
        ),
        ("a :- b(1, .", "p.pl:1:11: syntax error: a term is missing here"),
        ("\u{feff}% é\na(‘x’).", "p.pl:2:3: syntax error: ‘ is a curly quote"),
        ("a :- X <= 3.", "p.pl:1:8: syntax error: `<=` is no operator"),
        ("a.\n/* open", "p.pl:2:1: syntax error: this comment is never closed"),
        (
            "likes (a, b).",
            "p.pl:1:7: syntax error: a name's arguments must follow it with no space",
        ),
        ("a.\n\n:- b.", "p.pl:3: b/0 is not defined"),
        (":- if(fail).\na.", "p.pl:1: syntax error: this `:- if` has no `:- endif`"),
        ("a.\natom(x).", "p.pl:2: atom/1 cannot be changed"),
    ];
    for (text, wanted) in cases {
        let error = Machine::default()
            .consult(gumption_term::Source { name: "p.pl", text }, &Default::default());
        assert!(error.as_ref().unwrap_err().to_string().starts_with(wanted), "{error:?}");
    }
}
