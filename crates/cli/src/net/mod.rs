//! `gumption net`: autoencoders, GANs, and a check of the GPU.

mod devices;
mod output;
mod train;

use clap::Subcommand;
use gumption::{Cancel, Result};

pub use output::encode;
pub use train::losses;

#[derive(Debug, Subcommand)]
pub enum Net {
    /// Train an autoencoder or a GAN on a table or on pictures
    #[command(
        after_help = "Examples:\n  gumption net train sensors.csv\n  gumption net train faces/ --method gan --time 10m --report faces.html"
    )]
    Train(Box<train::Train>),
    /// Write a GAN's new rows or pictures, or data as an autoencoder rebuilds it
    #[command(
        after_help = "Examples:\n  gumption net generate sales.gum --count 1000 --out synthetic.csv\n  gumption net generate faces.gum --out new-faces"
    )]
    Generate(Box<output::Generate>),
    /// Compare the GPU with the CPU on every layer, and time both
    Devices(devices::Devices),
}

pub fn run(net: &Net, cancel: &Cancel) -> Result<()> {
    match net {
        Net::Train(args) => train::run(args, cancel),
        Net::Generate(args) => output::generate(args, cancel),
        Net::Devices(args) => devices::run(args, cancel),
    }
}
