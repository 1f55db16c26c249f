//! `gumption swarm`.

use crate::Desk;

#[test]
fn trajectories_agree_with_the_measures_and_can_start_another_run() {
    let desk = Desk::new();
    let result = desk.json("swarm --agents 50 --steps 40 --trajectories paths.csv --every 20");
    let paths = String::from_utf8(desk.read("paths.csv")).unwrap();
    assert_eq!(paths.lines().count(), 1 + 3 * 50);
    let mut sum = [0.0; 2];
    for line in paths.lines().filter(|own| own.starts_with("40,bird,")) {
        let velocity =
            Vec::from_iter(line.split(',').skip(5).map(|own| own.parse::<f64>().unwrap()));
        (0..2).for_each(|axis| sum[axis] += velocity[axis] / velocity[0].hypot(velocity[1]) / 50.0);
    }
    assert!((sum[0].hypot(sum[1]) - result["polarisation"].as_f64().unwrap()).abs() < 1e-6);
    let last = paths.lines().filter(|own| own.starts_with(['s', '4']));
    desk.write("start.csv", Vec::from_iter(last).join("\n"));
    let again = desk.json("swarm --start start.csv --steps 0");
    assert!((again["spread"].as_f64().unwrap() - result["spread"].as_f64().unwrap()).abs() < 1e-6);
}

#[test]
fn dogs_pen_a_herd_unless_the_steps_run_out() {
    let desk = Desk::new();
    let line = "swarm --agents 80 --dogs 2 --obstacle 80,55,7";
    assert!(desk.text(line).contains("solved: 2 dogs penned all 80 sheep"));
    assert_eq!(desk.json(&format!("{line} --steps 5"))["status"], "stopped");
}

#[test]
fn the_page_stays_small_however_long_the_run() {
    let desk = Desk::new();
    let result = desk.json("swarm --agents 500 --steps 1500 --report flock.html");
    let page = String::from_utf8(desk.read("flock.html")).unwrap();
    assert!(
        page.contains("<animate")
            && page.contains("The first 400 of 500")
            && !page.contains("<script")
    );
    assert!(page.len() < 1_500_000 && result["history"].as_array().unwrap().len() < 170);
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::new();
    desk.write("start.csv", "x,y\n1,2\n3,\n4,5\n");
    desk.fails("swarm --start start.csv", 1, "start.csv: row 2 has no number under `y`");
    desk.fails("swarm --obstacle 900,5,3", 2, "outside the field");
    desk.fails("swarm --obstacle 50,50,999", 2, "leave no room");
    desk.fails("swarm --pen 50,50,9", 2, "needs at least one dog");
    desk.fails("swarm --noise nan", 2, "noise must be");
    desk.fails("swarm --report a --trajectories a", 2, "a file of its own");
}
