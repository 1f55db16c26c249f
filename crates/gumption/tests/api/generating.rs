//! Autoencoders and GANs on data whose shape is known.

use std::f64::consts::TAU;

use gumption::{
    AnyModel, Content, Error, Items, Kind, Metric, NetMethod, NetModel, NetOptions, NetSettings,
    Run, Table, learn, train_net,
};
use gumption_core::random::{Rng, normal};

use crate::{media::bars, only, penguins, table, trials};

fn trained(items: &Items, method: NetMethod, epochs: u32, code: Option<usize>) -> NetModel {
    let network = NetSettings { method, epochs: Some(epochs), code, ..Default::default() };
    train_net(items, &NetOptions { network, ..Default::default() }, &|_| {}).unwrap().model
}

fn rows(items: gumption::Result<Items>) -> Table {
    let Items::Rows(table) = items.unwrap() else { panic!("these are pictures") };
    table
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    table.column(name).unwrap().values.to_numbers().unwrap().into_owned()
}

#[test]
fn a_gan_covers_every_mode_of_a_ring() {
    const SPREAD: f64 = 0.05;
    let centre = |mode: u32| (f64::from(mode) * TAU / 8.0).sin_cos();
    let ring = table(["x", "y"], 4096, 1, |at, rng| {
        [centre(at).0 + SPREAD * normal(rng), centre(at).1 + SPREAD * normal(rng)]
    });
    let made = rows(
        trained(&Items::Rows(ring), NetMethod::Gan, 200, None)
            .network
            .generate(4000, &Run::default()),
    );
    let points = || numbers(&made, "x").into_iter().zip(numbers(&made, "y"));
    let near = |mode| {
        points()
            .filter(|(x, y)| (x - centre(mode).0).hypot(y - centre(mode).1) < 3.0 * SPREAD)
            .count()
    };
    let counts: Vec<usize> = (0..8).map(near).collect();
    assert!(counts.iter().all(|count| (300..650).contains(count)), "{counts:?}");
}

#[test]
fn synthetic_penguins_teach_a_classifier_what_real_ones_do() {
    let (train, test): (Vec<u32>, Vec<u32>) = (0..344).partition(|row| row % 3 > 0);
    let (train, test) = (penguins().select(&train), penguins().select(&test));
    let made = rows(
        trained(&Items::Rows(train.clone()), NetMethod::Gan, 500, None)
            .network
            .generate(1000, &Run::default()),
    );
    let heaviest = numbers(&train, "body_mass_g").into_iter().fold(0.0, f64::max);
    assert!(numbers(&made, "body_mass_g").iter().filter(|&&own| own >= heaviest).count() < 12);
    assert!(numbers(&made, "year").iter().all(|year| [2007.0, 2008.0, 2009.0].contains(year)));
    assert!(
        made.column("sex").is_some_and(
            |sex| sex.kind == Kind::Category && (1..100).contains(&sex.values.missing())
        )
    );
    let [real, synthetic] = [train, made].map(|table| {
        let model = learn(table, &only(&["random_forest"], trials("species", 1))).unwrap().model;
        model.evaluate(&test, None).unwrap().score(Metric::Accuracy).unwrap()
    });
    assert!(synthetic > real - 0.05, "{synthetic} against {real}");
}

#[test]
fn an_autoencoder_scores_rows_that_leave_a_curve_above_those_on_it() {
    // Each column of a stray row is ordinary; only their combination is not.
    let helix = |is_stray: bool, count, seed| {
        table(["a", "b", "c"], count, seed, |_, rng| {
            let t = rng.random_range(-1.0..1.0);
            [
                t,
                if is_stray { -1.0 } else { 1.0 }
                    * (2.0 * t + 0.3f64.copysign(t) * f64::from(is_stray)).sin(),
                t * t,
            ]
            .map(|own| own + 0.01 * normal(rng))
        })
    };
    let (network, run) = (
        trained(&Items::Rows(helix(false, 800, 1)), NetMethod::Autoencoder, 200, Some(1)).network,
        Run::default(),
    );
    let [usual, stray] = [false, true]
        .map(|is_stray| network.encode(&Items::Rows(helix(is_stray, 200, 2)), &run).unwrap());
    assert!(
        stray.ranks.iter().all(|&rank| rank > 0.98)
            && (usual.ranks.iter().sum::<f64>() / 200.0 - 0.5).abs() < 0.12
    );
    let (given, rebuilt) =
        (helix(false, 200, 2), rows(network.reconstruct(&Items::Rows(helix(false, 200, 2)), &run)));
    assert!(
        numbers(&given, "b").iter().zip(numbers(&rebuilt, "b")).all(|(a, b)| (a - b).abs() < 0.1)
            && usual.codes.len() == 200
    );
}

fn pictures(count: usize, seed: u64) -> Items {
    let Content::Pictures(pictures) = bars(count, seed).0.content else {
        panic!("these are recordings")
    };
    Items::Pictures(pictures)
}

#[test]
fn an_autoencoder_rebuilds_the_bar_in_a_new_picture() {
    let (network, test) =
        (trained(&pictures(400, 1), NetMethod::Autoencoder, 60, None).network, pictures(50, 2));
    let (Items::Pictures(rebuilt), Items::Pictures(given)) =
        (network.reconstruct(&test, &Run::default()).unwrap(), test)
    else {
        panic!()
    };
    let right =
        given.cells.iter().zip(&rebuilt.cells).filter(|&(&a, &b)| a == 255 && b > 128).count();
    assert!(
        right > 170 && rebuilt.cells.iter().filter(|&&cell| cell > 128).count() < 230,
        "{right}"
    );
}

#[test]
fn stored_generators_keep_their_answers() {
    let (run, birds) =
        (Run::default(), Items::Rows(penguins().select(&Vec::from_iter((0..344).step_by(20)))));
    crate::stored::keep(
        "autoencoder",
        || trained(&birds, NetMethod::Autoencoder, 2, None).to_bytes(),
        |model| {
            let AnyModel::Net(model) = model else { return Err(Error::Stopped) };
            model.network.reconstruct(&birds, &run)?;
            Ok(model.network.encode(&birds, &run)?.scores)
        },
    );
    let dots = Items::Rows(table(["x"], 20, 1, |_, rng| [normal(rng)]));
    crate::stored::keep(
        "gan",
        || trained(&dots, NetMethod::Gan, 2, None).to_bytes(),
        |model| {
            let AnyModel::Net(model) = model else { return Err(Error::Stopped) };
            let Items::Rows(made) = model.network.generate(5, &run)? else {
                return Err(Error::Stopped);
            };
            Ok(made.columns().iter().flat_map(|own| own.values.stored_numbers().to_vec()).collect())
        },
    );
}

#[test]
fn numbers_keep_their_scale_however_small_or_far_from_zero() {
    let odd = Items::Rows(table(["tiny", "late", "huge"], 200, 1, |_, rng| {
        let share = rng.random::<f64>();
        [1e-7 * share, 1.7e12 + (1000.0 * share).round(), 1e200]
    }));
    let made = rows(trained(&odd, NetMethod::Gan, 3, None).network.generate(100, &Run::default()));
    assert!(numbers(&made, "tiny").iter().all(|own| (1e-12..1e-7).contains(own)));
    let scores = trained(&odd, NetMethod::Autoencoder, 60, None)
        .network
        .encode(&odd, &Run::default())
        .unwrap()
        .scores;
    assert!(scores.iter().all(|&score| score < 0.02), "{scores:?}");
}
