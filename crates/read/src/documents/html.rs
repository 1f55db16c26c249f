//! The text that a browser would show of a page, however badly that is written.
//!
//! The mail library's own conversion loses the whole of a page whose head is never closed, and
//! joins the words of neighbouring cells.

use html5gum::{
    Span, Tokenizer,
    emitters::callback::{CallbackEmitter, CallbackEvent},
};

const HIDING: [&str; 3] = ["script", "style", "title"];
/// Any other tag, such as one that a spammer makes up, leaves a word whole.
const SEPARATING: [&str; 24] = [
    "article",
    "blockquote",
    "br",
    "center",
    "dd",
    "div",
    "dt",
    "footer",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "header",
    "hr",
    "img",
    "li",
    "option",
    "p",
    "pre",
    "section",
    "td",
    "th",
];

pub fn shown(page: &str) -> String {
    let is_among = |names: &[&str], name: &[u8]| names.iter().any(|own| own.as_bytes() == name);
    let (mut text, mut is_hidden) = (Vec::new(), false);
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| -> Option<()> {
        match event {
            CallbackEvent::OpenStartTag { name } | CallbackEvent::EndTag { name } => {
                is_hidden =
                    is_among(&HIDING, name) && !matches!(event, CallbackEvent::EndTag { .. });
                text.extend(is_among(&SEPARATING, name).then_some(b'\n'));
            }
            CallbackEvent::String { value } if !is_hidden => text.extend(value),
            _ => {}
        }
        None
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(page, emitter).for_each(drop);
    String::from_utf8_lossy(&text).into()
}
