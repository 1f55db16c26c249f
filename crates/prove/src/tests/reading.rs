//! TPTP as people write it, and what is refused.

use gumption_core::{Error, Result, Run};

use super::{parse, prove, prove_with};
use crate::{Included, MOST_NESTING, Options, Problem, Szs};

fn refusal(text: &str) -> String {
    Problem::parse("test.p", text).unwrap_err().to_string()
}

fn with_files(text: &str, files: &[(&str, &str)]) -> Result<Problem> {
    let mut fetch = |path: &str, _: &str| {
        let file =
            files.iter().find(|own| own.0 == path).ok_or(Error::Input("no such file".into()))?;
        Ok(Included { name: path.into(), text: file.1.into() })
    };
    Problem::read("test.p", text, &mut fetch, &Run::default())
}

#[test]
fn each_connective_means_what_tptp_says() {
    for law in [
        "(p <= q) <=> (~q | p)",
        "(p => q) <=> (~p | q)",
        "(p <~> q) <=> ((p & ~q) | (q & ~p))",
        "(p ~| q) <=> (~p & ~q)",
        "(p ~& q) <=> (~p | ~q)",
        "(~ a = b) <=> (a != b)",
        "(! [X] : r(X) | q) <=> (q | (! [Y] : r(Y)))",
        "(! [X] : ? [X] : r(X)) <=> (? [Y] : r(Y))",
        "'p'('a') <=> p(a)",
        "$true & ~$false",
    ] {
        assert_eq!(prove(&format!("fof(law, conjecture, {law}).")).szs, Szs::Theorem, "{law}");
    }
}

#[test]
fn comments_annotations_and_line_endings_change_nothing() {
    let clean = prove("fof(1,axiom,'it\\'s'(a)).\ncnf(b,negated_conjecture,~'it\\'s'(X)).");
    let messy = "\u{feff}% one\r/* two\r\n */ fof ( 1 , axiom , 'it\\'s' ( a ) ,\r\n\tfile('x).p', y), [z:1.5] ) .\
                 \r\n\r\ncnf(b, negated_conjecture, (~ 'it\\'s'(X))). % end";
    assert_eq!(clean.szs, Szs::Unsatisfiable);
    assert_eq!(prove(messy), clean);
}

#[test]
fn mistakes_are_named_with_their_lines() {
    for (text, cause) in [
        ("\nfof(a, axiom, p & q | r).", "test.p:2: `|` follows `&`"),
        ("fof(a, axiom, p => q => r).", "add parentheses"),
        (
            "fof(a, axiom,\n\n ![X]: p(X) => q(X)).",
            "test.p:3: no quantifier binds the variable `X`",
        ),
        ("fof(a, axiom, p)", "test.p:1: expected `.`, but the file ends"),
        ("fof(a, axoim, p).", "did you mean `axiom`?"),
        ("fof(a, axiom, Man(a)).", "predicates start with a small letter"),
        ("fof(a, axiom, p ∧ q).", "written in ASCII"),
        ("fof(a, axiom, 'p).", "does not end on its line"),
        ("/* fof(a, axiom, p).", "never ends"),
        ("\n\ntff(a, type, p: $o).", "test.p:3: the `tff` dialect"),
        ("thf(a, axiom, p @ q).", "the `thf` dialect"),
        ("fof(a, axiom, $less(1, 2)).", "test.p:1: `$less` is not supported"),
        ("% nothing", "there are no formulas"),
        ("include('a.ax').", "test.p:1: cannot include 'a.ax'"),
    ] {
        assert!(refusal(text).contains(cause), "{}", refusal(text));
    }
}

#[test]
fn a_name_with_two_arities_is_two_symbols_and_gets_a_note() {
    let outcome = prove("fof(a, axiom, p(a)).\nfof(b, conjecture, p(a, a)).");
    assert_eq!(outcome.szs, Szs::CounterSatisfiable);
    assert!(outcome.notes[0].starts_with("test.p:2: `p` was used before"));
}

#[test]
fn deep_formulas_are_proved_up_to_the_limit_and_refused_beyond_it() {
    let nested = |open: &str, core: &str, depth: usize| {
        format!("{}{core}{}", open.repeat(depth), ")".repeat(depth))
    };
    let term = nested("f(", "a", MOST_NESTING - 10);
    assert_eq!(
        prove(&format!("fof(a, axiom, ![X]: p(X)). fof(c, conjecture, p({term})).")).szs,
        Szs::Theorem
    );
    let chain = nested("(q => ", "q", MOST_NESTING - 10);
    assert_eq!(prove(&format!("fof(c, conjecture, {chain}).")).szs, Szs::Theorem);
    for open in ["(", "~(", "f("] {
        assert!(
            refusal(&format!("fof(a, axiom, {}).", nested(open, "a", 100_000)))
                .contains("nested more than")
        );
    }
}

#[test]
fn an_include_takes_all_formulas_or_those_selected() {
    let files =
        [("outer", "include('inner'). fof(two, axiom, q)."), ("inner", "fof(one, axiom, p).")];
    let status = |includes: &str| {
        let problem = with_files(&format!("{includes} fof(c, conjecture, p)."), &files).unwrap();
        prove_with(&problem, &Options::default()).szs
    };
    assert_eq!(status("include('outer')."), Szs::Theorem);
    assert_eq!(status("include('outer', [one])."), Szs::Theorem);
    assert_eq!(status("include('outer', [two])."), Szs::CounterSatisfiable);
    assert_eq!(status("include('outer', [two]). include('inner')."), Szs::Theorem);
    assert_eq!(
        with_files("include('outer'). include('inner').", &files).unwrap().statements.len(),
        2
    );
    let missing = with_files("include('outer', [twoo]).", &files).unwrap_err().to_string();
    assert!(
        missing.contains("no formula called `twoo`") && missing.contains("`two`?"),
        "{missing}"
    );
}

#[test]
fn a_cycle_of_includes_is_refused() {
    let error = with_files("include('a').", &[("a", "include('b')."), ("b", "\ninclude('a').")])
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "b:2: cannot include 'a': it includes itself: test.p > a > b > a"
    );
}

#[test]
fn a_printed_proof_is_tptp_that_reads_back() {
    let outcome = prove(
        "fof(sk1, axiom, ![X]: ?[Y]: (sk1(X) != Y & 'A b'(\"c\", Y))). fof(c, conjecture, ?[X, Y]: X != Y).",
    );
    assert_eq!(parse(&outcome.to_string()).statements.len(), outcome.proof.len());
    assert!(outcome.to_string().contains("sk2("), "a new symbol must not take a name in use");
}
