//! Layers that join stacks of other layers, or only change a shape.

use gumption_core::{Error, Result, ensure};

use super::{
    Layer,
    pass::{Pass, Value, cells_in},
};
use crate::formula::SUM;

impl Pass<'_> {
    pub(super) fn residual(
        &mut self,
        x: Value,
        layers: &[Layer],
        shortcut: &[Layer],
    ) -> Result<Value> {
        let shared = Value { is_spare: false, ..x.clone() };
        let other = Value { gradient: x.gradient.map(|dx| self.plan.like(dx)), ..shared.clone() };
        self.backward(other.gradient.zip(x.gradient).map(|(own, _)| own), |plan, own| {
            plan.map(SUM, [x.gradient.unwrap_or(own), own], [], [x.gradient.into()]);
        });
        let (long, short) =
            (self.through(layers, shared)?, self.through_part("shortcut", shortcut, other)?);
        ensure!(
            long.shape == short.shape,
            Usage,
            "its layers give {:?} and its shortcut {:?}",
            long.shape,
            short.shape
        );
        let y = Value { gradient: long.gradient.or(short.gradient), ..self.in_place(&long) };
        self.plan.map(SUM, [long.cells, short.cells], [], [y.cells.into()]);
        self.backward(long.gradient.and(short.gradient), |plan, to| {
            plan.copy(y.gradient.unwrap_or(to), to)
        });
        Ok(y)
    }

    pub(super) fn columns(&mut self, x: Value, branches: &[(usize, Vec<Layer>)]) -> Result<Value> {
        let taken = branches.iter().fold(0usize, |taken, branch| taken.saturating_add(branch.0));
        ensure!(x.shape == [taken], Usage, "its stacks take [{taken}]");
        let (mut first, mut outputs) = (0, Vec::new());
        for (at, (width, layers)) in branches.iter().enumerate() {
            let (own, band) =
                (self.output(vec![*width], x.gradient.is_some())?, first..first + width);
            self.plan.copy(x.cells.columns(band.clone()), own.cells);
            self.backward(own.gradient, |plan, from| {
                plan.copy(from, x.gradient.map(|dx| dx.columns(band)))
            });
            let own = self.through_part(&at.to_string(), layers, own)?;
            outputs.push(own.clone().reshaped(vec![own.shape.iter().product()]));
            first += width;
        }
        let learns = outputs.iter().any(|own| own.gradient.is_some());
        let (y, mut first) =
            (self.output(vec![outputs.iter().map(Value::channels).sum()], learns)?, 0);
        for own in outputs {
            let band = first..first + own.channels();
            self.plan.copy(own.cells, y.cells.columns(band.clone()));
            self.backward(y.gradient.filter(|_| own.gradient.is_some()), |plan, dy| {
                plan.copy(dy.columns(band), own.gradient)
            });
            first += own.channels();
        }
        Ok(y)
    }

    pub(super) fn reshape(&mut self, x: Value, shape: Vec<usize>) -> Result<Value> {
        ensure!(
            !shape.is_empty() && cells_in(&shape)? == cells_in(&x.shape)?,
            Usage,
            "{shape:?} has another number of cells"
        );
        Ok(x.reshaped(shape))
    }

    pub(super) fn depth_to_space(&mut self, x: Value, side: usize) -> Result<Value> {
        let [height, width, channels] = x.shape[..] else {
            return Err(Error::Usage("it needs [height, width, channels]".into()));
        };
        ensure!(
            channels.is_multiple_of(cells_in(&[side, side])?),
            Usage,
            "its channels must be a multiple of {side}²"
        );
        let y = self.output(
            vec![height * side, width * side, channels / side / side],
            x.gradient.is_some(),
        )?;
        self.plan.swap(x.cells, [width, side, channels / side], y.cells);
        self.backward(y.gradient, |plan, dy| {
            plan.swap(dy, [side, width, channels / side], x.gradient.unwrap_or(dy))
        });
        Ok(y)
    }

    pub(super) fn channels_first(&mut self, x: Value) -> Result<Value> {
        let (pixels, channels) = (x.places().iter().product(), x.channels());
        let y = self.output([&[channels], x.places()].concat(), x.gradient.is_some())?;
        self.plan.swap(x.cells, [pixels, channels, 1], y.cells);
        self.backward(y.gradient, |plan, dy| {
            plan.swap(dy, [channels, pixels, 1], x.gradient.unwrap_or(dy))
        });
        Ok(y)
    }
}
