//! The page of a run: its film and its measures.

use gumption_report::{Animation, Block, Chart, Disc, Mark, Page, Series, Troupe};

use super::{Agent, Circle, Frame, Order, Outing};

const STEPS_A_SECOND: f64 = 40.0;
const LONGEST_SECONDS: f64 = 30.0;

impl Outing {
    /// A page with an animation of at most a few megabytes.
    pub fn page(&self) -> Page {
        let (is_herd, all) = (self.settings.dogs > 0, self.settings.agents);
        let mut page = Page::new(if is_herd { "A herd" } else { "A flock" });
        page.section("", &self.summary(), vec![Block::Facts(self.facts())]);
        let (start, end) = (self.film[0].step, self.film[self.film.len() - 1].step);
        let mut films = vec![self.animation(format!("Steps {start} to {end}"), &self.film)];
        if end < self.order.step || self.film[0].agents.len() < all {
            films.push(self.animation("At the end".into(), std::slice::from_ref(&self.last)));
        }
        page.section("Movement", "", films);
        let line = |name: &str, measure: fn(&Order) -> f64| {
            Series::new(
                name,
                Mark::Line,
                self.history.iter().map(|own| [own.step as f64, measure(own)]).collect(),
            )
        };
        let mut shares = vec![
            line("polarisation", |own| own.polarisation),
            line("alignment", |own| own.alignment),
        ];
        shares.push(match is_herd {
            true => line("penned", |own| own.penned.unwrap_or(0.0)),
            false => line("milling", |own| own.milling),
        });
        let charts = [
            Chart { reach: vec![0.0, 1.0], ..Chart::new("Order", "step", "measure", shares) },
            Chart::new(
                "Distance to the nearest other",
                "step",
                "bodies",
                vec![line("spacing", |own| own.spacing)],
            ),
            Chart::new(
                "Distance from the middle",
                "step",
                "bodies",
                vec![line("spread", |own| own.spread)],
            ),
        ];
        page.section("Measures", "Each is over the whole crowd.", charts.map(Block::Chart).into());
        page
    }

    fn animation(&self, title: String, frames: &[Frame]) -> Block {
        let (settings, shown) = (&self.settings, frames[0].agents.len());
        let troupe = |name: &str, colour, size, who: fn(&Frame) -> &Vec<Agent>| {
            let poses = |frame| who(frame).iter().map(|own| [own.position, own.velocity]).collect();
            Troupe { name: name.into(), colour, size, frames: frames.iter().map(poses).collect() }
        };
        let name = if settings.dogs > 0 { "sheep" } else { "birds" };
        let mut troupes =
            vec![troupe(name, 0, (60.0 / (shown as f64).sqrt()).clamp(1.2, 5.0), |own| {
                &own.agents
            })];
        troupes.extend((settings.dogs > 0).then(|| troupe("dogs", 1, 8.0, |own| &own.dogs)));
        let disc = |name: &str, colour, &Circle { centre, radius }| Disc {
            name: name.into(),
            colour,
            centre,
            radius,
        };
        let obstacles = settings.obstacles.iter().map(|own| disc("obstacles", usize::MAX, own));
        let elapsed = |frame: &Frame| (frame.step - frames[0].step) as f64;
        let pace = STEPS_A_SECOND.max(elapsed(&frames[frames.len() - 1]) / LONGEST_SECONDS);
        Block::Animation(Animation {
            title,
            stage: settings.field(),
            times: frames.iter().map(|frame| elapsed(frame) / pace).collect(),
            discs: settings.pen.iter().map(|own| disc("pen", 2, own)).chain(obstacles).collect(),
            troupes,
            note: match shown < settings.agents {
                true => format!("The first {shown} of {} are shown.", settings.agents),
                false => String::new(),
            },
        })
    }
}
