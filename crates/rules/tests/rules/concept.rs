//! Version spaces against Mitchell's example, and against a list of every hypothesis.

use gumption_core::{
    Error,
    random::{self, Generator, IndexedRandom, Rng, SliceRandom},
};
use gumption_rules::concept::{Attribute, Hypothesis, Verdict, VersionSpace};

type Cells = Vec<Option<String>>;

fn cells(text: &str) -> Cells {
    text.split(' ').map(|cell| (cell != "?").then(|| cell.into())).collect()
}

fn learned(attributes: &[Attribute], examples: &[(Cells, bool)]) -> VersionSpace {
    let mut space = VersionSpace::new(attributes).unwrap();
    examples.iter().for_each(|(example, label)| space.add(example, *label).unwrap());
    space
}

/// Mitchell (1997), *Machine Learning*, chapter 2.
#[test]
fn enjoy_sport_gives_the_published_boundaries() {
    let values = [
        "sunny cloudy rainy",
        "warm cold",
        "normal high",
        "strong weak",
        "warm cool",
        "same change",
    ];
    let attributes = values.map(|values| Attribute::new(values, values.split(' ')));
    assert_eq!(learned(&attributes, &[]).count(), Some(973));
    let examples = [
        (cells("sunny warm normal strong warm same"), true),
        (cells("sunny warm high strong warm same"), true),
        (cells("rainy cold high strong warm change"), false),
        (cells("sunny warm high strong cool change"), true),
    ];
    let (space, all_of) = (learned(&attributes, &examples), |text| Hypothesis::AllOf(cells(text)));
    assert_eq!(space.specific(), Some(all_of("sunny warm ? strong ? ?")));
    assert_eq!(space.general().unwrap(), [all_of("? warm ? ? ? ?"), all_of("sunny ? ? ? ? ?")]);
    assert_eq!((space.count(), space.suggest().unwrap().share), (Some(6), Some(0.5)));
    for (example, verdict) in [
        ("sunny warm normal strong cool change", Verdict::Yes),
        ("rainy cold normal weak warm same", Verdict::No),
        ("sunny warm normal weak warm same", Verdict::Undecided),
        ("foggy ? normal strong warm same", Verdict::No),
    ] {
        assert_eq!(space.classify(&cells(example)).unwrap(), verdict);
    }
    let json = serde_json::to_string(&(space.specific(), Hypothesis::Nothing, Verdict::No));
    assert_eq!(json.unwrap(), r#"[["sunny","warm",null,"strong",null,null],null,"no"]"#);
}

/// Up to four nodes, each under the root or an earlier node.
fn random_attribute(name: usize, rng: &mut Generator) -> Attribute {
    let nodes = rng.random_range(1..=4);
    let mut attribute = Attribute::new(&name.to_string(), (0..nodes).map(|node| node.to_string()));
    for node in (1..nodes).filter(|_| name % 2 == 1) {
        let parent = rng.random_range(0..=node);
        attribute.hierarchy.extend((parent < node).then(|| (node.to_string(), parent.to_string())));
    }
    attribute
}

fn product(choices: impl Iterator<Item = Cells>) -> Vec<Cells> {
    choices.fold(vec![Vec::new()], |all, choices| {
        let longer = |start: &Cells| {
            Vec::from_iter(choices.iter().map(|c| [start, &[c.clone()][..]].concat()))
        };
        all.iter().flat_map(longer).collect()
    })
}

fn covers(attributes: &[Attribute], hypothesis: &Hypothesis, example: &Cells) -> bool {
    let Hypothesis::AllOf(required) = hypothesis else { return false };
    attributes.iter().zip(required).zip(example).all(|((attribute, group), cell)| {
        let parent =
            |at: &String| attribute.hierarchy.iter().find(|p| p.0 == *at).map(|p| p.1.clone());
        let mut above = std::iter::successors(cell.clone(), parent);
        group.as_ref().is_none_or(|group| above.any(|at| at == *group))
    })
}

#[test]
fn every_answer_matches_enumeration() {
    let (mut collapsed, mut suggested) = (0, 0);
    for seed in 0..400 {
        let rng = &mut random::generator(seed);
        let attributes = Vec::from_iter((0..seed as usize % 4).map(|at| random_attribute(at, rng)));
        let nodes = |a: &Attribute| a.values.iter().cloned().map(Some).chain([None]).collect();
        let points = product(attributes.iter().map(nodes));
        let all = points.iter().cloned().map(Hypothesis::AllOf).chain([Hypothesis::Nothing]);
        let takes = |hypothesis: &Hypothesis, point: &Cells| covers(&attributes, hypothesis, point);
        let fitting = |examples: &[(Cells, bool)]| {
            let mut left = Vec::from_iter(all.clone());
            left.retain(|h| examples.iter().all(|(point, label)| takes(h, point) == *label));
            left.sort();
            left
        };
        let count = rng.random_range(0..7);
        let examples =
            (0..count).map(|_| (points.choose(rng).unwrap().clone(), rng.random_bool(0.35)));
        let mut examples = Vec::from_iter(examples);
        let (space, left) = (learned(&attributes, &examples), fitting(&examples));

        let is_within = |h: &Hypothesis, wider: &Hypothesis| match h {
            Hypothesis::AllOf(point) => takes(wider, point),
            Hypothesis::Nothing => true,
        };
        let mut general = left.clone();
        general.retain(|h| left.iter().all(|other| other == h || !is_within(h, other)));
        let specific = left.iter().find(|h| left.iter().all(|other| is_within(h, other)));
        assert_eq!(space.general().unwrap(), general, "seed {seed}");
        assert_eq!(
            (space.specific().as_ref(), space.count()),
            (specific, Some(left.len() as u128))
        );
        assert_eq!(space.concept().as_ref(), specific.filter(|_| left.len() == 1));

        let share = |point: &Cells| {
            left.iter().filter(|h| takes(h, point)).count() as f64 / left.len() as f64
        };
        for point in &points {
            let verdict = match share(point) {
                0.0 => Verdict::No,
                1.0 => Verdict::Yes,
                _ => Verdict::Undecided,
            };
            assert_eq!(space.classify(point).unwrap(), verdict, "seed {seed}");
        }
        let is_leaf = |(a, cell): (&Attribute, &Option<String>)| {
            cell.as_ref().is_some_and(|cell| a.hierarchy.iter().all(|pair| pair.1 != *cell))
        };
        let mut plain = points.clone();
        plain.retain(|point| attributes.iter().zip(point).all(is_leaf));
        let chosen = space.choose(&points).unwrap().map(|found| found.1);
        for (found, among) in [(space.suggest(), &plain), (chosen, &points)] {
            let gaps =
                among.iter().map(|point| (share(point) - 0.5).abs()).filter(|&gap| gap < 0.5);
            assert_eq!(
                found.as_ref().map(|f| (share(&f.example) - 0.5).abs()),
                gaps.reduce(f64::min)
            );
            assert!(found.as_ref().is_none_or(|found| found.share == Some(share(&found.example))));
            suggested += usize::from(found.is_some());
        }

        assert_eq!(space.conflict().is_some(), left.is_empty());
        if let Some(numbers) = space.conflict() {
            let without = |spared| {
                let kept = numbers.iter().filter(|&&at| at != spared);
                fitting(&Vec::from_iter(kept.map(|&at| examples[at].clone())))
            };
            assert!(without(usize::MAX).is_empty());
            assert!(numbers.iter().all(|&spared| !without(spared).is_empty()));
            collapsed += 1;
        }
        examples.shuffle(rng);
        let shuffled = learned(&attributes, &examples);
        assert_eq!((shuffled.general().unwrap(), shuffled.suggest()), (general, space.suggest()));
    }
    assert!(collapsed > 50 && suggested > 100);
}

#[test]
fn new_values_count_as_if_they_had_been_declared() {
    let examples = [(cells("a x"), false), (cells("b ?"), false), (cells("c y"), false)];
    let declared = [Attribute::new("p", ["c", "b", "a"]), Attribute::new("q", ["y", "x"])];
    let bare = ["p", "q"].map(|name| Attribute::new(name, [""; 0]));
    let answers = |space: VersionSpace| (space.count(), space.general(), space.suggest());
    assert_eq!(answers(learned(&bare, &examples)), answers(learned(&declared, &examples)));
    assert_eq!(learned(&bare, &examples).classify(&cells("b z")).unwrap(), Verdict::Undecided);
}

/// Haussler's example: each negative can be left out by either of two attributes.
#[test]
fn an_exponential_boundary_is_refused_and_not_needed() {
    let with_pairs = |pairs: usize| {
        let attributes =
            Vec::from_iter((0..2 * pairs).map(|at| Attribute::new(&at.to_string(), ["0", "1"])));
        let example = |pair| {
            Vec::from_iter((0..2 * pairs).map(|at| Some(u8::from(at / 2 != pair).to_string())))
        };
        let examples = Vec::from_iter((0..=pairs).map(|pair| (example(pair), pair == pairs)));
        (learned(&attributes, &examples), example(0))
    };
    assert_eq!(with_pairs(10).0.general().unwrap().len(), 1024);
    let (space, negative) = with_pairs(60);
    assert!(matches!(space.general(), Err(Error::Unsupported(_))));
    assert_eq!((space.count(), space.classify(&negative)), (Some(3u128.pow(60)), Ok(Verdict::No)));
    assert!((space.suggest().unwrap().share.unwrap() - 0.5).abs() < 0.17);
    let (uncountable, _) = with_pairs(90);
    let suggestion = uncountable.suggest().unwrap();
    assert_eq!((uncountable.count(), suggestion.share), (None, None));
    assert_eq!(uncountable.classify(&suggestion.example), Ok(Verdict::Undecided));
}

#[test]
fn bad_input_is_named() {
    for (pairs, cause) in [
        (&[("cat", "pet"), ("cat", "wild")][..], "`cat` has two parents: `pet` and `wild`"),
        (&[("cat", "pet"), ("pet", "pet")], "a cycle through `pet`"),
    ] {
        let hierarchy = pairs.iter().map(|pair| (pair.0.into(), pair.1.into())).collect();
        let error =
            VersionSpace::new(&[Attribute { hierarchy, ..Attribute::default() }]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(VersionSpace::new(&[Attribute::default(), Attribute::default()]).is_err());
    assert!(learned(&[], &[]).add(&cells("a"), true).is_err());
}
