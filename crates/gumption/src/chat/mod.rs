//! Answers from pairs of a question and its reply.

mod evolved;
mod machine;
mod pairs;
mod phrases;

use std::{collections::HashMap, path::Path, str::FromStr, sync::OnceLock};

use gumption_core::{Error, Result, Run, ensure, random::SliceRandom, words};
use gumption_model::file::{self, intact};
use serde::{Deserialize, Serialize};

use crate::files::{load, save};
use evolved::Evolved;
use machine::Machine;
pub use pairs::Pairs;

pub(crate) const KIND: &str = "chat model";
const MOST_REPLIES: usize = 5000;
/// What a correction counts for beside a question.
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

/// How a [`Chat`] ranks its replies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ChatMethod {
    /// Each reply is a class of a linear machine on words and spellings.
    #[default]
    Svm,
    /// An evolved network weighs what the message's phrases say for each reply.
    Evolved,
}

impl ChatMethod {
    /// Every method, the default first.
    pub const ALL: [Self; 2] = [Self::Svm, Self::Evolved];

    /// What the command and Python call it.
    pub fn name(self) -> &'static str {
        ["svm", "evolved"][self as usize]
    }
}

impl FromStr for ChatMethod {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|own| own.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let help = words::choices(name, &Self::ALL.map(Self::name));
            Error::Usage(format!("there is no method called `{name}`\n{help}"))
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

/// It ranks known replies for a new message. Its file holds every question and reply.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Chat {
    replies: Vec<String>,
    examples: Vec<Example>,
    /// It has either this or the next.
    machine: Option<Machine>,
    #[serde(default)]
    evolved: Option<Evolved>,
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

fn highest(margins: &[f64]) -> f64 {
    margins.iter().copied().fold(f64::MIN, f64::max)
}

impl Chat {
    /// Learns on the current thread pool. A pair with a blank side is passed over.
    pub fn learn(pairs: &[[String; 2]], run: &Run) -> Result<Self> {
        Self::learn_by(ChatMethod::default(), pairs, run)
    }

    /// As [`Chat::learn`], by any method.
    pub fn learn_by(method: ChatMethod, pairs: &[[String; 2]], run: &Run) -> Result<Self> {
        let (replies, examples) = numbered(whole(pairs));
        let fit = |held: &[u32]| Self::fit(method, replies.clone(), examples.clone(), held, run);
        // An evolved network holds questions out by itself, and so learns when not to answer.
        if method == ChatMethod::Evolved {
            return fit(&[]);
        }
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
            let chat = fit(&held)?;
            let questions = Vec::from_iter(held.iter().map(|&at| &*examples[at as usize].question));
            let mut best =
                Vec::from_iter(chat.margins(&questions, run)?.iter().map(|own| highest(own)));
            best.sort_by(f64::total_cmp);
            Ok([best[(UNANSWERED * best.len() as f64) as usize], chat.slope])
        };
        let (chat, trial) = rayon::join(|| fit(&[]), trial);
        let (chat, [least_margin, slope]) = (chat?, trial?);
        Ok(Self { least_margin, slope, ..chat })
    }

    /// A machine does not learn from the examples that are `held` out, but takes its slope from them.
    fn fit(
        method: ChatMethod,
        replies: Vec<String>,
        examples: Vec<Example>,
        held: &[u32],
        run: &Run,
    ) -> Result<Self> {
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
        let (machine, evolved, slope) = match method {
            ChatMethod::Svm => {
                let (machine, slope) = Machine::fit(&replies, &examples, held, run)?;
                (Some(machine), None, slope)
            }
            ChatMethod::Evolved => {
                (None, Some(Evolved::fit(&replies, &examples, run)?), USUAL_SLOPE)
            }
        };
        let (least_margin, known) = (f64::MIN, OnceLock::new());
        Ok(Self { replies, examples, machine, evolved, least_margin, slope, known })
    }

    /// Each message's margin for each reply.
    fn margins(&self, messages: &[&str], run: &Run) -> Result<Vec<Vec<f64>>> {
        match (&self.machine, &self.evolved) {
            (Some(machine), _) => machine.margins(messages, run),
            (_, Some(evolved)) => evolved.margins(&self.replies, &self.examples, messages, run),
            _ => Err(file::damaged("it has no way to rank its replies")),
        }
    }

    /// How it ranks its replies.
    pub fn method(&self) -> ChatMethod {
        if self.machine.is_some() { ChatMethod::Svm } else { ChatMethod::Evolved }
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
        let mut margins = self.margins(&[&[""], messages].concat(), run)?;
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
        let taught = Self::fit(self.method(), replies, examples, &[], run)?;
        *self = Self { least_margin: self.least_margin, slope: self.slope, ..taught };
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
        let replies = chat.replies.len();
        let are_known = chat
            .examples
            .iter()
            .all(|own| own.reply < replies && own.weight > 0.0 && own.weight < 1e6);
        intact(replies > 1 && are_known, "its replies make no sense")?;
        intact(
            chat.least_margin.is_finite() && (0.1..100.0).contains(&chat.slope),
            "its confidence makes no sense",
        )?;
        intact(
            chat.machine.is_some() != chat.evolved.is_some(),
            "it needs one way to rank replies",
        )?;
        chat.machine.iter().try_for_each(|machine| machine.validate(replies))?;
        chat.evolved.iter().try_for_each(Evolved::validate)?;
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
