//! One encoding for a table whose parts are never in one place.

use std::collections::HashMap;

use gumption_table::Schema;

use super::{Encoder, Encoding, Input};

impl Encoder {
    /// An encoder with every feature and level of those fitted to the parts, in the schema's order.
    pub fn merge(parts: Vec<Self>, schema: &Schema) -> Self {
        let mut by_column: HashMap<String, Vec<Encoding>> = HashMap::new();
        for Input { column, encoding } in
            parts.into_iter().flat_map(|mut part| std::mem::take(&mut *part.inputs))
        {
            let known = by_column.entry(column).or_default();
            let is_new_part = matches!(encoding, Encoding::Date(_)) && !known.contains(&encoding);
            match (known.first_mut(), encoding) {
                (Some(Encoding::Number([low, high])), Encoding::Number(other)) => {
                    (*low, *high) = (low.min(other[0]), high.max(other[1]));
                }
                (Some(Encoding::Category(levels)), Encoding::Category(more)) => {
                    levels.extend(more);
                    levels.sort();
                    levels.dedup();
                }
                (None, first) => known.push(first),
                (_, part) if is_new_part => known.push(part),
                _ => {}
            }
        }
        let inputs = schema.columns.iter().flat_map(|column| {
            let encodings = by_column.remove(&column.name).unwrap_or_default();
            encodings.into_iter().map(|encoding| Input { column: column.name.clone(), encoding })
        });
        Self { inputs: inputs.collect() }
    }
}
