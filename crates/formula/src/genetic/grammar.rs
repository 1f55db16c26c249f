//! The functions and terminals of a language, each with its type, and random programs in it.

use gumption_core::{
    Result, ensure,
    random::{Generator, IndexedRandom, Rng},
};

use super::program::{Node, Program};

/// What a primitive takes and gives. Types are names, and match when they are equal.
#[derive(Debug, Clone, PartialEq)]
pub struct Primitive {
    /// Its name in a printed program.
    pub name: String,
    /// The types of its arguments. A terminal has none.
    pub takes: Vec<String>,
    /// The type of its result.
    pub gives: String,
    /// If it is a random constant, how each of its values is drawn.
    pub constant: Option<Constant>,
}

/// Where random constants come from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Constant {
    /// The least and the greatest.
    pub range: [f64; 2],
    /// Whether they are whole numbers.
    pub is_whole: bool,
}

impl Constant {
    pub(super) fn within(self, value: f64) -> f64 {
        let [low, high] = self.range;
        if self.is_whole {
            value.round().clamp(low.ceil(), high.floor())
        } else {
            value.clamp(low, high)
        }
    }

    fn draw(self, rng: &mut Generator) -> f64 {
        let ([low, high], pad) = (self.range, if self.is_whole { 0.5 } else { 0.0 });
        self.within(low - pad + (high - low + 2.0 * pad) * rng.random::<f64>())
    }
}

/// Primitives that have been checked, with their types numbered.
#[derive(Debug, Clone)]
pub struct Grammar {
    pub(super) primitives: Vec<Primitive>,
    pub(super) takes: Vec<Vec<usize>>,
    pub(super) gives: Vec<usize>,
    /// The least depth of a program that starts with each primitive.
    depths: Vec<usize>,
    pub(super) root: usize,
}

impl Grammar {
    /// The language of the programs that give the type `root`.
    pub fn new(primitives: Vec<Primitive>, root: &str) -> Result<Self> {
        let kind = |name: &str| primitives.iter().position(|own| own.gives == name);
        ensure!(kind(root).is_some(), Usage, "no function or terminal gives the type `{root}`");
        for (at, Primitive { name, takes, constant, .. }) in primitives.iter().enumerate() {
            let is_new = primitives[..at].iter().all(|own| own.name != *name);
            ensure!(is_new || constant.is_some(), Usage, "two primitives are named `{name}`");
            for own in takes {
                ensure!(
                    kind(own).is_some(),
                    Usage,
                    "`{name}` takes the type `{own}`, which nothing gives"
                );
            }
            if let Some(Constant { range: [low, high], is_whole }) = *constant {
                let has_one = if is_whole { low.ceil() <= high.floor() } else { low <= high };
                ensure!(
                    has_one && (high - low).is_finite(),
                    Usage,
                    "no constant lies from {low} to {high}"
                );
                ensure!(takes.is_empty(), Usage, "the constant `{name}` cannot take arguments");
            }
        }
        let kinds = |names: &[String]| Vec::from_iter(names.iter().filter_map(|own| kind(own)));
        let takes = Vec::from_iter(primitives.iter().map(|own| kinds(&own.takes)));
        let gives = Vec::from_iter(primitives.iter().filter_map(|own| kind(&own.gives)));
        let (root, depths) = (kind(root).unwrap_or(0), vec![usize::MAX; primitives.len()]);
        let mut grammar = Self { primitives, takes, gives, depths, root };
        loop {
            let depth = |takes: &Vec<usize>| {
                takes
                    .iter()
                    .map(|&own| grammar.least_depth(own).saturating_add(1))
                    .max()
                    .unwrap_or(0)
            };
            let depths = Vec::from_iter(grammar.takes.iter().map(depth));
            if std::mem::replace(&mut grammar.depths, depths) == grammar.depths {
                break;
            }
        }
        let endless = grammar.gives.iter().find(|&&own| grammar.least_depth(own) == usize::MAX);
        let name = endless.map_or("", |&own| &grammar.primitives[own].gives);
        ensure!(
            endless.is_none(),
            Usage,
            "no program of the type `{name}` can end\nhelp: add a terminal of that type"
        );
        Ok(grammar)
    }

    /// The primitives, in the order given.
    pub fn primitives(&self) -> &[Primitive] {
        &self.primitives
    }

    pub(super) fn giving(&self, kind: usize) -> impl Iterator<Item = usize> {
        (0..self.gives.len()).filter(move |&own| self.gives[own] == kind)
    }

    pub(super) fn least_depth(&self, kind: usize) -> usize {
        self.giving(kind).map(|own| self.depths[own]).min().unwrap_or(usize::MAX)
    }

    pub(super) fn node(&self, primitive: usize, rng: &mut Generator) -> Node {
        let value = self.primitives[primitive].constant.map_or(0.0, |own| own.draw(rng));
        Node { primitive, value, size: 1 }
    }

    /// A random program that is no deeper than `depth`, or than its type needs.
    ///
    /// If it is to be `full`, it takes a terminal only where it must.
    pub(super) fn grow(
        &self,
        kind: usize,
        depth: usize,
        full: bool,
        rng: &mut Generator,
    ) -> Program {
        let mut nodes = Vec::new();
        self.extend(&mut nodes, kind, depth, full, rng);
        Program { nodes }
    }

    fn extend(
        &self,
        nodes: &mut Vec<Node>,
        kind: usize,
        depth: usize,
        full: bool,
        rng: &mut Generator,
    ) {
        /// Past this, a program is closed as soon as it can be.
        const LARGE: usize = 1000;
        let depth = if nodes.len() > LARGE { 0 } else { depth }.max(self.least_depth(kind));
        let mut options =
            Vec::from_iter(self.giving(kind).filter(|&own| self.depths[own] <= depth));
        if full && options.iter().any(|&own| self.depths[own] > 0) {
            options.retain(|&own| self.depths[own] > 0);
        }
        let (primitive, start) =
            (*options.choose(rng).expect("its least depth allows one"), nodes.len());
        nodes.push(self.node(primitive, rng));
        self.takes[primitive].iter().for_each(|&own| self.extend(nodes, own, depth - 1, full, rng));
        nodes[start].size = nodes.len() - start;
    }
}
