//! `gumption plan`, `route` and `puzzle`.

use serde_json::json;

use crate::Desk;

const ROADS: &str = include_str!("../../../../examples/roads.csv");
const YARD: &str = "type octile\r\nheight 3\r\nwidth 5\r\nmap\r\n...T.\r\n.@.T.\r\n...T.\r\n";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("domain.pddl", include_str!("../../../../examples/delivery-domain.pddl"));
    desk.write("problem.pddl", include_str!("../../../../examples/delivery.pddl"));
    desk.write("roads.csv", ROADS);
    desk.write("yard.map", YARD);
    desk
}

#[test]
fn a_plan_is_written_in_the_competitions_format_and_can_be_checked() {
    let desk = desk();
    let line = "plan domain.pddl problem.pddl";
    let (_, news) = desk.run(&format!("{line} --threads 1 --out plan.txt"), 0);
    assert!(news.lines().count() > 1 && news.ends_with("a plan of cost 23\n"), "{news}");
    let plan = String::from_utf8(desk.read("plan.txt")).unwrap();
    assert!(
        plan.starts_with("(load books van depot)\n")
            && plan.ends_with("; cost = 23 (general cost)\n")
    );
    assert_eq!(desk.json(&format!("{line} --validate plan.txt"))["cost"], 23.0);
    let found = desk.json(&format!("{line} --optimal"));
    assert_eq!((&found["status"], &found["cost"]), (&json!("optimal"), &json!(23.0)));

    desk.write("plan.txt", plan.replace("(load books van depot)\n", ""));
    let (verdict, _) = desk.run(&format!("{line} --validate plan.txt"), 1);
    assert!(
        verdict.contains("(unload books van school), fails: it needs (in books van)"),
        "{verdict}"
    );
    desk.fails(&format!("{line} --out problem.pddl"), 2, "is an input");
}

#[test]
fn a_task_with_no_plan_is_an_answer() {
    let desk = desk();
    let problem = String::from_utf8(desk.read("problem.pddl")).unwrap();
    desk.write("problem.pddl", problem.replace("(at flour mill)", ""));
    let text = desk.text("plan domain.pddl problem.pddl");
    assert_eq!(text, "; impossible: no sequence of actions reaches the goal (at flour bakery)\n");
}

#[test]
fn a_table_of_edges_gives_the_same_route_however_it_is_saved() {
    let desk = desk();
    let rows = || ROADS.lines().skip(1);
    let forms = [
        ("plain.csv", ROADS.to_owned()),
        (
            "excel.csv",
            format!("\u{feff}{}", ROADS.replace(',', ";").replace('.', ",").replace('\n', "\r\n")),
        ),
        ("list.txt", String::from_iter(rows().map(|own| own.replace(',', " ") + "\n"))),
        (
            "wide.csv",
            String::from_iter(
                ["id,lanes,To,From,Length (km)\n".into()]
                    .into_iter()
                    .chain(rows().map(|own| format!("7,2,{own}\n"))),
            ),
        ),
    ];
    for (name, text) in forms {
        desk.write(name, text);
        let found = desk.json(&format!("route {name} --from School --to Depot"));
        assert_eq!(found["cost"], 9.5, "{name}");
        assert_eq!(found["routes"][0]["path"], json!(["School", "Bakery", "Mill", "Depot"]));
    }
    assert_eq!(
        desk.json("route roads.csv --from School --to Depot --directed")["status"],
        "impossible"
    );
    desk.write("both.csv", format!("{ROADS}School,Depot,20\n"));
    assert_eq!(desk.json("route both.csv --from School --to Depot")["cost"], 20.0);
}

#[test]
fn one_way_streets_are_kept_and_identifiers_are_no_lengths() {
    let desk = Desk::new();
    desk.write("osm.csv", "u,v,key,osmid,oneway\n1,2,0,88,True\n2,3,0,89,False\n1,3,0,90,-1\n");
    let cost = |trip: &str| desk.json(&format!("route osm.csv {trip}"))["cost"].as_f64();
    assert_eq!(
        ["--from 2 --to 1", "--from 3 --to 2", "--from 1 --to 3"].map(cost),
        [2.0, 1.0, 2.0].map(Some)
    );
    desk.write("trips.csv", "a,b,c\n1,2,3\n");
    desk.fails("route osm.csv --scenarios trips.csv", 1, "name them `start,goal`");
}

#[test]
fn unclear_or_faulty_lengths_are_refused() {
    let desk = desk();
    desk.write("two.csv", "from,to,km,minutes\na,b,1,9\n");
    desk.fails("route two.csv --from a --to b", 1, "could be in any of `km`");
    assert_eq!(desk.json("route two.csv --from a --to b --weight minutes")["cost"], 9.0);
    for cell in ["-1", "far", ""] {
        desk.write("bad.csv", format!("{ROADS}Mill,School,{cell}\n"));
        desk.fails("route bad.csv --from Mill --to School", 1, "row 12 has");
    }
    desk.fails("route roads.csv --from Mil --to School", 1, "did you mean `Mill`?");
}

#[test]
fn queries_come_from_scenarios_and_tables() {
    let desk = desk();
    desk.write(
        "yard.scen",
        "version 1\n0\tyard.map\t5\t3\t0\t0\t2\t2\t4\n0\tyard.map\t5\t3\t0\t0\t4\t0\t0\n",
    );
    desk.write("cells.csv", "x1,y1,x2,y2\n0,0,2,2\n0,0,4,0\n");
    desk.write("bare.txt", "0 0 2 2\n0 0 4 0\n");
    desk.write("mixed.csv", "id,goal_x,start_x,goal_y,start_y\n1,2,0,2,0\n2,4,0,0,0\n");
    desk.write("rows.csv", "row1,col1,row2,col2\n0,0,2,2\n0,0,0,4\n");
    for file in ["yard.scen", "cells.csv", "bare.txt", "mixed.csv", "rows.csv"] {
        let text = desk.text(&format!("route yard.map --scenarios {file}"));
        assert_eq!(
            text, "from,to,status,cost\n\"0,0\",\"2,2\",optimal,4\n\"0,0\",\"4,0\",impossible,\n",
            "{file}"
        );
    }
    desk.write("trips.csv", "trip,goal,start\n1,School,Mill\n2,Station,Depot\n");
    let found = desk.json("route roads.csv --directed --scenarios trips.csv --compare");
    assert!(found["methods"].as_array().unwrap().iter().all(|own| own["total_cost"] == 15.5));
}

#[test]
fn a_report_draws_the_map_and_keeps_names_as_text() {
    let desk = desk();
    desk.write("roads.csv", ROADS.replace("Mill", "<b>"));
    desk.write(
        "places.csv",
        "name,lat,lon\nDepot,50,1\n<b>,50.1,1\nBakery,50.1,1.2\nSchool,50,1.3\n",
    );
    for more in ["", "--coordinates places.csv"] {
        desk.text(&format!("route roads.csv --from Depot --to School --report map.html {more}"));
        let page = String::from_utf8(desk.read("map.html")).unwrap();
        assert!(
            page.contains(">&lt;b&gt;</text>")
                && page.contains("route</span>")
                && !page.contains("NaN")
        );
    }
}

#[test]
fn a_puzzle_is_solved_by_one_method_or_all() {
    let desk = Desk::new();
    assert!(
        desk.text("puzzle 1 2 3 4 0 6 7 5 8").starts_with("Slide 5 8\noptimal: cost 2 in 2 moves")
    );
    let found = desk.json("puzzle 1,2,3,0,4,6,7,5,8 --compare --expansions 1000");
    assert_eq!(
        found["outcomes"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|own| own["status"] == "optimal")
            .count(),
        8
    );
    desk.fails("puzzle 1 2 2 0", 1, "there is no tile 3");
}
