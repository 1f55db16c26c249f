//! `gumption negotiate`.

#[derive(Debug, clap::Args)]
pub struct Negotiate {}

pub fn run(_: &Negotiate, _: &gumption::Cancel) -> gumption::Result<()> {
    Ok(())
}
