//! The engine against brute force and planted answers, the checker against forgeries, the reader.

use std::{fs, io::Read, path::Path, time::Duration, time::Instant};

use gumption_core::{
    Run, Threads,
    random::{Generator, Rng, generator},
};
use gumption_sat::{Cnf, Literal, Outcome, Premise, Refutation, Status};

fn random_clause(rng: &mut Generator, variables: i32, length: usize) -> Vec<Literal> {
    (0..length).map(|_| rng.random_range(1..=variables) * [1, -1][rng.random_range(0..2)]).collect()
}

fn formula(clauses: impl IntoIterator<Item = Vec<Literal>>) -> Cnf {
    let mut formula = Cnf::default();
    clauses.into_iter().for_each(|clause| formula.add_clause(clause));
    formula
}

fn has_model<'a>(clauses: impl Iterator<Item = &'a [Literal]>, variables: usize) -> bool {
    let clauses: Vec<_> = clauses.collect();
    let holds =
        |bits: u32, literal: Literal| (bits >> (literal.abs() - 1) & 1 == 1) == (literal > 0);
    (0..1 << variables)
        .any(|bits| clauses.iter().all(|clause| clause.iter().any(|&own| holds(bits, own))))
}

fn pigeons(holes: i32) -> Cnf {
    let sits = |pigeon, hole| pigeon * holes + hole + 1;
    let mut all = formula((0..=holes).map(|own| (0..holes).map(|hole| sits(own, hole)).collect()));
    for (hole, one) in (0..holes).flat_map(|hole| (0..=holes).map(move |one| (hole, one))) {
        (0..one).for_each(|other| all.add_clause([-sits(one, hole), -sits(other, hole)]));
    }
    all
}

/// Reads the printed proof as an LRAT checker would.
fn check_lrat(formula: &Cnf, proof: &Refutation) {
    let mut clauses: Vec<_> = formula.clauses().map(<[_]>::to_vec).collect();
    for line in proof.to_string().lines() {
        let numbers: Vec<i32> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        assert_eq!(numbers[0] as usize, clauses.len() + 1);
        let parts: Vec<_> = numbers[1..].split(|&number| number == 0).collect();
        let mut false_literals = parts[0].to_vec();
        for (place, &hint) in parts[1].iter().enumerate() {
            let mut open = clauses[hint as usize - 1].clone();
            open.retain(|literal| !false_literals.contains(literal));
            open.dedup();
            assert_eq!(open.len(), usize::from(place + 1 < parts[1].len()), "{line}");
            false_literals.extend(open.first().map(|unit| -unit));
        }
        clauses.push(parts[0].to_vec());
    }
    assert_eq!(clauses.last(), Some(&vec![]));
}

#[test]
fn small_formulas_agree_with_brute_force() {
    let (mut rng, mut refuted) = (generator(1), 0);
    for seed in 0..2000 {
        let (variables, shortest) = (rng.random_range(1..=10), rng.random_range(1..=3));
        let formula = formula((0..rng.random_range(0..9 * variables)).map(|_| {
            let length = rng.random_range(shortest..=4) * usize::from(rng.random_ratio(999, 1000));
            random_clause(&mut rng, variables, length)
        }));
        let outcome = formula.solve_with_proof(&Run::seeded(seed)).unwrap();
        assert_eq!(outcome.model().is_some(), has_model(formula.clauses(), formula.variables()));
        if outcome.model().is_none() {
            let proof = outcome.refutation().unwrap();
            assert!(!has_model(
                proof.core.iter().map(|&at| formula.clause(at)),
                variables as usize
            ));
            check_lrat(&formula, proof);
            refuted += 1;
        }
    }
    assert!((300..1700).contains(&refuted));
}

/// These outlast the first search, and their gates give elimination something to do.
#[test]
fn harder_formulas_have_a_model_or_a_proof_and_repeat_on_one_thread() {
    let mut statuses = vec![];
    for seed in 0..8 {
        let mut rng = generator(seed);
        let mut formula = Cnf::with_variables(170);
        for index in 0..730 {
            let clause = random_clause(&mut rng, 170, 3);
            if index % 3 == 0 {
                let gate = formula.new_variable();
                formula.add_clause([clause[0], gate]);
                formula.add_clause([-gate, clause[1], clause[2]]);
                formula.add_clause([gate, -clause[1]]);
            } else {
                formula.add_clause(clause);
            }
        }
        let [one, again, two] = [1, 1, 2].map(|threads| {
            let solve = || formula.solve_with_proof(&Run::seeded(seed)).unwrap();
            Threads::new(Some(threads)).unwrap().install(solve)
        });
        assert_eq!((&one, one.status()), (&again, two.status()));
        one.refutation().inspect(|proof| check_lrat(&formula, proof));
        statuses.push(one.status());
    }
    assert!(statuses.contains(&Status::Solved) && statuses.contains(&Status::Impossible));
}

#[test]
fn local_search_solves_a_random_formula_that_is_beyond_clause_learning() {
    let mut rng = generator(2);
    let formula = formula((0..12_000).map(|_| random_clause(&mut rng, 3000, 3)));
    let outcome = formula.solve(&Run::seeded(0).within(Duration::from_secs(60))).unwrap();
    let model = outcome.model().unwrap();
    assert!(formula.clauses().all(|clause| clause.iter().any(|&literal| model.holds(literal))));
}

#[test]
fn forged_refutations_are_refused() {
    let (formula, run) = (pigeons(3), Run::seeded(0));
    let proof = formula.solve_with_proof(&run).unwrap().refutation().unwrap().clone();
    let forgeries: [fn(&mut Refutation); 6] = [
        |proof| drop(proof.steps.pop()),
        |proof| _ = proof.core.pop(),
        |proof| _ = proof.steps[0].clause.pop(),
        |proof| _ = proof.steps[0].premises.pop(),
        |proof| proof.steps.last_mut().unwrap().premises.clear(),
        |proof| proof.steps[0].premises = vec![Premise::Step(0)],
    ];
    for forge in forgeries {
        let mut forged = proof.clone();
        forge(&mut forged);
        assert!(forged.check(&formula, &run).is_err());
    }
}

#[test]
fn a_search_that_runs_out_of_time_says_so() {
    let outcome = pigeons(14).solve(&Run::seeded(0).within(Duration::from_millis(100))).unwrap();
    assert_eq!((outcome.to_string().as_str(), outcome), ("s UNKNOWN\n", Outcome::Stopped));
}

#[test]
fn untidy_files_read_like_clean_ones() {
    for text in [
        "p cnf 3 2\n1 -2 0\n3 0\n",
        "\u{feff}c note\r\n\r\n p  cnf\t3 2 \r\n1\r\nc more\r\n-2 0 +3 0",
        "p cnf 3 2\r1 -2 0\r3 0\r%\r0\r",
    ] {
        assert_eq!(Cnf::parse(text, "f", &Run::default()), Ok(formula([vec![1, -2], vec![3]])));
    }
}

#[test]
fn faults_name_their_line() {
    for (text, start) in [
        ("", "f:1: the file holds no formula"),
        ("c\n1 2 0\n", "f:2: expected the header"),
        ("p wcnf 2 1 9\n", "f:1: expected the header"),
        ("p cnf 9999999999 0\n", "f:1: a formula may have at most"),
        ("p cnf 2 2\n1 2 0\n", "f:2: the file ends after 1 of its 2 clauses"),
        ("p cnf 2 2\n1 2 0\n-1", "f:3: the last clause does not end with 0"),
        ("p cnf 2 1\n1 0\n2 0\n", "f:3: the header declares 1 clause,"),
        ("p cnf 2 1\n\n-2147483648 0\n", "f:3: the header declares 2 variables"),
        ("p cnf 2 1\n1 x 0\n", "f:2: \"x\" is not a literal"),
    ] {
        let message = Cnf::parse(text, "f", &Run::default()).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn conformance_with_the_published_statuses() {
    let Some(data) = std::env::var_os("GUMPTION_DATA") else { return };
    let folder = Path::new(&data).join("constraints");
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    for line in index.lines().filter(|line| line.starts_with("cnf/")) {
        let cells: Vec<_> = line.split('\t').collect();
        let (mut file, mut text) = (fs::File::open(folder.join(cells[0])).unwrap(), String::new());
        match cells[0].ends_with(".gz") {
            true => flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap(),
            false => file.read_to_string(&mut text).unwrap(),
        };
        let (start, run) = (Instant::now(), Run::seeded(0).within(Duration::from_secs(60)));
        let outcome = Cnf::parse(&text, cells[0], &run).unwrap().solve_with_proof(&run).unwrap();
        println!("{} {:?} {:.2?}", cells[0], outcome.status(), start.elapsed());
        let expected = if cells[1] == "SAT" { Status::Solved } else { Status::Impossible };
        assert_eq!(outcome.status(), expected, "{}", cells[0]);
    }
}
