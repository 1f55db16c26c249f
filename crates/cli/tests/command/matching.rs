//! `gumption match`.

use serde_json::json;

use crate::Desk;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("ring.csv", include_str!("../../../../examples/ring.csv"));
    desk.write("payments.csv", include_str!("../../../../examples/payments.csv"));
    desk
}

#[test]
fn the_options_decide_what_is_counted() {
    let desk = desk();
    desk.write("path.txt", "a b\nb c\n");
    desk.write("transfers.csv", "source,target,label\na,b,transfer\nb,c,transfer\nc,a,\n");
    for (words, count) in [
        ("ring.csv payments.csv", "18"),
        ("ring.csv payments.csv --distinct", "3"),
        ("ring.csv payments.csv --directed", "6"),
        ("ring.csv payments.csv --limit 4", "at least 4 (the limit)"),
        ("path.txt payments.csv --distinct", "16"),
        ("path.txt payments.csv --distinct --induced", "7"),
        ("transfers.csv payments.csv --directed", "4"),
    ] {
        assert_eq!(desk.text(&format!("match {words} --count")).trim(), count, "{words}");
    }
    let none = json!({ "status": "impossible", "count": 0, "exact": true });
    assert_eq!(desk.json("match payments.csv ring.csv --count"), none);
}

#[test]
fn matches_are_rows_under_the_names_of_the_pattern() {
    let desk = desk();
    desk.write("sorts.csv", "id,label\nmill,farm\ncafe,shop\n");
    desk.write("wanted.csv", "id,label\nb,farm\n");
    let line =
        "match ring.csv payments.csv --directed --vertices sorts.csv --pattern-vertices wanted.csv";
    assert_eq!(desk.text(line), "a,b,c\ncafe,mill,bakery\n");
    let (pattern, matches) = (["a", "b", "c"], [["cafe", "mill", "bakery"]]);
    let expected = json!({ "pattern": pattern, "matches": matches, "status": "solved", "count": 1, "exact": true });
    assert_eq!(desk.json(line), expected);
}

#[test]
fn names_stay_as_they_are_written_and_no_edge_becomes_a_header() {
    let desk = desk();
    desk.write("codes.csv", "NA,007\n007,7\n7,NA\n");
    desk.write("snap.txt", "# A graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t1\n");
    desk.write("words.txt", "ann bo\nbo cy\ncy ann\n");
    desk.write("lines", "t 3 3\nv 0 x 2\nv 1 x 2\nv 2 y 2\ne 0 1\ne 1 2\ne 2 0\n");
    for graph in ["codes.csv", "snap.txt", "lines", "words.txt"] {
        assert_eq!(desk.json(&format!("match ring.csv {graph} --count"))["count"], 6, "{graph}");
    }
    desk.write("unclear.csv", "ann,bo\ncy,di\n");
    desk.fails("match ring.csv unclear.csv", 1, "could be data or the names of the columns");
    desk.text("match ring.csv unclear.csv --no-header");
}

#[test]
fn a_count_that_runs_out_of_time_is_a_lower_bound() {
    let desk = desk();
    let pairs = (0..60).flat_map(|one| (0..one).map(move |other| format!("{one},{other}\n")));
    desk.write("complete.csv", String::from_iter(pairs));
    desk.write(
        "twelve.csv",
        String::from_iter((0..12).map(|at| format!("{at},{}\n", (at + 1) % 12))),
    );
    let found = desk.json("match twelve.csv complete.csv --count --time 500ms");
    assert_eq!((&found["status"], &found["exact"]), (&json!("stopped"), &json!(false)));
}

#[test]
fn mistakes_are_explained() {
    let desk = desk();
    let nodes = "<node id='a'/><node id='b'/><edge source='a' target='b'/>";
    desk.write(
        "one.graphml",
        format!("<graphml><graph edgedefault='directed'>{nodes}</graph></graphml>"),
    );
    desk.fails("match one.graphml ring.csv", 1, "the pattern is directed, but the graph is not");
    assert_eq!(desk.json("match one.graphml ring.csv --undirected --count")["count"], 6);
    desk.fails("match ring.csv payments.csv --edge-label amont", 1, "did you mean `amount`?");
    desk.fails("match ring.csv karate.gml", 1, ".gml files are not read");
    let (_, notes) = desk.run("match payments.csv ring.csv", 0);
    assert!(
        notes.contains("no edge of the graph has the label `card`") && notes.contains("`amount`")
    );
}

#[test]
fn edge_lists_are_read_as_other_programs_write_them() {
    let desk = Desk::new();
    desk.write("triangle.csv", "source,target\na,b\nb,c\nc,a\n");
    for text in [
        "0 1 {'weight': 1.5, 'c': 'r'}\n0 2 {'weight': 1.5, 'c': 'r'}\n1 2 {}\n",
        "1 2 0,5\n2 3 1,5\n3 1 2,5\n",
        "% sym unweighted\n% 3 3 3\n1 2\n2 3\n3 1\n",
    ] {
        desk.write("edges.txt", text);
        assert_eq!(desk.text("match triangle.csv edges.txt --count").trim(), "6", "{text}");
    }
    desk.write("signs.csv", "source,target\n-2+3+A1,+A1\n+A1,-1\n-1,-2+3+A1\n");
    let rows = desk.text("match triangle.csv signs.csv --distinct");
    let mut cells = Vec::from_iter(rows.lines().nth(1).unwrap().split(','));
    cells.sort_unstable();
    assert_eq!(cells, ["'+A1", "'-2+3+A1", "-1"]);
}
