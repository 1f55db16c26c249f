//! `gumption formula`.

#[derive(Debug, clap::Args)]
pub struct Formula {}

pub fn run(_: &Formula, _: &gumption::Cancel) -> gumption::Result<()> {
    Ok(())
}
