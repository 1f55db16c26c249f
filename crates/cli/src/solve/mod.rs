#[derive(Debug, clap::Args)]
pub struct Solve {}

pub fn run(_: &Solve, _: &gumption::Cancel) -> gumption::Result<()> {
    Ok(())
}
