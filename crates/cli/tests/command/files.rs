use std::process::Stdio;

use crate::{Desk, PENGUINS};

#[test]
fn a_default_name_never_replaces_a_file_and_replay_gives_the_same_bytes() {
    let desk = Desk::with_model();
    desk.text("learn penguins.csv --target species --replay penguins.gum --threads 1");
    assert_eq!(desk.names(), ["penguins-2.gum", "penguins.csv", "penguins.gum"]);
    assert!(desk.read("penguins-2.gum") == desk.read("penguins.gum"));
}

#[test]
fn an_output_never_replaces_an_input() {
    let desk = Desk::with_model();
    desk.fails("learn penguins.csv --target sex --out ./penguins.csv", 2, "is an input");
    desk.fails("predict penguins.gum penguins.csv --out penguins.gum", 2, "is an input");
    desk.fails(
        "learn penguins.csv --target sex --out absent/m.gum",
        1,
        "cannot write absent/m.gum",
    );
    let mut piped = desk.command("predict penguins.gum - --out penguins.csv");
    let output = piped.stdin(std::fs::File::open(desk.path("penguins.csv")).unwrap()).output();
    assert_eq!(output.unwrap().status.code(), Some(2));
    assert_eq!(desk.read("penguins.csv"), PENGUINS.as_bytes());
}

#[test]
fn a_failure_late_in_a_file_leaves_the_old_output() {
    let desk = Desk::with_model();
    let rows = PENGUINS.split_once('\n').unwrap().1;
    desk.write("long.csv", format!("{PENGUINS}{}1,2,3,4,5,6,7,8,9,10\n{rows}", rows.repeat(1000)));
    desk.write("out.csv", "old");
    desk.fails("predict penguins.gum long.csv --out out.csv", 1, "344346");
    assert_eq!(desk.read("out.csv"), b"old");
    assert_eq!(desk.names(), ["long.csv", "out.csv", "penguins.csv", "penguins.gum"]);
}

#[test]
fn a_damaged_model_is_an_error() {
    let desk = Desk::with_model();
    let mut bytes = desk.read("penguins.gum");
    desk.write("cut.gum", &bytes[..bytes.len() / 2]);
    bytes[500] ^= 1;
    desk.write("flipped.gum", bytes);
    desk.fails(
        "predict cut.gum penguins.csv",
        1,
        "cut.gum: the model is damaged: the file is cut short",
    );
    desk.fails("predict flipped.gum penguins.csv", 1, "checksum");
    desk.fails("predict penguins.csv penguins.gum", 1, "not a gumption model");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let desk = Desk::with_model();
    desk.write(
        "long.csv",
        format!("{PENGUINS}{}", PENGUINS.split_once('\n').unwrap().1.repeat(50)),
    );
    let mut command = desk.command("predict penguins.gum long.csv");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_link_is_followed_and_permissions_are_kept() {
    use std::{
        fs,
        os::unix::fs::{PermissionsExt, symlink},
    };

    let desk = Desk::with_model();
    desk.write("private.csv", "old");
    fs::set_permissions(desk.path("private.csv"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("private.csv", desk.path("link.csv")).unwrap();
    desk.text("predict penguins.gum penguins.csv --out link.csv");
    assert!(
        desk.path("link.csv").is_symlink() && desk.read("private.csv").starts_with(b"prediction,")
    );
    assert_eq!(fs::metadata(desk.path("private.csv")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_size_limit_is_kept_or_no_file_is_written() {
    let (desk, learn) = (Desk::new(), "learn penguins.csv --target species --trials 4");
    desk.fails(&format!("{learn} --max-size small"), 2, "as in 500kB");
    desk.fails(&format!("{learn} --max-size 1kB"), 2, "leaves no room");
    assert_eq!(desk.names(), ["penguins.csv"]);
    desk.text(&format!("{learn} --max-size 20kB --max-latency 1s"));
    assert!(desk.read("penguins.gum").len() <= 20_000);
}
