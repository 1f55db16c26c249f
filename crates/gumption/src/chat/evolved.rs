//! A small network, evolved by CMA-ES, that turns the signs for a reply into its log odds.
//!
//! Its fitness is the likelihood of the right replies, for questions that are left out of the index.
//! Every reply loses its share of them at once, or else the right one would show by having fewer.

use std::sync::OnceLock;

use gumption_core::{
    Result, Run, ensure,
    random::{Rng, SliceRandom},
};
use gumption_model::file::intact;
use gumption_neuro::{Goal, Method, Network, Population, Settings, State};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Example, LEAST_LIFT, USUAL_SLOPE,
    phrases::{Index, SIGNS, Signs},
};

const MOST_CASES: usize = 1500;
const FOLDS: usize = 6;
/// The wrong replies in a case: the likeliest few, and one at random.
const RIVALS: usize = 6;
/// One case in so many lacks its right reply, to show what a strange message looks like.
const STRANGER: usize = 16;
const GENERATIONS: usize = 300;
/// The network corrects this multiple of the likeness to the nearest text. A short list has too
/// few cases to overrule it.
const LIKENESS: f32 = 12.0;
const DOUBT: f64 = 0.3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Evolved {
    network: Network,
    #[serde(skip)]
    index: OnceLock<Index>,
}

/// The signs of the right reply, if there is one, and of some wrong ones.
struct Case {
    right: Option<Signs>,
    wrong: Vec<Signs>,
}

fn index_of<'a>(replies: &'a [String], examples: impl IntoIterator<Item = &'a Example>) -> Index {
    let questions = examples.into_iter().map(|own| (&*own.question, own.reply));
    let texts = Vec::from_iter(questions.chain(replies.iter().map(String::as_str).zip(0..)));
    Index::new(&texts, replies.len())
}

fn log_odds(network: &Network, state: &mut State, signs: &Signs) -> f32 {
    LIKENESS * signs[0] + network.activate(state, signs)[0]
}

fn fitness(network: &Network, cases: &[Case]) -> f64 {
    let mut state = network.state();
    let blank = log_odds(network, &mut state, &[0.0; SIGNS]);
    let mut odds = |signs: &Signs| {
        let lift = log_odds(network, &mut state, signs) - blank;
        gumption_core::simd::exp(lift - (LEAST_LIFT * USUAL_SLOPE) as f32)
    };
    let likelihoods = cases.iter().map(|Case { right, wrong }| {
        let (right, wrong) =
            (right.as_ref().map(&mut odds), wrong.iter().map(&mut odds).sum::<f32>());
        let all = 1.0 + f64::from(right.unwrap_or(0.0)) + f64::from(wrong);
        (f64::from(right.unwrap_or(1.0)) / all).ln()
    });
    let size: f32 = network.links().iter().map(|link| link.weight.powi(2)).sum();
    likelihoods.sum::<f64>() - DOUBT * f64::from(size)
}

fn cases(replies: &[String], examples: &[Example], run: &Run) -> Result<Vec<Case>> {
    let (mut order, mut met) = (Vec::from_iter(examples), vec![0; replies.len()]);
    order.shuffle(&mut run.rng(2));
    let mut folds = vec![Vec::new(); FOLDS];
    for example in order {
        folds[met[example.reply] % FOLDS].push(example);
        met[example.reply] += 1;
    }
    let mut cases = Vec::new();
    for (at, fold) in folds.iter().enumerate() {
        let fold = &fold[..fold.len().min(MOST_CASES - cases.len())];
        if fold.is_empty() {
            break;
        }
        let index =
            index_of(replies, folds[..at].iter().chain(&folds[at + 1..]).flatten().copied());
        let case = |(example, number): (&&Example, usize)| {
            run.check()?;
            let mut wrong = index.signs(&example.question);
            let right = wrong.swap_remove(example.reply);
            let promise = |signs: &Signs| signs[..5].iter().sum::<f32>();
            wrong.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
            if wrong.len() > RIVALS {
                let any = run.rng(number as u64).random_range(RIVALS - 1..wrong.len());
                wrong[RIVALS - 1] = wrong[any];
                wrong.truncate(RIVALS);
            }
            Ok(Case { right: (number % STRANGER != 0).then_some(right), wrong })
        };
        let numbered = fold.par_iter().zip(cases.len() + 1..MOST_CASES + 1);
        cases.extend(numbered.map(case).collect::<Result<Vec<_>>>()?);
    }
    Ok(cases)
}

impl Evolved {
    pub fn fit(replies: &[String], examples: &[Example], run: &Run) -> Result<Self> {
        let index = index_of(replies, examples);
        ensure!(!index.is_empty(), Input, "the questions have no words to learn from");
        let cases = cases(replies, examples, run)?;
        let settings = Settings { hidden: vec![4], ..Settings::new(Method::Cma, SIGNS, 1) };
        let goal = Goal { generations: Some(GENERATIONS), fitness: None };
        let judge = |network: &Network, _| fitness(network, &cases);
        let mut population = Population::new(&settings, run.seed())?;
        let network = population.evolve(goal, &run.share(0.8), &judge, &mut |_| ())?.clone();
        Ok(Self { network, index: index.into() })
    }

    /// Each message's margin for each reply.
    pub fn margins(
        &self,
        replies: &[String],
        examples: &[Example],
        messages: &[&str],
        run: &Run,
    ) -> Result<Vec<Vec<f64>>> {
        let index = self.index.get_or_init(|| index_of(replies, examples));
        let margins = messages.par_iter().map(|message| {
            run.check()?;
            let mut state = self.network.state();
            let odds = index.signs(message).into_iter();
            let odds = odds.map(|signs| f64::from(log_odds(&self.network, &mut state, &signs)));
            let margins = Vec::from_iter(odds.map(|own| own / USUAL_SLOPE));
            intact(margins.iter().all(|own| own.is_finite()), "its network overflows")?;
            Ok(margins)
        });
        margins.collect()
    }

    pub fn validate(&self) -> Result<()> {
        self.network.validate()?;
        let shape = [self.network.inputs(), self.network.outputs()];
        intact(shape == [SIGNS, 1], "its network has the wrong shape")
    }
}
