use gumption_core::random::{Generator, Rng, generator};
use gumption_evolve::{Ask, Breeder, Elitist, Optimiser, Trial};

/// Words compete with those of their own length.
struct Speller;

impl Breeder<Vec<u8>> for Speller {
    fn vary(&mut self, parent: &Vec<u8>, rng: &mut Generator) -> Option<Vec<u8>> {
        let mut word = parent.clone();
        word[rng.random_range(0..parent.len())] = rng.random_range(b'a'..=b'e');
        (word != *parent).then_some(word)
    }

    fn are_rivals(&self, a: &Vec<u8>, b: &Vec<u8>) -> bool {
        a.len() == b.len()
    }
}

#[test]
fn with_a_lag_the_order_of_scores_changes_nothing() {
    let [first, second] = [1, 2].map(|order| {
        let (mut elitist, mut rng) = (Elitist::new(5, Some(3)), generator(order));
        let enter =
            |word: &[u8]| Trial { id: elitist.enter(word.into()), candidate: word.to_vec() };
        let (mut out, mut most_out) = (Vec::from([&b"eee"[..], b"eeeee"].map(enter)), 0);
        while elitist.trials().len() < 400 {
            if let Ask::Try(trial) = elitist.with(Speller).ask() {
                out.push(trial);
                most_out = most_out.max(out.len());
                continue;
            }
            let trial = out.swap_remove(rng.random_range(0..out.len()));
            let wrong = trial.candidate.iter().zip(b"abcde").filter(|own| own.0 != own.1).count();
            elitist.with(Speller).tell(trial.id, (wrong as f64).into()).unwrap();
        }
        assert_eq!(most_out, 3);
        Vec::from_iter(elitist.trials().iter().map(|own| own.0.clone()))
    });
    assert_eq!(first, second);
    assert!(first.contains(&b"abc".into()) && first.contains(&b"abcde".into()));
}
