//! Learning from free text, from rows with no label, and from wrong labels.

use gumption::{
    AnyModel, Cell, Choice, Column, Criterion, ExportFormat, ExportOptions, LearnOptions, Metric,
    Model, Run, Table, Threads, learn,
};
use gumption_core::random::{Generator, IndexedRandom, Rng, generator};

use crate::{only, stored::keep, trials};

const FILLER: [&str; 12] =
    ["the", "a", "is", "for", "you", "today", "with", "and", "this", "our", "now", "here"];
pub const SPAM: [&str; 4] = ["prize", "winner", "lottery", "jackpot"];
pub const HAM: [&str; 4] = ["meeting", "agenda", "minutes", "budget"];

/// Filler with one of some telling words in it.
pub fn sentence(telling: &[&str], rng: &mut Generator) -> String {
    let mut words = Vec::from_iter((0..8).map(|_| *FILLER.choose(rng).unwrap()));
    words[rng.random_range(0..8)] = telling.choose(rng).unwrap();
    words.join(" ")
}

pub fn labelled(texts: Vec<String>, labels: impl IntoIterator<Item = &'static str>) -> Table {
    Table::new(vec![Column::texts("text", texts), Column::categories("label", labels)]).unwrap()
}

/// Ham and spam in turn, each told by one word.
pub fn messages(rows: usize, seed: u64, words: [&[&str]; 2]) -> Table {
    let rng = &mut generator(seed);
    labelled(
        (0..rows).map(|row| sentence(words[row % 2], rng)).collect(),
        (0..rows).map(|row| ["ham", "spam"][row % 2]),
    )
}

pub fn accuracy(model: &Model, table: &Table) -> f64 {
    model.evaluate(table, None).unwrap().score(Metric::Accuracy).unwrap()
}

fn learned(table: Table, learners: &[&str]) -> Model {
    learn(table, &only(learners, trials("label", 2))).unwrap().model
}

#[test]
fn every_family_learns_from_words() {
    for learner in [
        "text_svm",
        "multinomial_nb",
        "logistic",
        "boosting",
        "random_forest",
        "rule_list",
        "neighbours",
    ] {
        let model = learned(messages(240, 1, [&HAM, &SPAM]), &[learner]);
        let model = Model::from_bytes(&model.to_bytes()).unwrap();
        assert!(accuracy(&model, &messages(200, 2, [&HAM, &SPAM])) > 0.9, "{learner}");
    }
}

#[test]
fn disguised_words_and_scripts_without_spaces_are_read() {
    let model = learn(messages(200, 1, [&HAM, &SPAM]), &only(&["text_svm"], trials("label", 1)))
        .unwrap()
        .model;
    let disguised = ["PRIZE", "ｗｉｎｎｅｒ", "lot\u{200b}tery", "jackp0t", "xxlotteryxx"];
    assert!(accuracy(&model, &messages(100, 2, [&HAM, &disguised])) > 0.95);

    let unspaced = |seed| {
        let (rng, filler) = (&mut generator(seed), Vec::from_iter("我们今天在这里有一个".chars()));
        let mut text = |row: usize| {
            let [before, after] = [5, 4]
                .map(|count| String::from_iter((0..count).map(|_| filler.choose(rng).unwrap())));
            format!("{before}{}{after}", ["会议", "中奖"][row % 2])
        };
        labelled((0..100).map(&mut text).collect(), (0..100).map(|row| ["ham", "spam"][row % 2]))
    };
    assert_eq!(accuracy(&learned(unspaced(1), &["text_svm"]), &unspaced(2)), 1.0);
}

/// The label needs the text and the number together.
fn beside_a_number(rows: usize, seed: u64) -> Table {
    let rng = &mut generator(seed);
    let amounts = Vec::from_iter((0..rows).map(|_| rng.random::<f64>()));
    let texts = (0..rows).map(|row| sentence([&HAM, &SPAM][row % 2], rng)).collect();
    let labels =
        (0..rows).map(|row| if row % 2 == 1 && amounts[row] > 0.5 { "spam" } else { "ham" });
    let mut columns = labelled(texts, labels).into_columns();
    columns.push(Column::numbers("amount", amounts));
    Table::new(columns).unwrap()
}

#[test]
fn text_counts_beside_other_columns() {
    for learner in ["text_svm", "boosting"] {
        assert!(
            accuracy(&learned(beside_a_number(600, 1), &[learner]), &beside_a_number(300, 2)) > 0.9,
            "{learner}"
        );
    }
}

#[test]
fn terms_are_chosen_inside_the_folds() {
    let rng = &mut generator(3);
    let mut noise =
        |_| Vec::from_iter((0..30).map(|_| format!("w{}", rng.random_range(0..1500)))).join(" ");
    let table =
        labelled((0..200).map(&mut noise).collect(), (0..200).map(|row| ["a", "b"][row % 2]));
    for by in Criterion::ALL {
        let options = LearnOptions {
            terms: Some(60),
            select_by: Some(by),
            metric: Some(Metric::Accuracy),
            ..only(&["multinomial_nb"], trials("label", 1))
        };
        // Terms that were chosen on all the rows would score over 0.8 on this noise.
        assert!(learn(table.clone(), &options).unwrap().report.score < 0.62, "{by:?}");
    }
}

#[test]
fn few_terms_suffice_only_if_they_are_chosen_by_the_target() {
    let score = |by| {
        let options = LearnOptions {
            terms: Some(4),
            select_by: Some(by),
            choice: Choice::Readable,
            ..only(&["small_tree"], trials("label", 1))
        };
        let table = || messages(200, 1, [&["meeting", "agenda"], &["prize", "winner"]]);
        accuracy(&learn(table(), &options).unwrap().model, &table())
    };
    assert!(score(Criterion::ChiSquared) > 0.95 && score(Criterion::MutualInformation) > 0.95);
    assert!(score(Criterion::Frequency) < 0.8);
}

#[test]
fn explanations_name_the_deciding_words() {
    let (model, run) = (learned(messages(200, 1, [&HAM, &SPAM]), &["text_svm"]), Run::default());
    let whole = model.explain(None, &[], &run).unwrap();
    for (telling, planted) in whole.words.iter().zip([HAM, SPAM]) {
        assert!(telling.words[..4].iter().all(|own| planted.contains(&&*own.word)), "{telling:?}");
    }
    let row = labelled(vec!["The Prize is a lottery for the agenda".into()], ["spam"]);
    let found = model
        .explain_row(&model.sample(&row, &[]).unwrap(), 0, &Default::default(), None, &run)
        .unwrap();
    let effect = |word| found.words.iter().find(|own| own.word == word).unwrap().effect;
    assert!(effect("prize") > 0.0 && effect("lottery") > 0.0 && effect("agenda") < 0.0);
    let without = found.without.unwrap();
    assert!(
        without.words.iter().all(|word| SPAM.contains(&&**word))
            && without.prediction == Cell::Label("ham".into())
    );
    assert_eq!(
        found.contributions[0].value,
        Cell::Label("The Prize is a lottery for the agenda".into())
    );
}

#[test]
fn a_readable_model_speaks_of_words_and_only_one_without_them_exports() {
    let export =
        |model: &Model| model.export(ExportFormat::Sql, &ExportOptions::default(), &Run::default());
    let options =
        LearnOptions { choice: Choice::Readable, ..only(&["small_tree"], trials("label", 1)) };
    let model = learn(messages(200, 1, [&HAM, &["prize"]]), &options).unwrap().model;
    assert!(model.readout().unwrap().to_string().contains("\"prize\""));
    assert!(export(&model).unwrap_err().to_string().contains("--ignore \"text\""));

    let mut columns = messages(200, 1, [&HAM, &HAM]).into_columns();
    columns.push(Column::numbers("amount", (0..200).map(|row| f64::from(row % 2)).collect()));
    assert!(export(&learn(Table::new(columns).unwrap(), &options).unwrap().model).is_ok());
    let options = LearnOptions { exportable: Some(ExportFormat::Sql), ..trials("label", 1) };
    assert_eq!(learn(beside_a_number(100, 1), &options).unwrap().model.columns(), ["amount"]);
}

#[test]
fn threads_and_replays_change_nothing() {
    let (table, options) =
        (beside_a_number(300, 1), LearnOptions { updatable: true, ..trials("label", 5) });
    let outputs = |options: &LearnOptions| {
        let model = learn(table.clone(), options).unwrap().model;
        (
            Threads::new(options.threads)
                .unwrap()
                .install(|| model.predict(&table).unwrap().outputs),
            model.record().unwrap(),
        )
    };
    let (first, record) = outputs(&LearnOptions { threads: Some(1), ..options.clone() });
    assert_eq!(first, outputs(&LearnOptions { threads: Some(3), ..options }).0);
    assert_eq!(
        first,
        outputs(&LearnOptions { replay: Some(record), ..LearnOptions::new("label") }).0
    );
}

/// Each class has a thousand words of its own, of which a few labelled rows show only some.
fn sparse_topics(rows: usize, with_labels: usize, seed: u64) -> Table {
    let rng = &mut generator(seed);
    let mut text = |row: usize| {
        let word = |_| {
            format!(
                "{:x}",
                ((2 * rng.random_range(0..1000u64) + row as u64 % 2)
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15))
                    >> 36
            )
        };
        Vec::from_iter((0..8).map(word)).join(" ")
    };
    labelled(
        (0..rows).map(&mut text).collect(),
        (0..rows).map(|row| if row < with_labels { ["a", "b"][row % 2] } else { "" }),
    )
}

#[test]
fn rows_with_no_label_are_used_where_they_help() {
    let (options, test) =
        (only(&["text_svm", "multinomial_nb"], trials("label", 10)), sparse_topics(600, 600, 2));
    let [without, with] =
        [50, 2000].map(|rows| learn(sparse_topics(rows, 50, 1), &options).unwrap());
    assert!(without.report.self_training().is_none());
    assert!(with.report.self_training().unwrap().contains("helped"));
    let [without, with] = [without, with].map(|own| accuracy(&own.model, &test));
    assert!(with > without + 0.03, "{without} {with}");
}

#[test]
fn flipped_labels_are_listed_by_their_rows_in_the_table() {
    let (flipped, rng) = ([7, 60, 121, 198, 255], &mut generator(1));
    let texts = (0..300).map(|row| sentence([&HAM, &SPAM][row % 2], rng)).collect();
    // Rows with no label must not shift the numbers.
    let label = |row: usize| {
        if row % 50 == 3 {
            ""
        } else {
            ["ham", "spam"][(row + usize::from(flipped.contains(&row))) % 2]
        }
    };
    let options = LearnOptions { mislabelled: 5, ..only(&["text_svm"], trials("label", 2)) };
    let found = learn(labelled(texts, (0..300).map(label)), &options).unwrap().report.mislabelled;
    let mut rows = Vec::from_iter(found.iter().map(|own| own.row - 1));
    rows.sort_unstable();
    assert_eq!(rows, flipped);
}

#[test]
fn a_saved_model_of_text_keeps_its_answers() {
    let make = || {
        let options = only(&["text_svm", "logistic"], trials("label", 2));
        let mut table = beside_a_number(60, 1).into_columns();
        table[1] = Column::categories("label", (0..60).map(|row| ["a", "b", "c", "b"][row % 4]));
        learn(Table::new(table).unwrap(), &options).unwrap().model.to_bytes()
    };
    keep("text", make, |model| {
        let AnyModel::Table(model) = model else { return Ok(Vec::new()) };
        let rows = beside_a_number(4, 2);
        _ = gumption::Update::default().table(&model, &rows, &Run::default());
        _ = model
            .sample(&rows, &[])
            .and_then(|own| model.explain_row(&own, 0, &Default::default(), None, &Run::default()));
        Ok(model.predict(&rows)?.outputs)
    });
}
