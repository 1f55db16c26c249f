//! An encoder in a model file: a list with an entry for each ordinary feature and each text.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{Encoder, Encoding, Input, Text};

#[derive(Serialize, Deserialize)]
struct Entry<S, E, T> {
    column: S,
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    encoding: Option<E>,
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    text: Option<T>,
}

impl Serialize for Encoder {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let inputs = self.inputs.iter().map(|own| (&own.column, Some(&own.encoding), None));
        let all = inputs.chain(self.texts.iter().map(|own| (&own.0, None, Some(&own.1))));
        serializer.collect_seq(all.map(|(column, encoding, text)| Entry { column, encoding, text }))
    }
}

impl<'de> Deserialize<'de> for Encoder {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let (mut inputs, mut texts) = (Vec::new(), Vec::new());
        for Entry { column, encoding, text } in
            Vec::<Entry<String, Encoding, Text>>::deserialize(source)?
        {
            match (encoding, text) {
                (Some(encoding), None) => inputs.push(Input { column, encoding }),
                (None, Some(text)) => texts.push((column, text)),
                _ => return Err(D::Error::custom(format!("`{column}` needs one encoding"))),
            }
        }
        Ok(Self { texts, ..Self::of(inputs) })
    }
}
