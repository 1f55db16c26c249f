use gumption_core::{Run, Threads};

use crate::genetic::{Breeding, Constant, Evolution, Language, Program};

/// Each function panics on a value of the wrong type.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Value {
    Number(f64),
    Truth(bool),
}

impl Value {
    fn number(self) -> f64 {
        let Self::Number(number) = self else { panic!("{self:?} is no number") };
        number
    }

    fn truth(self) -> bool {
        let Self::Truth(truth) = self else { panic!("{self:?} is no truth") };
        truth
    }
}

fn language() -> Language<Value, f64> {
    let (mut own, pair) = (Language::default(), ["number"; 2]);
    own.function("x", &[], "number", |call| Value::Number(*call.input));
    own.constants("number", Constant { range: [-3.0, 3.0], is_whole: true }, Value::Number);
    own.function("add", &pair, "number", |call| {
        Value::Number(call.get(0).number() + call.get(1).number())
    });
    own.function("mul", &pair, "number", |call| {
        Value::Number(call.get(0).number() * call.get(1).number())
    });
    own.function("less", &pair, "truth", |call| {
        Value::Truth(call.get(0).number() < call.get(1).number())
    });
    own.function("not", &["truth"], "truth", |call| Value::Truth(!call.get(0).truth()));
    own.function("if", &["truth", "number", "number"], "number", |call| {
        call.get(if call.get(0).truth() { 1 } else { 2 })
    });
    own
}

fn loss(language: &Language<Value, f64>, program: &Program, law: fn(f64) -> f64) -> f64 {
    (-6..=6).map(f64::from).map(|x| (language.run(program, &x).number() - law(x)).abs()).sum()
}

#[test]
fn it_finds_a_branching_program_on_any_threads() {
    let (language, law) = (language(), |x: f64| if x < 0.0 { x * x } else { x + 2.0 });
    let [one, three] = [1, 3].map(|threads| {
        let evolve = || {
            language.evolve("number", Breeding::default(), 80, 0.0, &Run::seeded(2), |own| {
                loss(&language, own, law)
            })
        };
        Threads::new(Some(threads)).unwrap().install(evolve).unwrap().front().to_vec()
    });
    assert_eq!(one, three);
    assert_eq!(one.last().unwrap().loss, 0.0);
    assert!(one.is_sorted_by(|a, b| a.program.size() < b.program.size() && a.loss > b.loss));
}

#[test]
fn children_keep_to_types_and_limits_and_parsimony_holds_bloat_down() {
    let language = language();
    let mean_size = |parsimony| {
        let breeding = Breeding {
            population: 150,
            parsimony,
            max_depth: 7,
            max_size: 70,
            ..Breeding::default()
        };
        let mut evolution =
            Evolution::new(language.grammar("number").unwrap(), breeding, 4).unwrap();
        for _ in 0..40 {
            let asked = evolution.ask();
            assert!(asked.iter().all(|own| own.depth() <= 7
                && own.size() <= 70
                && own.nodes()[0].size == own.size()));
            let losses =
                Vec::from_iter(asked.iter().map(|own| loss(&language, own, |x| 20.0 * x.sin())));
            evolution.tell(&losses).unwrap();
            assert_eq!(evolution.population().len(), 150);
        }
        evolution.population().iter().map(|own| own.program.size()).sum::<usize>() / 150
    };
    let [free, pressed] = [0.5, 1.0].map(mean_size);
    assert!(3 * pressed < 2 * free, "{pressed} and {free}");
}

#[test]
fn a_language_that_cannot_work_is_refused() {
    let mut own = Language::<f64, ()>::default();
    own.function("twice", &["number"], "number", |call| 2.0 * call.get(0));
    assert!(own.grammar("number").unwrap_err().to_string().contains("can end"));
    assert!(own.grammar("word").unwrap_err().to_string().contains("`word`"));
    own.function("one", &[], "number", |_| 1.0);
    let failing = own.evolve("number", Breeding::default(), 2, 0.0, &Run::default(), |_| f64::NAN);
    assert!(failing.unwrap_err().to_string().contains("finite"));
}
