//! `gumption optimize`.

#[derive(Debug, clap::Subcommand)]
pub enum Optimize {
    Unwritten,
}

pub fn run(_: &Optimize, _: &gumption::Cancel) -> gumption::Result<()> {
    Ok(())
}
