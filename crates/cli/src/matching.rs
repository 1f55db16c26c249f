#[derive(Debug, clap::Args)]
pub struct Match {}

pub fn run(_: &Match, _: &gumption::Cancel) -> gumption::Result<()> {
    Ok(())
}
