//! `gumption agent`.

#[derive(Debug, clap::Subcommand)]
pub enum Agent {
    Unwritten,
}

pub fn run(_: &Agent, _: &gumption::Cancel) -> gumption::Result<()> {
    Ok(())
}
