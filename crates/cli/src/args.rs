//! The command line, and its translation into typed settings.

use std::{path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum};
use gumption::{
    Cancel, Criterion, Device, Direction, ExportFormat, Format, Kind, MediaOptions, Metric,
    ReadOptions, Run, Setting, Spelling, TaskKind,
};

use crate::{
    chat::Chat,
    concept::Concept,
    explain::Explain,
    net::Net,
    no_labels::{Anomalies, Cluster},
    ship::{Export, Serve},
    update::Update,
};

/// Learns the best model for a table within a time budget, and says how it compares.
#[derive(Debug, Parser)]
#[command(name = "gumption", version, max_term_width = 100)]
#[command(after_help = "Example:\n  gumption learn penguins.csv --target species")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show how a table is read: its rows, and each column's kind
    #[command(after_help = "Example:\n  gumption describe penguins.csv")]
    Describe(Describe),
    /// Compare learners on a table, texts, mail, pictures or recordings, combine the best and save the model
    #[command(
        after_help = "Examples:\n  gumption learn penguins.csv --target species --time 10s\n  gumption learn photos/ --time 5m"
    )]
    Learn(Box<Learn>),
    /// Write a model's prediction for each row, as CSV
    #[command(after_help = "Example:\n  gumption predict penguins.gum new.csv --keep island")]
    Predict(Predict),
    /// Score a model on rows whose answers are known
    #[command(after_help = "Example:\n  gumption evaluate penguins.gum test.csv")]
    Evaluate(Evaluate),
    /// Say what a model relies on and for whom it errs, or why a row gets its answer
    #[command(
        after_help = "Examples:\n  gumption explain penguins.gum penguins.csv --by sex\n  gumption explain penguins.gum penguins.csv --row 7"
    )]
    Explain(Box<Explain>),
    /// Write a model, preprocessing included, as ONNX, SQL or Prolog
    #[command(
        after_help = "Example:\n  gumption export penguins.gum --to sql --table penguins --out penguins.sql"
    )]
    Export(Export),
    /// Answer over HTTP, in JSON
    #[command(after_help = "Example:\n  gumption serve penguins.gum --port 8000")]
    Serve(Serve),
    /// Teach a model more rows, without the old ones
    #[command(
        after_help = "Examples:\n  gumption update penguins.gum more.csv\n  gumption update spam.gum - --label spam < message.eml"
    )]
    Update(Update),
    /// Answer messages from a table of questions and their replies
    #[command(
        after_help = "Examples:\n  gumption chat faq.csv --out faq.gum\n  gumption chat faq.gum \"where is my parcel?\""
    )]
    Chat(Chat),
    /// Find every conjunction that fits some examples, and what to ask next
    #[command(after_help = "Example:\n  gumption concept days.csv --target enjoyed")]
    Concept(Concept),
    /// Find groups of similar rows, and describe each in a rule
    #[command(
        after_help = "Example:\n  gumption cluster penguins.csv --ignore species --report groups.html"
    )]
    Cluster(Box<Cluster>),
    /// Rank the rows by how odd they are, and name the columns that make them so
    #[command(after_help = "Example:\n  gumption anomalies penguins.csv --top 5")]
    Anomalies(Box<Anomalies>),
    /// Learn hidden Markov models, and find the hidden states of sequences
    #[command(subcommand)]
    Hmm(crate::hmm::Hmm),
    /// Tell a machine's state from its sensors, in recordings or live
    #[command(subcommand)]
    Monitor(crate::monitor::Monitor),
    /// Take the spectra of recordings, and find the edges of pictures
    #[command(subcommand)]
    Signal(crate::signal::Signal),
    /// Train autoencoders and GANs, and generate from them
    #[command(subcommand)]
    Net(Net),
    /// Diagnose, decide and learn with Bayesian networks
    #[command(subcommand)]
    Bayes(Box<crate::bayes::Bayes>),
    /// Run a fuzzy controller that is written in FCL
    #[command(
        after_help = "Examples:\n  gumption fuzzy fan.fcl --input temperature=27 humidity=65 --report fan.html\n  gumption fuzzy fan.fcl readings.csv --why"
    )]
    Fuzzy(Box<crate::fuzzy::Fuzzy>),
    /// Run, explain and learn rules: Prolog, Datalog and more
    #[command(subcommand)]
    Logic(Box<crate::logic::Logic>),
    /// Solve a schedule, a FlatZinc model, a CNF formula or a colouring, or prove that nothing can
    #[command(
        after_help = "Examples:\n  gumption solve tasks.csv --report plan.html\n  gumption solve queens.fzn --time 30s"
    )]
    Solve(Box<crate::solve::Solve>),
    /// Find a plan for a task in PDDL, or check one
    #[command(
        after_help = "Examples:\n  gumption plan domain.pddl problem.pddl --optimal\n  gumption plan domain.pddl problem.pddl --validate plan.txt"
    )]
    Plan(Box<crate::plan::Plan>),
    /// Find shortest routes on a grid, a road network or any table of edges
    #[command(
        after_help = "Examples:\n  gumption route roads.csv --from Depot --to School --report route.html\n  gumption route arena.map --scenarios arena.map.scen"
    )]
    Route(Box<crate::route::Route>),
    /// Solve a sliding puzzle by any of twelve methods of search, or compare them
    #[command(after_help = "Example:\n  gumption puzzle 8 6 7 2 5 4 3 0 1 --compare")]
    Puzzle(crate::puzzle::Puzzle),
    /// Find, count or list the places where a pattern occurs in a graph
    #[command(after_help = "Example:\n  gumption match triangle.csv friends.csv --count")]
    Match(Box<crate::matching::Match>),
    /// Play, solve and learn two-player games, and rate their players
    #[command(subcommand)]
    Game(Box<crate::game::Command>),
    /// Tune any program's parameters, or find a short tour
    #[command(subcommand)]
    Optimize(Box<crate::optimize::Optimize>),
    /// Find a formula for a column of a table
    Formula(Box<crate::formula::Formula>),
    /// Train agents by trial and reward, and replay them
    #[command(subcommand)]
    Agent(Box<crate::agent::Agent>),
    /// Simulate a flock or a herd
    Swarm(Box<crate::swarm::Swarm>),
    /// Share out tasks by bidding, or bargain over several issues
    Negotiate(Box<crate::negotiate::Negotiate>),
    /// List the learners, their families and their default settings
    Learners(Learners),
}

#[derive(Debug, Args)]
pub struct Describe {
    /// The table, or - for standard input
    pub data: PathBuf,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub kinds: Kinds,
}

#[derive(Debug, Args)]
pub struct Learners {
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct Learn {
    /// The table, or - for standard input; or a folder with a folder of texts, mail, pictures or recordings for each class; or an IDX file
    pub data: PathBuf,
    /// The column to predict; a table needs it
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    pub target: Option<String>,
    /// binary, multiclass or regression [default: guessed]
    #[arg(long)]
    pub task: Option<TaskKind>,
    /// For classes: log_loss (default), auc, accuracy, balanced_accuracy, precision, recall, f1.
    /// For numbers: rmse (default), mae, r2, poisson, quantile:LEVEL
    #[arg(long)]
    pub metric: Option<Metric>,
    /// Of two classes, the one whose precision and recall matter [default: the true, higher or rarer one]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    pub positive: Option<String>,
    /// A column not to learn from; may be repeated
    #[arg(long, value_name = "COL")]
    pub ignore: Vec<String>,
    /// A column that says how much each row counts
    #[arg(long, value_name = "COL")]
    pub weight: Option<String>,
    /// Make predictions rise or fall with a number column; may be repeated
    #[arg(long, value_name = "COL=up|down", value_parser = column_direction)]
    pub monotone: Vec<(String, Direction)>,
    /// Write a page with the leaderboard and charts to this HTML file
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,

    /// Return the best model that a person can read whole, and print it
    #[arg(long, help_heading = "The model")]
    pub readable: bool,
    /// Return the best learner's one model, in place of an ensemble
    #[arg(long, conflicts_with = "readable", help_heading = "The model")]
    pub single: bool,
    /// Keep to learners that can be exported as onnx or as sql
    #[arg(long, value_name = "FORMAT", help_heading = "The model")]
    pub exportable: Option<ExportFormat>,
    /// Keep to learners that `update` can teach, and leave room for new words
    #[arg(long, help_heading = "The model")]
    pub updatable: bool,
    /// The largest that the saved model may be, as in 500kB or 2MB
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "The model")]
    pub max_size: Option<usize>,
    /// The longest that the model may take to answer one row, as in 50us or 1ms
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "The model")]
    pub max_latency: Option<Duration>,
    /// With 95% confidence, flag under this share of the rows that are not --positive
    #[arg(long, value_name = "RATE", help_heading = "The model")]
    pub max_false_positive_rate: Option<f64>,
    /// Give the cheapest answer, by a table with a row for each true class and a column for each answer
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "max_false_positive_rate",
        help_heading = "The model"
    )]
    pub costs: Option<PathBuf>,
    /// Prolog rules that forbid or force a class, or bound a number; every answer keeps them
    #[arg(long, value_name = "FILE", help_heading = "The model")]
    pub rules: Option<PathBuf>,
    /// Keep up to this many training rows in the model, for `explain` to show
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "The model")]
    pub keep_cases: usize,

    /// Never split rows that are equal in this column between training and validation
    #[arg(long, value_name = "COL", help_heading = "Validation")]
    pub group: Option<String>,
    /// Always train on earlier rows and validate on later ones, by this column
    #[arg(long, value_name = "COL", help_heading = "Validation")]
    pub order_by: Option<String>,
    /// Score the finished model on this file too, whose layout is worked out afresh
    #[arg(long, value_name = "FILE", help_heading = "Validation")]
    pub test: Option<PathBuf>,
    /// Keep this share of the rows out of the search, and score the finished model on them
    #[arg(long, value_name = "SHARE", conflicts_with = "test", help_heading = "Validation")]
    pub holdout: Option<f64>,
    /// List up to this many rows whose targets look wrong
    #[arg(long, value_name = "N", num_args = 0..=1, default_value = "0", default_missing_value = "20", hide_default_value = true, help_heading = "Validation")]
    pub mislabelled: usize,
    /// The number of folds [default: by the size of the table and the budget]
    #[arg(long, value_name = "N", help_heading = "Validation")]
    pub folds: Option<usize>,

    /// Only these learners or families; see `gumption learners`
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Search")]
    pub learners: Vec<String>,
    /// Fix one of a learner's settings; may be repeated
    #[arg(long = "set", value_name = "LEARNER.NAME=VALUE", help_heading = "Search")]
    pub settings: Vec<Setting>,
    /// Try exactly this many candidates, so that the result does not depend on the clock
    #[arg(long, value_name = "N", help_heading = "Search")]
    pub trials: Option<usize>,
    /// Repeat the search that made this model, and get the same model
    #[arg(long, value_name = "MODEL", help_heading = "Search")]
    #[arg(conflicts_with_all = ["trials", "learners", "settings", "folds", "seed", "metric", "readable", "single", "exportable", "updatable", "max_size", "max_latency", "terms", "select_by"])]
    pub replay: Option<PathBuf>,
    /// Where networks are trained: cpu or cuda
    #[arg(long, default_value = "cpu", help_heading = "Search")]
    pub device: Device,

    /// Give every learner only this many terms, chosen inside each fold [default: as suits the learner]
    #[arg(long, value_name = "N", help_heading = "Text")]
    pub terms: Option<usize>,
    /// Rank terms by frequency, chi_squared or mutual_information [default: tuned]
    #[arg(long, value_name = "SCORE", help_heading = "Text")]
    pub select_by: Option<Criterion>,

    /// The table has a row for each step of the recordings that this column names; --order-by orders the steps
    #[arg(long, value_name = "COL", help_heading = "Pictures and recordings")]
    pub sequence: Option<String>,
    /// Shrink pictures until no side is longer than this [default: 64]
    #[arg(long, value_name = "PIXELS", help_heading = "Pictures and recordings")]
    pub side: Option<usize>,
    /// The labels of an IDX file [default: the file beside it]
    #[arg(long, value_name = "FILE", help_heading = "Pictures and recordings")]
    pub labels: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub kinds: Kinds,
}

#[derive(Debug, Args)]
pub struct Predict {
    /// A model saved by `learn`, `cluster` or `anomalies`, or an autoencoder
    pub model: PathBuf,
    /// The table, or - for standard input; or texts, mail, pictures or recordings
    pub data: PathBuf,
    /// Copy this column to the output; may be repeated
    #[arg(long, value_name = "COL")]
    pub keep: Vec<String>,
    /// Add an interval, or a set of classes, that holds the truth in this share of rows
    #[arg(long, value_name = "SHARE")]
    pub coverage: Option<f64>,
    /// Do not put an apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    pub verbatim: bool,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Debug, Args)]
pub struct Evaluate {
    /// A model saved by `learn`
    pub model: PathBuf,
    /// The table, or - for standard input; or labelled texts, mail, pictures or recordings
    pub data: PathBuf,
    /// The labels of an IDX file [default: the file beside it]
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// A column that says how much each row counts
    #[arg(long, value_name = "COL")]
    pub weight: Option<String>,
    /// Write a page with charts to this HTML file
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Debug, Args)]
pub struct Common {
    /// The time for the whole command, as in 30s or 5m [default: 60s for learn and net train, else no limit]
    #[arg(long, value_parser = duration)]
    pub time: Option<Duration>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    /// Write the result, or the model if the command makes one, to this file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

impl Common {
    pub fn start(&self, cancel: &Cancel) -> Run {
        Run::seeded(self.seed)
            .cancelled_by(cancel.clone())
            .within(self.time.unwrap_or(Duration::MAX))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading (each is worked out from the file unless given)")]
pub struct Reading {
    /// csv, arff, libsvm, xlsx, parquet, jsonl, eml, mbox or text
    #[arg(long)]
    format: Option<Format>,
    /// The character between cells, or the word tab or space
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data; the columns are `column 1`, `column 2` and so on
    #[arg(long)]
    no_header: bool,
    /// The lines above the table
    #[arg(long, value_name = "N")]
    skip_rows: Option<usize>,
    /// The text encoding, as in windows-1252
    #[arg(long)]
    encoding: Option<String>,
    /// A workbook's sheet, by name or position
    #[arg(long)]
    sheet: Option<String>,
    /// The decimal mark
    #[arg(long)]
    decimal: Option<Decimal>,
    /// Whether 01/02/2024 starts with the day or the month
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// A cell that means missing, beyond the usual ones; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// A usual missing marker, such as NA, that is a real label here; may be repeated
    #[arg(long, value_name = "VALUE")]
    not_missing: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Kinds {
    /// A column's kind: number, category, boolean, date, identifier or text; may be repeated
    #[arg(long = "kind", value_name = "COL=KIND", value_parser = column_kind)]
    pub given: Vec<(String, Kind)>,
}

impl Reading {
    pub fn for_media(&self) -> MediaOptions {
        MediaOptions { reading: self.options(&[]), ..MediaOptions::default() }
    }

    pub fn options(&self, kinds: &[(String, Kind)]) -> ReadOptions {
        ReadOptions {
            format: self.format,
            delimiter: self.delimiter,
            header: (self.header || self.no_header).then_some(self.header),
            skip_rows: self.skip_rows,
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            spelling: Spelling {
                decimal_comma: self.decimal.map(|mark| mark == Decimal::Comma),
                day_first: self.date_order.map(|order| order == DateOrder::Dmy),
                ..Spelling::default()
            },
            missing: self.missing.clone(),
            not_missing: self.not_missing.clone(),
            kinds: kinds.to_vec(),
            ..ReadOptions::default()
        }
    }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let with_unit = || text.parse::<jiff::SignedDuration>().ok().map(|time| time.as_secs_f64());
    let seconds = text.parse().ok().or_else(with_unit).filter(|&seconds| seconds > 0.0);
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("give a time above zero, as in 500ms, 30s, 5m or 1h".into())
}

fn size(text: &str) -> Result<usize, &'static str> {
    parse_size::parse_size(text)
        .map(|own| own as usize)
        .map_err(|_| "give a size, as in 500kB or 2MB")
}

fn delimiter(text: &str) -> Result<u8, String> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or the word tab or space".into()),
    }
}

fn column_kind(text: &str) -> Result<(String, Kind), String> {
    let (column, kind) = text.rsplit_once('=').ok_or("write COL=KIND, as in zip=category")?;
    Ok((column.into(), kind.parse()?))
}

fn column_direction(text: &str) -> Result<(String, Direction), String> {
    match text.rsplit_once('=') {
        Some((column, "up")) => Ok((column.into(), Direction::Up)),
        Some((column, "down")) => Ok((column.into(), Direction::Down)),
        _ => Err("write COL=up or COL=down".into()),
    }
}

/// `NAME=NUMBER`.
pub fn named_number<T: std::str::FromStr>(text: &str) -> Result<(String, T), String> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(name, value)| Some((name.trim().into(), value.trim().parse().ok()?)));
    parsed.ok_or("write NAME=NUMBER".into())
}
