//! GraphML, read as a stream. Nested graphs are flattened, and ports are ignored.

use std::borrow::Cow;

use gumption_core::{
    Error, Result, Run,
    words::{excerpt, line_at},
};
use quick_xml::{
    Reader, XmlVersion,
    escape::unescape,
    events::{BytesStart, Event},
};

use super::{Draft, Reading};
use crate::builder::check_now_and_then;

/// An element that has begun, with what has been gathered of it.
enum Open {
    /// Whether its edges are directed unless they say otherwise.
    Graph(bool),
    /// Whether it labels vertices, and edges.
    Key([bool; 2]),
    Node(u32, String),
    Edge {
        ends: [u32; 2],
        is_directed: bool,
        label: String,
    },
    /// A key's default or the data under a key for labels, with its text so far.
    Label(String),
    Other,
}

/// The keys under which vertices, or edges, have their labels.
#[derive(Default)]
struct Keys {
    ids: Vec<String>,
    default: String,
}

struct Parser<'a> {
    reading: &'a Reading,
    draft: Draft,
    open: Vec<Open>,
    keys: [Keys; 2],
    /// For each vertex, where an edge first named it, until a node declares it.
    undeclared: Vec<Option<(usize, String)>>,
    /// Those without a direction, which go both ways if any other edge has one.
    undirected: Vec<([u32; 2], String)>,
    has_graph: bool,
    offset: usize,
}

type Parsed<T> = std::result::Result<T, String>;

pub(super) fn read(text: &str, file: &str, reading: &Reading, run: &Run) -> Result<Draft> {
    let text = text.trim_start_matches('\u{feff}');
    let fault = |offset, cause| Error::Input(format!("{file}:{}: {cause}", line_at(text, offset)));
    let (draft, open, keys, undeclared, undirected) = Default::default();
    let mut parser =
        Parser { reading, draft, open, keys, undeclared, undirected, has_graph: false, offset: 0 };
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    for turn in 0.. {
        check_now_and_then(turn, run)?;
        parser.offset = reader.buffer_position() as usize;
        match reader.read_event().map_err(ill_formed) {
            Ok(Event::Eof) => break,
            event => {
                event.and_then(|own| parser.take(own)).map_err(|own| fault(parser.offset, own))?
            }
        }
    }
    if !parser.open.is_empty() {
        let cause = "the file ends inside an element\nhelp: it may have been cut short";
        return Err(fault(text.trim_end().len(), cause.into()));
    }
    if !parser.has_graph {
        return Err(fault(0, "there is no <graph> element".into()));
    }
    if let Some((offset, name)) = parser.undeclared.iter().flatten().next() {
        return Err(fault(*offset, format!("no <node> has the id `{}`", excerpt(name))));
    }
    let Parser { mut draft, keys: [vertex_keys, edge_keys], undirected, .. } = parser;
    if edge_keys.ids.is_empty() {
        reading.allow_unlabelled_edges(file, &draft.unused)?;
    }
    for ([source, target], label) in undirected {
        draft.builder.edge(source, target, &label);
        if draft.is_directed {
            draft.builder.edge(target, source, &label);
        }
    }
    draft.has_vertex_labels = !vertex_keys.ids.is_empty();
    Ok(draft)
}

fn ill_formed(cause: impl std::fmt::Display) -> String {
    format!("this is not well-formed XML: {cause}")
}

fn optional<'a>(element: &'a BytesStart, name: &str) -> Parsed<Option<Cow<'a, str>>> {
    let attribute = element.try_get_attribute(name).map_err(ill_formed)?;
    attribute
        .map(|own| own.normalized_value(XmlVersion::Implicit1_0).map_err(ill_formed))
        .transpose()
}

fn required<'a>(element: &'a BytesStart, name: &str) -> Parsed<Cow<'a, str>> {
    let tag = element.local_name().into_inner();
    optional(element, name)?.ok_or_else(|| format!("this <{tag}> has no `{name}`"))
}

/// An attribute that is one of two sets of words.
fn flag(element: &BytesStart, name: &str, [yes, no]: [&[&str]; 2]) -> Parsed<Option<bool>> {
    match optional(element, name)?.as_deref().map(str::trim) {
        None => Ok(None),
        Some(word) if yes.contains(&word) || no.contains(&word) => Ok(Some(yes.contains(&word))),
        Some(word) => {
            Err(format!("`{name}` must be {} or {}, not {:?}", yes[0], no[0], excerpt(word)))
        }
    }
}

impl Parser<'_> {
    fn take(&mut self, event: Event) -> Parsed<()> {
        match (event, self.open.last_mut()) {
            (Event::Start(element), _) => {
                let begun = self.begin(&element)?;
                self.open.push(begun);
            }
            (Event::End(_), _) => self.end(),
            (Event::Text(text), Some(Open::Label(label))) => *label += &text.xml10_content(),
            (Event::CData(text), Some(Open::Label(label))) => *label += &text.xml10_content(),
            (Event::GeneralRef(name), Some(Open::Label(label))) => {
                *label += &unescape(&format!("&{};", name.xml10_content())).map_err(ill_formed)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn begin(&mut self, element: &BytesStart) -> Parsed<Open> {
        Ok(match (element.local_name().into_inner(), self.open.last()) {
            ("key", _) if self.open.len() == 1 => self.key(element)?,
            ("default", Some(Open::Key(_))) => Open::Label(String::new()),
            ("graph", parent) if self.open.len() == 1 || !matches!(parent, Some(Open::Other)) => {
                if std::mem::replace(&mut self.has_graph, true) && self.open.len() == 1 {
                    return Err(
                        "a second graph begins here\nhelp: save each in its own file".into()
                    );
                }
                let is_directed = flag(element, "edgedefault", [&["directed"], &["undirected"]])?;
                self.draft.is_directed |= is_directed == Some(true);
                Open::Graph(is_directed == Some(true))
            }
            ("node", Some(Open::Graph(_))) => {
                let name = required(element, "id")?;
                let vertex = self.vertex(&name);
                match self.undeclared[vertex as usize].take() {
                    Some(_) => Open::Node(vertex, self.keys[0].default.clone()),
                    None => return Err(format!("two nodes have the id `{}`", excerpt(&name))),
                }
            }
            ("edge", Some(&Open::Graph(by_default))) => Open::Edge {
                ends: [
                    self.vertex(&required(element, "source")?),
                    self.vertex(&required(element, "target")?),
                ],
                is_directed: flag(element, "directed", [&["true", "1"], &["false", "0"]])?
                    .unwrap_or(by_default),
                label: self.keys[1].default.clone(),
            },
            ("hyperedge", Some(Open::Graph(_))) => {
                return Err(
                    "hyperedges cannot be matched\nhelp: make each a node of its own".into()
                );
            }
            ("data", Some(owner @ (Open::Node(..) | Open::Edge { .. }))) => {
                let (keys, id) = (
                    &self.keys[usize::from(matches!(owner, Open::Edge { .. }))],
                    required(element, "key")?,
                );
                if keys.ids.iter().any(|own| *own == id) {
                    Open::Label(String::new())
                } else {
                    Open::Other
                }
            }
            _ => Open::Other,
        })
    }

    fn key(&mut self, element: &BytesStart) -> Parsed<Open> {
        let (id, owner) = (required(element, "id")?, optional(element, "for")?);
        let name = optional(element, "attr.name")?.unwrap_or_else(|| id.clone());
        let sides = [("node", self.reading.vertex_label()), ("edge", self.reading.edge_label())];
        let is_for = |side| owner.as_deref().is_none_or(|own| own == side || own == "all");
        let labels = sides.map(|(side, wanted)| is_for(side) && name.eq_ignore_ascii_case(wanted));
        for (keys, _) in self.keys.iter_mut().zip(labels).filter(|own| own.1) {
            keys.ids.push(id.to_string());
        }
        if labels == [false; 2] && (is_for("node") || is_for("edge")) {
            self.draft.unused.push(name.into());
        }
        Ok(Open::Key(labels))
    }

    fn vertex(&mut self, name: &str) -> u32 {
        let vertex = self.draft.builder.vertex(name);
        if vertex as usize == self.undeclared.len() {
            self.undeclared.push(Some((self.offset, name.into())));
        }
        vertex
    }

    fn end(&mut self) {
        match (self.open.pop(), self.open.last_mut()) {
            (Some(Open::Label(text)), Some(Open::Node(_, label) | Open::Edge { label, .. })) => {
                text.trim().clone_into(label);
            }
            (Some(Open::Label(text)), Some(&mut Open::Key(labels))) => {
                for (keys, _) in self.keys.iter_mut().zip(labels).filter(|own| own.1) {
                    text.trim().clone_into(&mut keys.default);
                }
            }
            (Some(Open::Node(vertex, label)), _) => _ = self.draft.builder.label(vertex, &label),
            (Some(Open::Edge { ends, is_directed: false, label }), _) => {
                self.undirected.push((ends, label))
            }
            (Some(Open::Edge { ends: [source, target], label, .. }), _) => {
                self.draft.is_directed = true;
                self.draft.builder.edge(source, target, &label);
            }
            _ => {}
        }
    }
}
