//! What the readers make of good files and bad.

use std::{fs, io::Read, path::Path};

use gumption_core::{Result, Run};
use gumption_subgraph::{Format, Graph, Options, Reading, Sheet, tidy_edge_list};
use gumption_table::{Column, Table, default_name};

use crate::{ALL, Plain, count};

fn parse(text: &str, format: Format) -> Result<Graph> {
    Ok(Reading::default().text((text, format), "f", None, &Run::default())?.graph)
}

/// Rows are parted by semicolons, and cells by commas.
fn table(text: &str) -> Table {
    let rows = Vec::from_iter(text.split(';').map(|row| Vec::from_iter(row.split(','))));
    let column = |at| Column::categories(default_name(at), rows.iter().map(|row| row[at]));
    Table::new((0..rows[0].len()).map(column).collect()).unwrap()
}

fn tabled(edges: &str, vertices: Option<&str>) -> Result<Graph> {
    let (edges, vertices) = (table(edges), vertices.map(table));
    let sheet = |table| Sheet { table, name: "f" };
    Ok(Reading::default()
        .table(sheet(&edges), vertices.as_ref().map(sheet), &Run::default())?
        .graph)
}

fn assert_same(one: &Graph, other: &Graph) {
    let induced = Options { induced: true, ..ALL };
    assert!(
        count(one, other, induced) != "0" && count(other, one, induced) != "0",
        "{one}, {other}"
    );
}

fn graphml(direction: &str, body: &str) -> String {
    format!(
        "<?xml version='1.0'?>\n<graphml xmlns='http://graphml.graphdrawing.org/xmlns'>\n\
         <key id='k' for='node' attr.name='Label'><default>a</default></key>\
         <key id='label' for='edge'/><key id='w' for='all' attr.name='weight'/>\n\
         <graph edgedefault='{direction}'>\n{body}\n</graph></graphml>"
    )
}

#[test]
fn every_format_gives_the_same_graph() {
    let edges = vec![[0, 1, 3], [1, 2, 0]];
    let expected = Plain { labels: vec![1, 2, 1], edges, is_directed: false }.build();
    let xml = graphml(
        "undirected",
        "<edge source='x' target='y&amp;'><data key='label'>&#99;</data><data key='w'>2</data></edge>\
         <node id='x'/><node id='y&amp;'><data key='k'> <![CDATA[b]]> </data>\
         <graph edgedefault='undirected'><node id='z'/></graph></node><edge source='z' target='y&amp;'/>",
    );
    let lines = "\u{feff}# note\r\nt 3 2\r\n\r\nv 0 a 1\r\nv 1 b\r\n v 2\ta 1\r\ne 0 1 c\r\ne 1 2";
    for text in [xml.as_str(), lines] {
        assert_same(&parse(text, Format::of(text).unwrap()).unwrap(), &expected);
    }
    for (edges, vertices) in [
        ("label,Target,Source;c,y,x;,z,y;c,x,y", Some("label,id;a,x;b,y;a,z")),
        ("from,to,label,from_label,to_label;x,y,c,a,b;y,z,,,a", None),
        (",one,two,label;0,x,y,c;1,y,z,", Some("x,a;y,b;z,a")),
        ("one,two,label;1,2,c;2,3,", Some("who,sort;1,a;2,b;3,a")),
    ] {
        assert_same(&tabled(edges, vertices).unwrap(), &expected);
    }
}

#[test]
fn a_first_row_that_is_an_edge_is_kept() {
    for (edges, size) in [("a,b;b,c;c,a", 3), ("1,2;3,4", 2), ("a,b", 1), ("t,v;v,w", 2)] {
        assert_eq!(tabled(edges, None).unwrap().edges(), size);
    }
}

#[test]
fn a_header_with_unusual_names_is_known_by_its_look() {
    for edges in ["who,whom,weight;a,b,1;c,d,2", "gene A,gene B;p,q;r,s"] {
        assert_eq!(tabled(edges, None).unwrap().edges(), 2);
    }
}

#[test]
fn the_ends_are_told_by_their_names_or_asked_for() {
    let chosen = |names: &str| {
        let names = Vec::from_iter(names.split(',').map(String::from));
        Reading::default().edge_columns("f", &names).map(|own| (own.ends, own.note.is_some()))
    };
    for (names, ends, is_noted) in [
        ("to,from", [1, 0], false),
        ("id,src,dst", [1, 2], false),
        ("edge_id,u,v", [1, 2], false),
        ("Unnamed: 0,a,b", [1, 2], false),
        ("time,source,dest_node", [1, 2], true),
        ("town,topic,weight", [0, 1], true),
    ] {
        assert_eq!(chosen(names).unwrap(), (ends, is_noted), "{names}");
    }
    for names in ["time,source,other", "id,a,b"] {
        assert!(chosen(names).unwrap_err().to_string().contains("not clear which"), "{names}");
    }
}

#[test]
fn a_header_is_no_edge_however_often_it_comes() {
    for (edges, size) in [
        ("source,target;1,2;source,target;2,3", 2),
        ("source,target;source,a;a,target;source,target", 3),
        ("u,v;a,b;b,c", 2),
        ("u,v;v,w;w,u", 3),
    ] {
        assert_eq!(tabled(edges, None).unwrap().edges(), size, "{edges}");
    }
}

#[test]
fn commas_after_two_spaced_names_part_nothing() {
    let tidy = |text: &str| tidy_edge_list(text.into(), "f").map(|own| own.0);
    for (text, expected) in [
        ("0 1 {'weight': 1.5, 'c': 'r'}\n1 2 {}", "0\t1\n1\t2"),
        ("from to weight\n1 2 0,5\n2 3 1", "from\tto\tweight\n1\t2\t0.5\n2\t3\t1"),
        ("% sym unweighted\n% 3 3 3\n1 2", "\n\n1 2"),
        ("New York City,Rio de Janeiro", "New York City,Rio de Janeiro"),
    ] {
        assert_eq!(tidy(text).unwrap(), expected);
    }
    assert!(tidy("% bip unweighted\n1 1").is_err());
}

#[test]
fn the_short_cut_for_numbers_agrees_with_the_table_or_declines() {
    let pairs = |text| Reading::default().pairs(text, "f", None, &Run::default()).unwrap();
    let expected = tabled("0,10;10,7;7,7", None).unwrap();
    for text in ["# note\n0\t10\n10  7\n7 7", "From,To\r\n0,10\r\n10, 7\r\n7,7\r\n"] {
        assert_eq!(pairs(text).unwrap().graph.names(), expected.names());
        assert_same(&pairs(text).unwrap().graph, &expected);
    }
    for text in ["", "to,from\n1,2", "1,2\n007,7", "1,2,3", "1,2\n3", "1,2\n3,x"] {
        assert!(pairs(text).is_none(), "{text}");
    }
}

#[test]
fn among_directed_edges_an_undirected_one_goes_both_ways() {
    let body = "<node id='x'/><node id='y'/><node id='z'/><edge source='x' target='y'/>\
                <edge source='y' target='z' directed='false'/>";
    let edges = vec![[0, 1, 0], [1, 2, 0], [2, 1, 0]];
    let expected = Plain { labels: vec![1; 3], edges, is_directed: true }.build();
    assert_same(&parse(&graphml("directed", body), Format::GraphMl).unwrap(), &expected);
}

#[test]
fn faults_name_their_place() {
    let xml = |body| parse(&graphml("directed", body), Format::GraphMl);
    for (result, start) in [
        (parse("4 5\n2 3", Format::Lines), "f:1: expected `t VERTICES EDGES`"),
        (
            parse("t 2 1\nv 0 a\nv 1 a\n", Format::Lines),
            "f:3: the first line declares 2 vertices and 1",
        ),
        (parse("t 2 0\nv 0 a\nv 0 a\n", Format::Lines), "f:3: the vertex `0` is declared twice"),
        (parse("t 1 1\nv 0 a\ne 0 1\n", Format::Lines), "f:3: no `v` line above declares `1`"),
        (
            parse("<graphml>\n<graph>\n<node id='a'/>\n", Format::GraphMl),
            "f:3: the file ends inside",
        ),
        (xml("<node/>"), "f:5: this <node> has no `id`"),
        (xml("<node id='a'/>\n<node id='a'/>"), "f:6: two nodes have the id `a`"),
        (xml("<node id='a'/>\n<edge source='a' target='b'/>"), "f:6: no <node> has the id `b`"),
        (xml("<node id='a'></edge>"), "f:5: this is not well-formed XML"),
        (xml("<hyperedge/>"), "f:5: hyperedges cannot be matched"),
        (xml("</graph><graph>"), "f:5: a second graph begins here"),
        (tabled("a,b;c,d", None), "f: the first row, \"a, b\", could be data or the names"),
        (tabled("0,1,1;1,0,0;1,0,0", None), "f: this looks like an adjacency matrix"),
        (tabled("a;b", None), "f: a table of edges needs a column for each end"),
        (tabled("from,to;a,b;c,", None), "f: row 3 names no vertex under `to`"),
        (
            tabled("a,b", Some("a,x;a,y")),
            "f: row 2 gives the label `y` to a vertex that has the label `x`",
        ),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn conformance_with_the_published_counts() {
    let Some(data) = std::env::var_os("GUMPTION_DATA") else { return };
    let (folder, mut text) = (Path::new(&data).join("graphs"), String::new());
    let packed = fs::File::open(folder.join("HPRD.graph.gz")).unwrap();
    flate2::read::GzDecoder::new(packed).read_to_string(&mut text).unwrap();
    let graph = parse(&text, Format::Lines).unwrap();
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    for line in index.lines().filter(|line| line.starts_with("queries/")) {
        let cells = Vec::from_iter(line.split('\t'));
        let pattern =
            parse(&fs::read_to_string(folder.join(cells[0])).unwrap(), Format::Lines).unwrap();
        assert_eq!(format!("{} embeddings in HPRD", count(&pattern, &graph, ALL)), cells[1]);
    }
}
