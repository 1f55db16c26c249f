//! Answers from pairs of a question and its reply: each reply is a class of a text machine.

use std::{collections::HashMap, path::Path, sync::OnceLock};

use gumption_automl::{Fitted, Recipe};
use gumption_core::{Error, Result, Run, ensure, random::SliceRandom};
use gumption_model::{
    Dataset, Encoder, Fold, Predictor, Signature, Task, TextUse, best_step,
    file::{self, intact},
    texts_of,
};
use gumption_read::ReadOptions;
use gumption_table::{Column, Kind, Table};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    files::{load, name_of, placed, read_table, save},
    problem::find,
};

pub(crate) const KIND: &str = "chat model";
const COLUMN: &str = "question";
const MOST_REPLIES: usize = 5000;
/// What a reply's own words count for beside a question, and what a correction does.
const REPLY_WEIGHT: f64 = 0.5;
const CORRECTION_WEIGHT: f64 = 3.0;
/// One in so many of each reply's questions is held out, to see how sure a right answer is.
const HELD_OUT: usize = 6;
const FEWEST_HELD_OUT: usize = 50;
/// The share of those that would get no answer.
const UNANSWERED: f64 = 0.04;
/// A message must raise a reply's margin by this much above that of an empty one.
const LEAST_LIFT: f64 = 0.15;
/// From margins to log odds, until there are questions enough to measure that.
const USUAL_SLOPE: f64 = 6.0;

/// Questions, each with its reply.
#[derive(Debug, Clone, Default)]
pub struct Pairs {
    /// In order.
    pub pairs: Vec<[String; 2]>,
    /// How they were read.
    pub notes: Vec<String>,
}

impl Pairs {
    /// Reads two columns of a table: those named, or else those with the usual names, or else the first two.
    pub fn read(
        path: &Path,
        names: [Option<&str>; 2],
        reading: &ReadOptions,
        run: &Run,
    ) -> Result<Self> {
        const USUAL: [&[&str]; 2] = [
            &["question", "questions", "q", "query", "message", "text", "utterance", "prompt"],
            &[
                "reply", "replies", "answer", "answers", "a", "response", "intent", "category",
                "label",
            ],
        ];
        let loaded = read_table(path, reading, run)?;
        let table = &loaded.table;
        ensure!(table.rows() > 0, Input, "{} has no pairs", name_of(path));
        let all = Vec::from_iter(
            table.columns().iter().filter(|own| own.values.missing() < table.rows()),
        );
        let named = |side: usize| match names[side] {
            Some(name) => find(table, name).map(Some).map_err(|cause| placed(path, cause)),
            None => Ok(USUAL[side].iter().find_map(|usual| {
                all.iter().copied().find(|own| own.name.eq_ignore_ascii_case(usual))
            })),
        };
        let other = |own: &Column| {
            all.iter().copied().find(|other| other.name != own.name && all.len() == 2)
        };
        let found = match (named(0)?, named(1)?) {
            (Some(question), reply) => {
                reply.or_else(|| other(question)).map(|reply| [question, reply])
            }
            (None, Some(reply)) => other(reply).map(|question| [question, reply]),
            (None, None) => all.first().and_then(|&first| Some([first, other(first)?])),
        };
        let unclear = || {
            placed(path, Error::Input("it is not clear which columns hold the pairs\nhelp: name them with --question and --reply".into()))
        };
        let [questions, replies] = found
            .filter(|own| own[0].name != own[1].name && own[0].kind != Kind::Number)
            .ok_or_else(unclear)?
            .map(texts_of);
        let pairs = questions.iter().zip(replies.iter()).map(|own| [own.0.into(), own.1.into()]);
        Ok(Self {
            pairs: pairs.collect(),
            notes: loaded.notes.iter().map(ToString::to_string).collect(),
        })
    }
}

/// One reply that could be meant.
#[derive(Debug, Clone, Serialize)]
pub struct Reply<'a> {
    /// Its text.
    pub reply: &'a str,
    /// Its share of the belief. What the replies leave goes to there being none.
    pub confidence: f64,
}

/// What a [`Chat`] makes of a message.
#[derive(Debug, Clone, Serialize)]
pub struct Answer<'a> {
    /// The best reply, or `None` if it does not know.
    pub reply: Option<&'a str>,
    /// The best replies, even then.
    pub ranked: Vec<Reply<'a>>,
}

/// How a [`Chat`] does on some pairs. Each figure is a share of them all.
#[derive(Debug, Clone, Serialize)]
pub struct ChatScore {
    /// Their number.
    pub pairs: usize,
    /// It gave the right reply.
    pub right: f64,
    /// It gave another.
    pub wrong: f64,
    /// It did not know.
    pub unknown: f64,
    /// The right reply was among its first three.
    pub in_first_three: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Example {
    question: String,
    reply: usize,
    weight: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Machine {
    encoder: Encoder,
    model: Fitted,
}

/// It ranks known replies for a new message. Its file holds every question and reply.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Chat {
    replies: Vec<String>,
    examples: Vec<Example>,
    machine: Machine,
    /// The margin below which it does not know, as held-out questions showed it.
    least_margin: f64,
    slope: f64,
    /// The replies of each question, by its [`essence`].
    #[serde(skip)]
    known: OnceLock<HashMap<String, Vec<usize>>>,
}

/// What two spellings of one question share.
fn essence(question: &str) -> String {
    question.chars().filter(|own| own.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Machine {
    /// Learns from the examples but those `held` out, and returns the slope that suits those.
    fn fit(
        replies: &[String],
        examples: &[Example],
        held: &[u32],
        run: &Run,
    ) -> Result<(Self, f64)> {
        ensure!(
            replies.len() > 1,
            Input,
            "it takes two different replies to learn from, and there are {}",
            replies.len()
        );
        ensure!(
            replies.len() <= MOST_REPLIES,
            Input,
            "there are {} different replies; the limit is {MOST_REPLIES}",
            replies.len()
        );
        let own = examples.iter().map(|own| (&*own.question, own.reply, own.weight));
        let rows = Vec::from_iter(
            own.chain(replies.iter().zip(0..).map(|(text, at)| (&**text, at, REPLY_WEIGHT))),
        );
        // A reply is often a name such as `lost_card`.
        let texts = Column::texts(COLUMN, rows.iter().map(|row| row.0.replace('_', " ")));
        let encoder = Encoder::fit_with(&[&texts], TextUse::Weights, run).0;
        run.check()?;
        ensure!(encoder.has_text(), Input, "the questions have no words to learn from");
        let x = encoder.encode_within(&Table::new(vec![texts]).map_err(Error::Input)?, run)?.0;
        let signature =
            Signature { features: encoder.features(), task: Task::Classes(replies.len()) };
        let mut data = Dataset::new(x, rows.iter().map(|row| row.1 as f64).collect(), signature)?;
        (data.weights, data.terms) =
            (Some(rows.iter().map(|row| row.2).collect()), encoder.terms());
        // In a short list, a word that one question has is the best sign of it.
        data.terms.iter_mut().for_each(|terms| terms.fewest_rows = 1);
        let train =
            Vec::from_iter((0..rows.len() as u32).filter(|row| held.binary_search(row).is_err()));
        let mut fit =
            Recipe::TextSvm(Default::default()).fit(&Fold::new(&data, &train, held), run)?;
        if !held.is_empty() {
            fit.model.settle(best_step(&[&fit.curve]));
        }
        let slope =
            if let Fitted::TextSvm(model) = &fit.model { model.slope() } else { USUAL_SLOPE };
        Ok((Self { encoder, model: fit.model }, slope))
    }

    /// Each message's margin for each reply.
    fn margins(&self, messages: &[&str], run: &Run) -> Result<Vec<Vec<f64>>> {
        let Fitted::TextSvm(model) = &self.model else {
            return Err(file::damaged("it has no text machine"));
        };
        let x = self.encoder.encode_text(
            0,
            messages.iter().map(|own| own.replace('_', " ")).collect(),
            run,
        )?;
        let margins = (0..x.rows()).into_par_iter().map(|row| {
            match &model.scores(&x.slice(row..row + 1))[..] {
                &[second] => vec![-second, second],
                all => all.into(),
            }
        });
        Ok(margins.collect())
    }
}

fn highest(margins: &[f64]) -> f64 {
    margins.iter().copied().fold(f64::MIN, f64::max)
}

impl Chat {
    /// Learns on the current thread pool. A pair with a blank side is passed over.
    pub fn learn(pairs: &[[String; 2]], run: &Run) -> Result<Self> {
        let (replies, examples) = numbered(whole(pairs));
        let (mut held, mut met) =
            (Vec::from_iter(0..examples.len() as u32), vec![0; replies.len()]);
        held.shuffle(&mut run.rng(1));
        held.retain(|&at| {
            met[examples[at as usize].reply] += 1;
            met[examples[at as usize].reply] % HELD_OUT == 0
        });
        held.sort_unstable();
        let trial = || -> Result<[f64; 2]> {
            if held.len() < FEWEST_HELD_OUT {
                return Ok([f64::MIN, USUAL_SLOPE]);
            }
            let (machine, slope) = Machine::fit(&replies, &examples, &held, run)?;
            let questions = Vec::from_iter(held.iter().map(|&at| &*examples[at as usize].question));
            let mut best =
                Vec::from_iter(machine.margins(&questions, run)?.iter().map(|own| highest(own)));
            best.sort_by(f64::total_cmp);
            Ok([best[(UNANSWERED * best.len() as f64) as usize], slope])
        };
        let (machine, trial) = rayon::join(|| Machine::fit(&replies, &examples, &[], run), trial);
        let (machine, [least_margin, slope]) = (machine?.0, trial?);
        Ok(Self { replies, examples, machine, least_margin, slope, known: OnceLock::new() })
    }

    /// Its different replies.
    pub fn replies(&self) -> &[String] {
        &self.replies
    }

    /// The number of its questions.
    pub fn questions(&self) -> usize {
        self.examples.len()
    }

    /// The answer to each message, with up to `top` replies ranked.
    pub fn ask(&self, messages: &[&str], top: usize, run: &Run) -> Result<Vec<Answer<'_>>> {
        let mut margins = self.machine.margins(&[&[""], messages].concat(), run)?;
        let least = self.least_margin.max(highest(&margins.remove(0)) + LEAST_LIFT);
        let known = self.known.get_or_init(|| {
            let mut known = HashMap::<_, Vec<_>>::new();
            for Example { question, reply, .. } in &self.examples {
                known.entry(essence(question)).or_default().push(*reply);
            }
            known
        });
        let answer = |(mut margins, message): (Vec<f64>, &&str)| {
            // A question that it was taught gets what it was taught.
            let lift = highest(&margins).max(least) + 1.0 / self.slope;
            let taught =
                known.get(&essence(message)).filter(|_| message.contains(char::is_alphanumeric));
            if let Some(&best) = taught
                .and_then(|all| all.iter().max_by(|&&a, &&b| margins[a].total_cmp(&margins[b])))
            {
                margins[best] = lift;
            }
            let best = highest(&margins);
            let belief = |margin: f64| (self.slope * (margin - best.max(least))).exp();
            let total = margins.iter().copied().chain([least]).map(belief).sum::<f64>();
            let mut order = Vec::from_iter(0..margins.len());
            order.sort_by(|&a, &b| margins[b].total_cmp(&margins[a]));
            let ranked = order.iter().take(top).map(|&at| Reply {
                reply: &self.replies[at],
                confidence: belief(margins[at]) / total,
            });
            Answer {
                reply: (best >= least).then(|| &*self.replies[order[0]]),
                ranked: ranked.collect(),
            }
        };
        Ok(margins.into_iter().zip(messages).map(answer).collect())
    }

    /// Learns that a question has this reply, which may be new, in place of any that it had.
    pub fn teach(&mut self, question: &str, reply: &str, run: &Run) -> Result<()> {
        let (key, reply) = (essence(question), reply.trim());
        ensure!(
            !key.is_empty() && !reply.is_empty(),
            Input,
            "a correction needs a question and a reply"
        );
        let kept = self.examples.iter().filter(|own| essence(&own.question) != key);
        let kept = kept.map(|own| (&*own.question, &*self.replies[own.reply], own.weight));
        // A reply that has lost its last question is forgotten.
        let (replies, examples) =
            numbered(kept.chain([(question.trim(), reply, CORRECTION_WEIGHT)]));
        self.machine = Machine::fit(&replies, &examples, &[], run)?.0;
        (self.replies, self.examples, self.known) = (replies, examples, OnceLock::new());
        Ok(())
    }

    /// How it does on pairs that it did not learn from.
    pub fn score(&self, pairs: &[[String; 2]], run: &Run) -> Result<ChatScore> {
        let pairs = Vec::from_iter(whole(pairs));
        ensure!(!pairs.is_empty(), Input, "there are no pairs to test on");
        let answers = self.ask(&Vec::from_iter(pairs.iter().map(|own| own.0)), 3, run)?;
        let share = |holds: fn(&Answer, &str) -> bool| {
            answers.iter().zip(&pairs).filter(|(answer, pair)| holds(answer, pair.1)).count() as f64
                / pairs.len() as f64
        };
        Ok(ChatScore {
            pairs: pairs.len(),
            right: share(|own, right| own.reply == Some(right)),
            wrong: share(|own, right| own.reply.is_some_and(|own| own != right)),
            unknown: share(|own, _| own.reply.is_none()),
            in_first_three: share(|own, right| own.ranked.iter().any(|own| own.reply == right)),
        })
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::seal_as(KIND, self)
    }

    /// Reads the bytes of its file. Damage of any kind is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let chat: Self = file::unseal_as(KIND, bytes)?;
        let (Machine { encoder, model }, replies) = (&chat.machine, chat.replies.len());
        let are_known = chat
            .examples
            .iter()
            .all(|own| own.reply < replies && own.weight > 0.0 && own.weight < 1e6);
        intact(replies > 1 && are_known, "its replies make no sense")?;
        intact(
            chat.least_margin.is_finite() && (0.1..100.0).contains(&chat.slope),
            "its confidence makes no sense",
        )?;
        encoder.validate()?;
        model
            .validate(&Signature { features: encoder.features(), task: Task::Classes(replies) })?;
        Ok(chat)
    }

    /// Writes its file. Whatever was there stays until the new file is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        save(path.as_ref(), &self.to_bytes())
    }

    /// Reads its file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), Self::from_bytes)
    }
}

/// The pairs that have both sides, each with a weight of 1.
fn whole(pairs: &[[String; 2]]) -> impl Iterator<Item = (&str, &str, f64)> {
    pairs
        .iter()
        .map(|[question, reply]| (question.trim(), reply.trim(), 1.0))
        .filter(|own| !own.0.is_empty() && !own.1.is_empty())
}

/// The different replies of some weighted pairs, and the pairs by those.
fn numbered<'a>(
    pairs: impl Iterator<Item = (&'a str, &'a str, f64)>,
) -> (Vec<String>, Vec<Example>) {
    let (mut places, mut replies) = (HashMap::new(), Vec::new());
    let examples = Vec::from_iter(pairs.map(|(question, reply, weight)| {
        let reply = *places.entry(reply).or_insert_with(|| {
            replies.push(reply.to_owned());
            replies.len() - 1
        });
        Example { question: question.into(), reply, weight }
    }));
    (replies, examples)
}
