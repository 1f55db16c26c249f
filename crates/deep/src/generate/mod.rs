//! Autoencoders and generative adversarial networks, of pictures and of a table's rows.

mod codec;
mod designs;
mod train;

use std::{borrow::Cow, fmt, str::FromStr};

use gumption_core::{Error, Result, Run, check_memory, ensure, random};
use gumption_media::{Layout, PictureLayout, Pictures};
use gumption_model::file;
use gumption_neural::{Device, Inputs, Network};
use gumption_table::Table;
use serde::{Deserialize, Serialize};

use codec::Codec;
pub use train::{Options, Trained, train};

/// The kind of network.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Squeezes each example through a short code, and rebuilds it.
    #[default]
    Autoencoder,
    /// Makes new examples.
    Gan,
}

impl FromStr for Method {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word {
            "autoencoder" => Ok(Self::Autoencoder),
            "gan" => Ok(Self::Gan),
            _ => Err(format!("`{word}` is not a method; choose autoencoder or gan")),
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if *self == Self::Gan { "GAN" } else { "autoencoder" })
    }
}

/// What such networks take and give.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub enum Items {
    Pictures(Pictures),
    Rows(Table),
}

impl Items {
    /// The number of pictures or rows.
    pub fn count(&self) -> usize {
        match self {
            Self::Pictures(pictures) => pictures.len(),
            Self::Rows(table) => table.rows(),
        }
    }

    /// Those at some places, which must ascend.
    pub fn select(&self, places: &[u32]) -> Self {
        match self {
            Self::Rows(table) => Self::Rows(table.select(places)),
            Self::Pictures(own) => {
                let cells = places.iter().flat_map(|&at| own.get(at as usize)).copied().collect();
                Self::Pictures(Pictures { layout: own.layout, cells })
            }
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Material {
    /// As they are read and written. The network has its sides rounded to multiples of a grain.
    Pictures(PictureLayout),
    Rows(Codec),
}

/// Items as a network's inputs.
enum Coded<'a> {
    Bytes(Cow<'a, [u8]>),
    Numbers(Vec<f32>),
}

impl Coded<'_> {
    fn inputs(&self) -> Inputs<'_> {
        match self {
            Self::Bytes(cells) => Inputs::Bytes(cells),
            Self::Numbers(cells) => Inputs::Numbers(cells),
        }
    }
}

fn rounded(layout: PictureLayout) -> PictureLayout {
    let side = |length: usize| length.next_multiple_of(designs::GRAIN);
    PictureLayout { height: side(layout.height), width: side(layout.width), ..layout }
}

impl Material {
    fn width(&self) -> usize {
        match self {
            Self::Pictures(layout) => rounded(*layout).cells(),
            Self::Rows(codec) => codec.width(),
        }
    }

    fn encode<'a>(&self, items: &'a Items, run: &Run) -> Result<Coded<'a>> {
        match (self, items) {
            (Self::Pictures(layout), Items::Pictures(own)) if own.layout == rounded(*layout) => {
                Ok(Coded::Bytes(Cow::Borrowed(&own.cells)))
            }
            (Self::Pictures(layout), Items::Pictures(own)) => {
                Ok(Coded::Bytes(own.clone().conformed(rounded(*layout)).cells.into()))
            }
            (Self::Rows(codec), Items::Rows(table)) => {
                codec.encode(table, &mut run.rng(1)).map(Coded::Numbers)
            }
            (Self::Pictures(_), _) => {
                Err(Error::Input("the model takes pictures, not a table".into()))
            }
            (Self::Rows(_), _) => Err(Error::Input("the model takes a table, not pictures".into())),
        }
    }

    fn decode(&self, outputs: &[f32], rng: Option<&mut random::Generator>) -> Result<Items> {
        ensure!(
            outputs.iter().all(|own| own.is_finite()),
            Input,
            "an output is too large to hold in a number"
        );
        Ok(match self {
            Self::Rows(codec) => Items::Rows(codec.decode(outputs, rng)?),
            Self::Pictures(layout) => {
                let cells = outputs.iter().map(|own| (own * 255.0).round() as u8).collect();
                Items::Pictures(Pictures { layout: rounded(*layout), cells }.conformed(*layout))
            }
        })
    }
}

/// An autoencoder's view of some items.
#[derive(Debug, Clone)]
pub struct Encoding {
    /// One item's after another.
    pub codes: Vec<f32>,
    /// The mean squared error with which each is rebuilt.
    pub scores: Vec<f64>,
    /// The share of held-out training items with a lower score.
    pub ranks: Vec<f64>,
}

/// A trained autoencoder or generator.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Generative {
    method: Method,
    material: Material,
    network: Network,
    /// The layers that make an autoencoder's code.
    encoder_layers: usize,
    /// Quantiles of its scores on held-out items.
    usual_scores: Vec<f64>,
}

impl Generative {
    /// What it is.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The whole autoencoder, or the generator.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The layout of its pictures, unless it is for rows.
    pub fn layout(&self) -> Option<PictureLayout> {
        if let Material::Pictures(layout) = self.material { Some(layout) } else { None }
    }

    /// The columns of its rows.
    pub fn columns(&self) -> Vec<String> {
        if let Material::Rows(codec) = &self.material { codec.columns() } else { Vec::new() }
    }

    /// The length of its code.
    pub fn code_length(&self) -> usize {
        self.network.head(self.encoder_layers).map_or(0, |encoder| encoder.outputs())
    }

    /// New items from a GAN, which the run's seed chooses.
    pub fn generate(&self, count: usize, run: &Run) -> Result<Items> {
        ensure!(
            self.method == Method::Gan,
            Usage,
            "an autoencoder only rebuilds the data that it is given\nhelp: name some data, or train with the method gan"
        );
        check_memory("generating so many", 16.0 * count as f64 * self.material.width() as f64)?;
        self.material.decode(&self.draw(count, run)?, Some(&mut run.rng(0)))
    }

    fn draw(&self, count: usize, run: &Run) -> Result<Vec<f32>> {
        self.network.predict_each(count, Device::Cpu, run, &|at, out| {
            let rng = &mut run.rng(at as u64 + 1);
            out.fill_with(|| random::normal(rng) as f32);
        })
    }

    fn through(&self, network: &Network, inputs: Inputs, run: &Run) -> Result<Vec<f32>> {
        ensure!(
            self.method == Method::Autoencoder,
            Usage,
            "a GAN takes no data\nhelp: generate from it, or train an autoencoder"
        );
        network.predict_each(inputs.cells() / network.inputs(), Device::Cpu, run, &|at, out| {
            inputs.copy(at * out.len(), out)
        })
    }

    /// Items as an autoencoder rebuilds them.
    pub fn reconstruct(&self, items: &Items, run: &Run) -> Result<Items> {
        self.material.decode(
            &self.through(&self.network, self.material.encode(items, run)?.inputs(), run)?,
            None,
        )
    }

    /// Their codes, and how unusual each is.
    pub fn encode(&self, items: &Items, run: &Run) -> Result<Encoding> {
        let (coded, width) = (self.material.encode(items, run)?, self.material.width());
        let (rebuilt, mut own) =
            (self.through(&self.network, coded.inputs(), run)?, vec![0.0; width]);
        let score = |(at, rebuilt): (usize, &[f32])| {
            coded.inputs().copy(at * width, &mut own);
            // A new label is as wrong as one that is rebuilt as another.
            let unseen =
                if let Material::Rows(codec) = &self.material { 2 * codec.unseen(&own) } else { 0 };
            (own.iter().zip(rebuilt).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>()
                + unseen as f64)
                / width as f64
        };
        let scores: Vec<f64> = rebuilt.chunks(width).enumerate().map(score).collect();
        ensure!(
            scores.iter().all(|own| own.is_finite()),
            Input,
            "an output is too large to hold in a number"
        );
        let rank = |score: &f64| {
            self.usual_scores.partition_point(|usual| usual < score) as f64
                / self.usual_scores.len().max(1) as f64
        };
        let codes = self.through(&self.network.head(self.encoder_layers)?, coded.inputs(), run)?;
        Ok(Encoding { codes, ranks: scores.iter().map(rank).collect(), scores })
    }

    /// Checks one that came from a file.
    pub fn validate(&self) -> Result<()> {
        match &self.material {
            Material::Pictures(layout) => Layout::Pictures(*layout).validate()?,
            Material::Rows(codec) => codec.validate()?,
        }
        let (width, network) = (self.material.width(), &self.network);
        let fits =
            network.outputs() == width && (self.method == Method::Gan || network.inputs() == width);
        file::intact(fits && self.code_length() > 0, "its network does not fit its data")
    }
}
