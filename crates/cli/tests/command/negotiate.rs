//! `gumption negotiate`.

use serde_json::json;

use crate::Desk;

const REPAIRS: &str = include_str!("../../../../examples/repairs.csv");

#[test]
fn a_scoring_sheet_gives_one_deal_however_it_is_laid_out() {
    let desk = Desk::new();
    let layouts = [
        "issue,option,Ann,Bo\ndiscount,none,9,0\n,10%,0,2\ndeadline,May,1.5,0\n,June,0,8\nreservation,,4,\n",
        "\u{feff}Option;Issues;Ann;Bo;Notes\r\n;discount;;;\r\nnone;;9;0;hm\r\n10%;;0;2;\r\nMay;deadline;1,5;0;\r\nJune; Deadline ;0;8;\r\n;BATNA;4;;\r\n",
        "issue,option,Ann,Bo\ntactic,,linear,Linear\ndiscount,weight,9,2\n,none,1,0\n,10%,0,1\ndeadline,May,0.5,0\n,June,0,1\n,Weight,3,8\n",
        "party,issue,option,points\nAnn,discount,none,9\nAnn,discount,10%,0\nAnn,deadline,May,1.5\nAnn,deadline,June,0\n\
         Bo,deadline,June,8\nBo,deadline,May,0\nBo,discount,10%,2\nBo,discount,none,0\n",
    ];
    for layout in layouts {
        desk.write("sheet.csv", layout);
        let result = desk.json("negotiate sheet.csv --full");
        assert_eq!(
            result["deal"]["terms"],
            json!({ "discount": "none", "deadline": "June" }),
            "{layout}"
        );
        assert_eq!(result["front"][0]["points"], json!({ "Ann": 10.5, "Bo": 0.0 }));
        assert_eq!((&result["status"], &result["nash"]), (&json!("optimal"), &result["deal"]));
    }
}

#[test]
fn costs_give_one_allocation_however_they_are_laid_out() {
    let desk = Desk::new();
    let layouts = [
        "task,Ann,Bo\nwash,1,2\ndry,1,9\ncook,x,4\ncapacity,1,\n",
        "Worker,wash,dry,cook,Capacity\nAnn,$1,$1,,1\nBo,$2,$9,$4,3\n",
        "agent,task,cost\nAnn,wash,1\nAnn,dry,1\nBo,wash,2\nBo,dry,9\nBo,cook,4\nAnn,capacity,1\n",
    ];
    for layout in layouts {
        desk.write("costs.csv", layout);
        let result = desk.json("negotiate costs.csv");
        assert_eq!(
            result["allocation"]["assignment"],
            json!({ "wash": "Bo", "dry": "Ann", "cook": "Bo" })
        );
        assert_eq!((&result["first"]["total"], &result["objective"]), (&json!(14.0), &json!(7.0)));
    }
    let unimproved = desk.text("negotiate costs.csv --chain 0");
    assert!(
        unimproved.contains("solved: The total cost is 14. That is 100.0% from the optimum, 7.")
    );
}

#[test]
fn names_stay_text_in_the_report() {
    let desk = Desk::new();
    desk.write(
        "offer.csv",
        include_str!("../../../../examples/job-offer.csv").replace("Employer", "<b>Boss"),
    );
    desk.write("repairs.csv", REPAIRS.replace("North crew", "<b>Boss"));
    for name in ["offer", "repairs"] {
        assert!(
            desk.text(&format!("negotiate {name}.csv --report page.html")).contains("optimal: ")
        );
        let page = String::from_utf8(desk.read("page.html")).unwrap();
        assert!(page.contains("&lt;b&gt;Boss") && !page.contains("<b>Boss"));
    }
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::new();
    for (file, cause) in [
        ("issue,option,A,B\nx,p,1,2\nx,q,two,1\n", "`A` has `two` for `x q`"),
        ("issue,option,A,B\nx,p,1,\nx,q,2,1\n", "`B` has no number for `x`, `p`"),
        ("issue,option,A,B\nx,p,1,2\nx,P,2,1\n", "`P` twice"),
        ("issue,option,A\nx,p,1\nx,q,2\n", "2 to 16 parties"),
        ("issue,option,A,B\nx,p,1,2\nx,q,2,1\ndiscount,,90,1\n", "the discount of `A`"),
        ("issue,option,A,B\nx,p,1,2\nx,q,2,1\ntactic,,bulware,\n", "did you mean `boulware`"),
        ("Ann,Bob\n4,5\nx,2\n", "no column names the tasks"),
        ("task,hours,A\nt,1,2\nu,3,4\n", "`hours` is not taken as an agent"),
        ("task,A\nt,1\ncapacity,1.5\n", "the capacity of `A` is 1.5"),
    ] {
        desk.write("bad.csv", file);
        desk.fails("negotiate bad.csv", 1, cause);
    }
    desk.write("repairs.csv", REPAIRS);
    desk.fails("negotiate repairs.csv --rounds 5", 2, "these are tasks");
    desk.write("a.xml", "<utility_space>");
    desk.fails("negotiate a.xml", 1, "a.xml: this is not well-formed XML");
}
