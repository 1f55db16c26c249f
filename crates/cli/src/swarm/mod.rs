//! `gumption swarm`.

#[derive(Debug, clap::Args)]
pub struct Swarm {}

pub fn run(_: &Swarm, _: &gumption::Cancel) -> gumption::Result<()> {
    Ok(())
}
