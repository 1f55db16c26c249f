//! A graph under construction, written as arithmetic on its values.

use std::{
    cell::RefCell,
    ops::{Add, Div, Mul, Sub},
};

use super::proto::{self, Attribute, DOUBLE, INT64, Node, Tensor};

pub const ML: &str = "ai.onnx.ml";

#[derive(Debug, Default)]
pub struct Graph {
    pub proto: RefCell<proto::Graph>,
    names: RefCell<Vec<String>>,
    /// No name from outside starts with this.
    prefix: String,
}

/// A tensor in a graph. Unless it is a constant, it has a row for each row of the table.
#[derive(Debug, Clone, Copy)]
pub struct Value<'a> {
    pub graph: &'a Graph,
    at: usize,
}

impl Graph {
    pub fn new(prefix: String) -> Self {
        Self { prefix, ..Self::default() }
    }

    pub fn named(&self, name: &str) -> Value<'_> {
        let mut names = self.names.borrow_mut();
        names.push(name.into());
        Value { graph: self, at: names.len() - 1 }
    }

    fn fresh(&self) -> Value<'_> {
        let count = self.names.borrow().len();
        self.named(&format!("{}{count}", self.prefix))
    }

    pub fn constant(&self, tensor: Tensor) -> Value<'_> {
        let value = self.fresh();
        self.proto.borrow_mut().initializer.push(Tensor { name: value.name(), ..tensor });
        value
    }

    pub fn numbers(&self, values: &[f64]) -> Value<'_> {
        self.constant(Tensor::doubles(values))
    }

    pub fn integers(&self, values: &[i64]) -> Value<'_> {
        self.constant(Tensor::of(INT64, values))
    }

    pub fn matrix(&self, values: &[f64], width: usize) -> Value<'_> {
        let dims = vec![(values.len() / width) as i64, width as i64];
        self.constant(Tensor { dims, ..Tensor::doubles(values) })
    }

    pub fn node(&self, op: &str, inputs: &[Value], attribute: Vec<Attribute>) -> Value<'_> {
        let output = self.fresh();
        self.write(op, inputs, attribute, output);
        output
    }

    pub fn write(&self, op: &str, inputs: &[Value], attribute: Vec<Attribute>, output: Value) {
        let domain = if matches!(op, "LabelEncoder" | "TreeEnsemble") { ML } else { "" };
        let (input, output) =
            (inputs.iter().map(|input| input.name()).collect(), vec![output.name()]);
        let node = Node { input, output, op_type: op.into(), attribute, domain: domain.into() };
        self.proto.borrow_mut().node.push(node);
    }

    pub fn side_by_side<'a>(&'a self, columns: &[Value<'a>]) -> Value<'a> {
        self.node("Concat", columns, vec![Attribute::int("axis", 1)])
    }
}

impl<'a> Value<'a> {
    fn name(self) -> String {
        self.graph.names.borrow()[self.at].clone()
    }

    pub fn apply(self, op: &str) -> Self {
        self.graph.node(op, &[self], Vec::new())
    }

    pub fn with(self, op: &str, other: Self) -> Self {
        self.graph.node(op, &[self, other], Vec::new())
    }

    pub fn with_number(self, op: &str, number: f64) -> Self {
        self.with(op, self.graph.numbers(&[number]))
    }

    /// For a truth: `yes` where it holds, and `no` elsewhere.
    pub fn choose(self, yes: Self, no: Self) -> Self {
        self.graph.node("Where", &[self, yes, no], Vec::new())
    }

    pub fn floor(self) -> Self {
        self.apply("Floor")
    }

    /// The same as one column, or with `shape` `[-1]` as a vector.
    pub fn shaped(self, shape: &[i64]) -> Self {
        self.with("Reshape", self.graph.integers(shape))
    }

    pub fn cast(self, to: i32) -> Self {
        self.graph.node("Cast", &[self], vec![Attribute::int("to", to.into())])
    }

    pub fn columns(self, columns: &[i64]) -> Self {
        self.graph.node(
            "Gather",
            &[self, self.graph.integers(columns)],
            vec![Attribute::int("axis", 1)],
        )
    }

    /// For a column of whole numbers: those rows of a table of this width.
    pub fn pick(self, table: &[f64], width: usize) -> Self {
        self.graph.matrix(table, width).with("Gather", self.cast(INT64).shaped(&[-1]))
    }

    /// The value for each of some keys, or `other`.
    pub fn look_up(self, keys: Tensor, values: &[f64], other: f64) -> Self {
        let tensors = [
            ("keys_tensor", keys),
            ("values_tensor", Tensor::doubles(values)),
            ("default_tensor", Tensor::doubles(&[other])),
        ];
        self.graph.node(
            "LabelEncoder",
            &[self],
            tensors.map(|(name, own)| Attribute::tensor(name, own)).into(),
        )
    }

    /// For a column: how many of these ascending edges are below it, by binary search.
    pub fn count_below(self, edges: &[f64]) -> Self {
        let mut padded = edges.to_vec();
        padded.resize((edges.len() + 1).next_power_of_two().max(2), f64::INFINITY);
        let (levels, mut count) = (padded.len().ilog2(), self.graph.numbers(&[0.0]));
        for step in (0..levels).rev().map(|level| 1usize << level) {
            let probes: Vec<f64> = padded[step - 1..].iter().copied().step_by(2 * step).collect();
            count = count * 2.0 + count.pick(&probes, 1).with("Less", self).cast(DOUBLE);
        }
        count
    }
}

macro_rules! arithmetic {
    ($($op:ident $method:ident),+) => {$(
        impl $op for Value<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.with(stringify!($op), other)
            }
        }

        impl $op<f64> for Value<'_> {
            type Output = Self;

            fn $method(self, number: f64) -> Self {
                self.with_number(stringify!($op), number)
            }
        }
    )+};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);
