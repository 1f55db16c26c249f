use gumption_model::{Encoder, Target, Task, TaskKind};
use gumption_table::{Column, Kind, SparseNumbers, Table, Values};

fn fit(columns: &[Column]) -> (Encoder, Vec<(String, &'static str)>) {
    Encoder::fit(&columns.iter().collect::<Vec<_>>())
}

fn boolean(name: &str, labels: [&str; 2]) -> Column {
    Column { kind: Kind::Boolean, ..Column::categories(name, labels) }
}

#[test]
fn new_data_binds_by_name_and_label() {
    let (encoder, _) = fit(&[
        Column::numbers("size", vec![1.0, 3.0]),
        Column::categories("town", ["Mons", "Gent"]),
        boolean("sold", ["yes", "no"]),
    ]);
    let new = Table::new(vec![
        boolean("sold", ["FALSE", "TRUE"]),
        Column::numbers("other", vec![0.0, 0.0]),
        Column::categories("town", ["Mons", "Spa"]),
        Column::numbers("size", vec![f64::INFINITY, 2.0]),
    ]);
    let (x, unseen) = encoder.encode(&new.unwrap()).unwrap();
    assert_eq!(format!("{:?}", x.values()), "[4.0, 1.0, 0.0, 2.0, NaN, 1.0]");
    assert_eq!((&*unseen[0].column, unseen[0].count, &*unseen[0].example), ("town", 1, "Spa"));
}

#[test]
fn a_date_gives_the_parts_that_vary() {
    // Thursday 29 February 2024 at 18:30, and Friday 1 March 2024 at midnight.
    let dates =
        [Column::new("when", Kind::Date, Values::Numbers(vec![1_709_231_400.0, 1_709_251_200.0]))];
    let x = fit(&dates).0.encode(&Table::new(dates.to_vec()).unwrap()).unwrap().0;
    assert_eq!(x.values()[1..6], [2.0, 29.0, 60.0, 3.0, 18.5]);
    assert_eq!(x.values()[6..], [19_783.0, 3.0, 1.0, 61.0, 4.0, 0.0]);
}

#[test]
fn useless_columns_are_set_aside_with_their_reason() {
    let (encoder, set_aside) = fit(&[
        Column::numbers("same", vec![1.0, 1.0]),
        Column::numbers("blank", vec![f64::NAN; 2]),
        Column::numbers("sometimes", vec![1.0, f64::NAN]),
        Column::new("id", Kind::Identifier, Values::Numbers(vec![1.0, 2.0])),
    ]);
    assert_eq!(encoder.columns(), ["sometimes"]);
    assert_eq!(
        set_aside.iter().map(|column| column.1).collect::<Vec<_>>(),
        ["constant", "empty", "an identifier"]
    );
}

#[test]
fn a_sparse_column_keeps_the_matrix_sparse() {
    let sparse = Values::Sparse(SparseNumbers { len: 3, rows: vec![1], values: vec![5.0] });
    let columns =
        vec![Column::new("a", Kind::Number, sparse), Column::numbers("b", vec![2.0, 0.0, 4.0])];
    let x = fit(&columns).0.encode(&Table::new(columns).unwrap()).unwrap().0;
    let cells: Vec<f64> = x.iter().flat_map(|row| [row.get(0), row.get(1)]).collect();
    assert_eq!((x.values().len(), cells), (3, vec![0.0, 2.0, 5.0, 0.0, 0.0, 4.0]));
}

#[test]
fn the_task_is_guessed_from_the_values() {
    let guess =
        |values: Vec<f64>| Target::of(&Column::numbers("y", values), None, None).unwrap().task();
    let cycle = |distinct: u32, rows: u32| (0..rows).map(|row| f64::from(row % distinct)).collect();
    assert_eq!(guess(vec![0.5, 1.5, 0.5]), Task::Classes(2));
    assert_eq!(guess(cycle(10, 100)), Task::Classes(10));
    assert_eq!(guess(cycle(30, 300)), Task::Regression);
    assert_eq!(guess(cycle(10, 12)), Task::Regression);
    assert_eq!(guess([0.5, 1.0, 1.5].repeat(20)), Task::Regression);
    let told = Target::of(&Column::numbers("y", cycle(11, 100)), Some(TaskKind::Multiclass), None);
    assert_eq!(told.unwrap().classes[9..], ["9", "10"]);
}

#[test]
fn the_positive_class_is_the_true_the_higher_or_the_rarer() {
    let positive = |column: Column, told| {
        Target::of(&column, None, told).unwrap().positive_class().unwrap().to_owned()
    };
    assert_eq!(positive(boolean("y", ["Yes", "no"]), None), "Yes");
    assert_eq!(positive(Column::numbers("y", vec![1.0, 1.0, -1.0]), None), "1");
    assert_eq!(positive(Column::categories("y", ["good", "good", "bad"]), None), "bad");
    assert_eq!(positive(Column::numbers("y", vec![1.0, -1.0]), Some("-1.0")), "-1");
}
