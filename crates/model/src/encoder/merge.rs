//! One encoding for a table whose parts are never in one place.

use std::collections::HashMap;

use gumption_table::Schema;

use super::{Encoder, Encoding, Input};

impl Encoder {
    /// An encoder with every feature and level of those fitted to the parts, in the schema's order.
    ///
    /// A column of text takes the largest of the parts' vocabularies.
    pub fn merge(mut parts: Vec<Self>, schema: &Schema) -> Self {
        let all: Vec<_> = parts.iter_mut().flat_map(|part| part.texts.drain(..)).collect();
        let texts = schema.columns.iter().filter_map(|column| {
            all.iter().filter(|own| own.0 == column.name).max_by_key(|own| own.1.width()).cloned()
        });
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
        Self { texts: texts.collect(), ..Self::of(Vec::from_iter(inputs)) }
    }
}
