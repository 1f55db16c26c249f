//! Known answers, budgets, large values, and what passes in and out of a search.

use std::time::{Duration, Instant};

use gumption_constraint::*;
use gumption_core::{
    Cancel, Error, Run,
    random::{Rng, SliceRandom, generator},
};

use crate::{listed, solved};

fn queens(count: usize) -> Model {
    let mut model = Model::new();
    let rows = model.ints("row", count, 1..=count as i64);
    for slope in [0, 1, -1] {
        model.require(all_different(
            (0..).zip(&rows).map(|(column, &row): (i64, _)| row + slope * column),
        ));
    }
    model
}

fn golomb(marks: usize) -> Model {
    let mut model = Model::new();
    let at = model.ints("mark", marks, 0..=(marks * marks) as i64);
    at.windows(2).for_each(|pair| model.require(pair[0].below(pair[1])));
    model.require(at[0].equals(0));
    model.require(all_different(
        (0..marks).flat_map(|j| at[..j].iter().map(|&earlier| at[j] - earlier).collect::<Vec<_>>()),
    ));
    model.minimise(at[marks - 1]);
    model
}

fn job_shop(jobs: usize, machines: usize, horizon: i64) -> Model {
    let (mut rng, mut model, mut on) = (generator(1), Model::new(), vec![Vec::new(); machines]);
    let end = model.int("end", 0..=horizon);
    for _ in 0..jobs {
        let (mut route, mut ready) = ((0..machines).collect::<Vec<_>>(), Expr::from(0));
        route.shuffle(&mut rng);
        for machine in route {
            let task = Interval::new(model.int("", 0..=horizon), rng.random_range(1..30_i64));
            model.require(ready.at_most(&task.start));
            ready = task.end();
            on[machine].push(task);
        }
        model.require(ready.at_most(end));
    }
    on.into_iter().for_each(|tasks| model.require(no_overlap(tasks)));
    model.minimise(end);
    model
}

#[test]
fn classic_puzzles_have_their_published_answers() {
    assert_eq!(listed(&queens(8), Order::Any).len(), 92);
    assert_eq!(listed(&queens(8), Order::Ascending)[0], [1, 5, 8, 6, 3, 7, 2, 4]);
    assert_eq!(solved(&queens(60), 1).status, Status::Solved);
    let ruler = solved(&golomb(7), 2);
    assert_eq!((ruler.status, ruler.objective, ruler.bound), (Status::Optimal, Some(25), Some(25)));
}

#[test]
fn pigeonholes_are_seen_at_once_even_among_other_birds() {
    for count in [40, 400] {
        let mut model = Model::new();
        let mut birds = model.ints("pigeon", count + 1, 1..=count as i64);
        birds.extend(model.ints("crow", 5, 0..=9_999));
        model.require(all_different(birds));
        assert_eq!(model.propagate(&Run::default()), Ok(None));
    }
}

#[test]
fn one_thread_repeats_itself_and_streams_better_solutions_with_true_bounds() {
    let (model, options) =
        (job_shop(7, 7, 2_000), Options { threads: Some(1), ..Options::default() });
    let [first, second] = [(); 2].map(|()| {
        let mut stream = Vec::new();
        let note =
            |own: &Improvement| stream.push((own.objective, own.bound, own.solution.clone()));
        let outcome = model.solve_with(&options, &Run::seeded(3), note).unwrap();
        (stream, outcome.objective)
    });
    assert_eq!(first, second);
    let (stream, optimum) = first;
    assert!(stream.len() > 1 && stream.is_sorted_by(|earlier, later| earlier.0 > later.0));
    assert!(stream.iter().all(|own| own.1 <= optimum) && stream.last().unwrap().0 == optimum);
    assert_eq!(solved(&job_shop(7, 7, LIMIT), 2).objective, optimum);
}

#[test]
fn the_budget_holds_and_the_best_so_far_is_kept() {
    let began = Instant::now();
    let outcome = golomb(14).solve(&Run::default().within(Duration::from_millis(400))).unwrap();
    assert!(began.elapsed() < Duration::from_secs(3));
    assert!(outcome.status == Status::Solved && outcome.bound < outcome.objective);

    let (model, over) = (queens(6), Run::default().within(Duration::ZERO));
    assert_eq!(model.solve(&over).unwrap().status, Status::Stopped);
    let mut all =
        model.solutions(&model.vars().collect::<Vec<_>>(), Order::Any, &Run::default()).unwrap();
    for _ in 0..4 {
        assert_eq!(all.next(&over), Err(Error::Stopped));
        assert!(all.next(&Run::default()).unwrap().is_some());
    }
    assert_eq!(all.next(&Run::default()), Ok(None));
}

#[test]
fn hints_and_news_from_outside_are_used() {
    let (mut model, best) = (golomb(12), [0, 2, 6, 24, 29, 40, 43, 55, 68, 75, 76, 85]);
    let (options, cancel) = (Options::default(), Cancel::default());
    options.outside.suggest(model.vars().zip(best).collect());
    options.outside.bounded(85);
    let outcome = model.solve_with(&options, &Run::default(), |_| {}).unwrap();
    assert_eq!((outcome.status, outcome.solution.unwrap().values()), (Status::Optimal, &best[..]));

    model.hints = model.vars().zip(best).skip(1).take(10).collect();
    let (alone, run) = (
        Options { threads: Some(1), ..Options::default() },
        Run::default().cancelled_by(cancel.clone()),
    );
    let first = model.solve_with(&alone, &run, |_| cancel.cancel()).unwrap();
    assert_eq!((first.status, first.objective), (Status::Solved, Some(85)));

    let options = Options::default();
    options.outside.reached(11);
    let outcome = golomb(5).solve_with(&options, &Run::default(), |_| {}).unwrap();
    assert_eq!(
        (outcome.status, outcome.objective, outcome.solution),
        (Status::Optimal, Some(11), None)
    );
}

#[test]
fn a_conflict_among_many_names_is_just_the_cycle() {
    let mut model = Model::new();
    let x = model.ints("x", 500, Domain::widest());
    (0..499).for_each(|at| model.require_named(format!("{at} first"), x[at].below(x[at + 1])));
    model.require_named("back", x[203].at_most(x[200] + 2));
    let conflict = solved(&model, 1).conflict.unwrap();
    assert_eq!(conflict.constraints, ["200 first", "201 first", "202 first", "back"]);
    assert!(conflict.minimal);
}

#[test]
fn large_values_are_exact_or_refused() {
    let mut model = Model::new();
    let [x, y, z] = ["x", "y", "z"].map(|name| model.int(name, Domain::widest()));
    model.require((1_000_003 * x - 999_983 * y).equals(20 * 1_500_000_000_i64) & x.equals(y));
    model.require((z * z).equals(1_999_967_841) & z.below(0));
    assert_eq!(listed(&model, Order::Any), [[1_500_000_000, 1_500_000_000, -44_721]]);

    let mut model = Model::new();
    let [x, y] = ["x", "y"].map(|name| model.int(name, Domain::widest()));
    model.require_named("area", (x * y + x).equals(12));
    let message = model.solve(&Run::default()).unwrap_err().to_string();
    assert!(message.starts_with("constraint `area` has a part") && message.contains("too large"));
    // Other constraints may bound what would be too large, but a conflict must then do without them.
    model.require_named("small", (x + y).at_most(7) & x.at_least(0) & y.at_least(0));
    assert_eq!(listed(&model, Order::Ascending), [[2, 5], [3, 3], [4, 2], [6, 1]]);
    model.require_named("odd", x.equals(5));
    let conflict = solved(&model, 1).conflict.unwrap();
    assert!(conflict.constraints.contains(&"odd".into()));
}

#[test]
fn deep_and_much_shared_expressions_cost_no_more_than_their_size() {
    let mut model = Model::new();
    let flags = model.ints("flag", 30_000, 0..=1);
    let total = flags.iter().fold(Expr::from(0), |total, flag| total + flag);
    let doubled =
        (0..200).fold(flags[0].equals(flags[1]), |own, _| (&own & &own) | (&own & flags[2]));
    let zero = (0..200).fold(flags[3] + 0, |own, _| &own - &own);
    model.require(total.equals(29_999) & !doubled & zero.equals(0) & flags[0]);
    assert_eq!(solved(&model, 1).solution.unwrap()[flags[1]], 0);
}
