//! `gumption chat`.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
    time::Instant,
};

use clap::Args;
use gumption::{Answer, Cancel, ChatMethod, ChatScore, Error, Lock, Pairs, Result, Run, Threads};
use gumption_core::words::percent;
use serde_json::json;

use crate::{
    args::{Common, Reading},
    saving::model_output,
    show::{self, counted},
    sink::{Sink, say},
    update::replace,
};

/// Enough of a file to tell a model from a table.
const HEAD_BYTES: u64 = 64;
const TEACH: &str = "/teach ";

#[derive(Debug, Args)]
pub struct Chat {
    /// A table of questions and their replies, or a model that --out saved from one
    source: PathBuf,
    /// A message to answer [default: each line of standard input]
    message: Option<String>,
    /// Learn that MESSAGE has this reply, and save the model
    #[arg(long, value_name = "REPLY", requires = "message", allow_hyphen_values = true)]
    teach: Option<String>,
    /// Rank this many replies [default: the best alone, or 3 in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Score it on these pairs
    #[arg(long, value_name = "FILE", conflicts_with = "message")]
    test: Option<PathBuf>,
    /// svm, or evolved: a network that weighs the message's phrases [default: svm]
    #[arg(long)]
    method: Option<ChatMethod>,
    /// Score every method on the pairs of --test
    #[arg(long, requires = "test", conflicts_with_all = ["method", "out"])]
    compare: bool,
    /// The column of questions [default: by its name, or else the first]
    #[arg(long, value_name = "COL")]
    question: Option<String>,
    /// The column of replies [default: by its name, or else the second]
    #[arg(long, value_name = "COL")]
    reply: Option<String>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    reading: Reading,
}

impl Chat {
    fn pairs(&self, path: &Path, run: &Run) -> Result<Vec<[String; 2]>> {
        let names = [self.question.as_deref(), self.reply.as_deref()];
        let Pairs { pairs, notes } = Pairs::read(path, names, &self.reading.options(&[]), run)?;
        notes.iter().for_each(|note| say("note", note));
        Ok(pairs)
    }
}

/// The error for a chat model that was given to another command.
pub fn misplaced() -> Error {
    Error::Usage(
        "this is a chat model\nhelp: `gumption chat` asks it, and its --test scores it".into(),
    )
}

fn is_model(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = || File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head);
    path.is_file() && { read }().is_ok() && gumption::is_model(&head)
}

pub fn run(args: &Chat, cancel: &Cancel) -> Result<()> {
    Threads::new(args.common.threads)?.install(|| talk(args, &args.common.start(cancel)))
}

fn talk(args: &Chat, run: &Run) -> Result<()> {
    let (is_saved, out) = (is_model(&args.source), args.common.out.as_deref());
    let inputs = Vec::from_iter(
        args.test.iter().chain((!is_saved).then_some(&args.source)).map(|own| &**own),
    );
    out.iter().try_for_each(|path| model_output(path, &inputs).map(drop))?;
    let home = out.or(is_saved.then_some(&args.source));
    if args.teach.is_some() && home.is_none() {
        return Err(Error::Usage("a correction needs a model to stay in; add --out".into()));
    }
    if is_saved && (args.compare || args.method.is_some()) {
        let help = "help: give the table that it learned from";
        return Err(Error::Usage(format!("a saved model keeps its method\n{help}")));
    } else if let Some(test) = args.test.as_ref().filter(|_| args.compare) {
        return compare(args, test, run);
    }
    let method = args.method.unwrap_or_default();
    let mut chat = match is_saved {
        true => gumption::Chat::load(&args.source)?,
        false => gumption::Chat::learn_by(method, &args.pairs(&args.source, run)?, run)?,
    };
    let (mut result, mut lines) = (json!({}), Vec::new());
    if let Some(path) = out.filter(|&path| !is_saved || path != args.source) {
        lines.push(replace(path, &chat.to_bytes(), &inputs)?);
    }
    match (&args.message, &args.teach, &args.test) {
        (Some(message), Some(reply), _) => teach(&mut chat, [message, reply], home, run)?,
        (Some(message), None, _) => return answer(args, &chat, message, run),
        (_, _, Some(path)) => {
            let score = chat.score(&args.pairs(path, run)?, run)?;
            lines.insert(0, score_text(&score));
            result["test"] = json!(score);
        }
        _ if out.is_none() => return converse(args, chat, home, run),
        _ => {}
    }
    let (questions, replies) = (chat.questions(), chat.replies().len());
    (result["questions"], result["replies"]) = (questions.into(), replies.into());
    result["method"] = chat.method().name().into();
    result["model"] = json!(home.map(|path| path.display().to_string()));
    lines.insert(0, format!("It knows {} and {replies} replies.", counted(questions, "question")));
    Sink::open(None, &[])?.deliver(args.common.json, &result, || lines.join("\n"))
}

fn compare(args: &Chat, test: &Path, run: &Run) -> Result<()> {
    let (pairs, test) = (args.pairs(&args.source, run)?, args.pairs(test, run)?);
    let (mut entries, mut rows) = (Vec::new(), Vec::new());
    for method in ChatMethod::ALL {
        let start = Instant::now();
        let chat = gumption::Chat::learn_by(method, &pairs, run)?;
        let (seconds, score) = (start.elapsed().as_secs_f64(), chat.score(&test, run)?);
        entries.push(json!({"method": method.name(), "fit_seconds": seconds, "test": score}));
        let shares = [score.right, score.wrong, score.unknown, score.in_first_three].map(percent);
        rows.push([&[method.name().into()], &shares[..], &[format!("{seconds:.2}")]].concat());
    }
    let heads = ["method", "right", "wrong", "unknown", "in first three", "fit s"];
    let text = || show::table(&heads, 1..6, rows);
    Sink::open(None, &[])?.deliver(args.common.json, &json!({"methods": entries}), text)
}

/// The model is read again under a lock, so that no one else's correction is lost.
fn teach(
    chat: &mut gumption::Chat,
    [question, reply]: [&str; 2],
    home: Option<&Path>,
    run: &Run,
) -> Result<()> {
    let Some(home) = home else { return chat.teach(question, reply, run) };
    let _turn = Lock::wait(home, run)?;
    *chat = gumption::Chat::load(home)?;
    chat.teach(question, reply, run)?;
    chat.save(home)
}

fn converse(args: &Chat, mut chat: gumption::Chat, home: Option<&Path>, run: &Run) -> Result<()> {
    if io::stdin().is_terminal() {
        say("note", "type a message; `/teach REPLY` corrects the last answer, and Ctrl-D ends");
    }
    let mut last = None;
    for line in io::stdin().lines() {
        let line =
            line.map_err(|cause| Error::Input(format!("cannot read standard input: {cause}")))?;
        match (line.strip_prefix(TEACH), &last) {
            (None, _) => answer(args, &chat, last.insert(line), run)?,
            (Some(_), None) => say("note", "there is no answer to correct yet"),
            (Some(reply), Some(question)) => match teach(&mut chat, [question, reply], home, run) {
                Ok(()) if home.is_some() => say("note", "learned and saved"),
                Ok(()) => say(
                    "note",
                    "learned until this ends; a model saved with --out keeps its corrections",
                ),
                Err(cause) => say("error", &cause.to_string()),
            },
        }
    }
    Ok(())
}

fn answer(args: &Chat, chat: &gumption::Chat, message: &str, run: &Run) -> Result<()> {
    let answer = &chat.ask(&[message], args.top.unwrap_or(3), run)?[0];
    let text = match args.common.json {
        true => json!(answer).to_string(),
        false => show::printable(&answer_text(answer, args.top.is_some())),
    };
    Sink::open(None, &[])?.write(format!("{text}\n").as_bytes())
}

fn answer_text(Answer { reply, ranked }: &Answer, is_ranked: bool) -> String {
    let rows = ranked.iter().map(|own| vec![percent(own.confidence), own.reply.into()]);
    let table =
        is_ranked.then(|| format!("\n\n{}", show::table(&["confidence", "reply"], [0], rows)));
    format!("{}{}", reply.unwrap_or("I do not know."), table.unwrap_or_default())
}

fn score_text(&ChatScore { pairs, right, wrong, unknown, in_first_three }: &ChatScore) -> String {
    let [right, wrong, unknown, near] =
        [right, wrong, unknown, in_first_three].map(|own| format!("{:.1}%", 100.0 * own));
    format!(
        "Of {}, it answered {right} rightly and {wrong} wrongly, and did not know {unknown}. The right reply was among its first three for {near}.",
        counted(pairs, "test message")
    )
}
