//! `gumption logic`, and `learn --rules`.

use serde_json::json;

use crate::Desk;

const PATHS: &str = ":- table path/2.\r\npath(X, Y) :- path(X, Z), edge(Z, Y, _).\r\npath(X, Y) :- edge(X, Y, _).\r\n";

fn desk() -> Desk {
    let desk = Desk::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")).unwrap()
    {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|own| own == "pl" || own == "nal") {
            desk.write(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
        }
    }
    desk.write("paths.pl", PATHS);
    desk.write("edge.csv", "\u{feff}from;to;km\r\nOslo;rome;1,5\r\nrome;7;2,0\r\n7;rome;\r\n");
    desk
}

#[test]
fn both_engines_answer_from_rules_and_a_table() {
    let desk = desk();
    for engine in ["ask", "derive"] {
        let line = format!("logic {engine} paths.pl edge.csv --goal");
        let text = desk.text(&format!("{line} path('Oslo',To)"));
        let mut answers = Vec::from_iter(text.lines());
        answers.sort_unstable();
        assert_eq!(answers, ["To = 7", "To = rome"]);
        assert_eq!(desk.text(&format!("{line} edge(_,rome,K),K\\==missing")), "K = 1.5\n");
        assert_eq!(desk.text(&format!("{line} path(rome,'Oslo')")), "false\n");
        assert!(
            desk.text(&format!("{line} path('Oslo',7) --why --report why.html"))
                .contains("edge(rome, 7, 2)   % fact at edge:2")
        );
        assert!(
            desk.text(&format!("{line} path(rome,'Oslo') --why-not"))
                .starts_with("path(rome, 'Oslo')   % fails")
        );
        desk.fails(&format!("{line} pth(_,_)"), 1, "path/2");
        desk.fails(&format!("{line} path(_,_) --out paths.pl"), 2, "is an input");
    }
    desk.write("bare.csv", "a,b\nb,c\nc,d\n");
    assert_eq!(desk.text("logic derive link=bare.csv --goal link(X,b)"), "X = a\n");
    let found = desk.json("logic ask paths.pl edge.csv --goal edge(rome,To,Km)");
    assert_eq!(found, json!({ "status": "solved", "answers": [{ "To": 7, "Km": 2 }] }));
    assert_eq!(desk.json("logic derive paths.pl edge.csv --out all.pl")["derived"], 6);
    assert_eq!(desk.text("logic ask all.pl --goal aggregate_all(count,path(_,_),N)"), "N = 6\n");
}

#[test]
fn a_facts_file_has_no_missing_cells() {
    let desk = desk();
    desk.write("code.facts", "Namibia\tNA\nnull\tNU\n");
    assert_eq!(
        desk.text("logic ask code.facts --goal code(X,Y)"),
        "X = 'Namibia', Y = 'NA'\nX = null, Y = 'NU'\n"
    );
}

#[test]
fn both_engines_question_an_ontology() {
    let desk = Desk::new();
    let triples = "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :Cat rdfs:subClassOf :Mammal . :Mammal rdfs:subClassOf :Animal . :feeds rdfs:range :Cat . :ann :feeds :Tom .";
    desk.write("pets.ttl", triples);
    for engine in ["ask", "derive"] {
        assert_eq!(
            desk.text(&format!("logic {engine} pets.ttl --goal rdfs(Who,rdf:type,pets:Animal)")),
            "Who = pets:Tom\n"
        );
    }
}

#[test]
fn a_program_runs_with_its_output_its_files_and_its_budget() {
    let desk = Desk::new();
    desk.write("part.pl", "greeting(hello).");
    desk.write("main.pl", ":- initialization(main).\n:- include(part).\nmain :- greeting(G), write(G).\nspin :- spin.\n");
    assert_eq!(
        desk.text("logic ask main.pl --goal member(X,[1,\"s\"])"),
        "hello\nX = 1\nX = \"s\"\n"
    );
    assert_eq!(desk.json("logic ask main.pl --goal fail")["status"], "impossible");
    desk.fails("logic ask main.pl --sandbox", 1, "main.pl:2: no permission to open the file part");
    desk.run("logic ask main.pl --goal spin --time 100ms", 3);
    assert_eq!(desk.json("logic ask --goal between(1,inf,X) --steps 50")["status"], "stopped");
    assert_eq!(desk.text("logic ask --goal between(1,inf,X) --limit 2"), "X = 1\nX = 2\n");
    desk.fails("logic ask --goal halt(4)", 1, "halted with status 4");
    desk.write("bad.pl", "a(1).\na(2) b.\na(3).\n");
    desk.fails("logic ask bad.pl --goal a(X)", 1, "bad.pl:2:6: syntax error");
    assert_eq!(desk.text("logic ask bad.pl --goal a(X) --keep-going"), "X = 1\nX = 3\n");
}

#[test]
fn a_session_and_an_interview_take_their_lines_from_a_pipe() {
    let desk = desk();
    let typed =
        "assertz(edge(a, b, 1)).\nnonsense(.\npath(a,\n  X).\nwhy path(a, b).\nhalt.\nfail.\n";
    let wanted =
        "true\nX = b\ntrue\npath(a, b)   % by the rule at paths.pl:3\n  edge(a, b, 1)   % fact\n";
    assert_eq!(desk.piped("logic repl paths.pl", typed), wanted);
    assert_eq!(
        desk.piped(
            "logic ask animals.pl --goal animal(It) --ask",
            "why\nyes\ny\nperhaps\nYes.\nno\nno\nyes\n"
        ),
        "It = tiger\n"
    );
}

#[test]
fn each_other_inference_gives_its_result_and_a_page() {
    let desk = desk();
    desk.write("parent.csv", "elder,younger\nal,bo\nbo,cy\ncy,di\ndi,ed\nbo,fay\nfay,gus\n");
    desk.write(
        "true.pl",
        "grand(al, cy). grand(bo, di). grand(cy, ed). grand(al, fay). grand(bo, gus).",
    );
    let cases = [
        ("compile animals.pl", "animal(zebra)"),
        ("compile animals.pl --to verilog", "endmodule"),
        (
            "induce parent.csv --positive true.pl",
            "grand(A, B) :-\n    parent(A, C),\n    parent(C, B).",
        ),
        ("abduce adder.pl --goal adder(0,0,1,0,1) --why", "stuck(xor1, 1)   % assumed"),
        ("analogy solar-system.pl atom.pl", "sun -> nucleus"),
        ("nars birds.nal --why", "<{Tweety} --> animal>. %1.00;0.73%"),
        ("derive access.pl", "may_read/2"),
    ];
    for (line, wanted) in cases {
        let text = desk.text(&format!("logic {line} --report page.html"));
        assert!(text.contains(wanted), "{line}: {text}");
        assert!(
            desk.read("page.html").ends_with(b"</html>")
                && desk.json(&format!("logic {line}")).is_object()
        );
    }
}

#[test]
fn a_model_keeps_its_rules_and_shows_why() {
    let desk = desk();
    let learned =
        desk.json("learn penguins.csv --target species --trials 2 --rules penguin-rules.pl");
    assert_eq!(learned["rules"]["count"], 1);
    let header = "island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex,year";
    desk.write(
        "new.csv",
        format!("{header}\nBiscoe,48,15,220,5400,male,2008\nBiscoe,48,15,220,3900,male,2008\n"),
    );
    let (answers, notes) = desk.run("predict penguins.gum new.csv", 0);
    assert_eq!(Vec::from_iter(answers.lines().skip(1).map(|own| &own[..6])), ["Gentoo", "Adelie"]);
    assert!(notes.contains("the rules changed 1 answer, in data row 2"));
    let proof = "forbid('Gentoo')   % by the rule at penguin-rules.pl:5\n  body_mass_g(3900)   % fact\n  3900 < 4000   % computed";
    assert!(desk.text("explain penguins.gum new.csv --row 2").contains(proof));
    desk.write(
        "odd.csv",
        include_str!("../../../../examples/penguins.csv").replacen(",3750,", ",3750 g or so,", 1),
    );
    desk.fails(
        "predict penguins.gum odd.csv",
        1,
        "the model's rules read `body_mass_g`, and \"3750 g or so\" is not a number",
    );
    desk.fails("export penguins.gum --to onnx --out m.onnx", 1, "cannot carry the model's rules");
}
