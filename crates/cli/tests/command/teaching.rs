//! `update` when it is killed or has company, and `chat`.

use std::{process::Stdio, thread::sleep, time::Instant};

use crate::{Desk, mail::message};

const FAQ: &str = include_str!("../../../../examples/faq.csv");

#[test]
fn a_message_with_a_label_is_learned() {
    let (desk, new) =
        (Desk::with_filter(), "From: desk@example.org\nSubject: zzz\n\nagenda crypto coins\n");
    assert!(desk.piped("predict mail.gum -", new).contains("\nham,"));
    desk.write("new.eml", new);
    desk.fails("update mail.gum new.eml", 1, "--label");
    desk.fails("update mail.gum new.eml --label junk", 1, "a new class needs `learn` again");
    assert!(desk.piped("update mail.gum - --label spam", new).contains("Learned from 1 more row"));
    assert!(desk.piped("predict mail.gum -", new).contains("\nspam,"));
}

#[test]
fn updates_at_once_lose_nothing() {
    let desk = Desk::with_filter();
    desk.write("new.eml", message(1, 3).replace("Here", "Crypto"));
    desk.write("one_by_one.gum", desk.read("mail.gum"));
    let start = |name: &str| {
        desk.command(&format!("update {name} new.eml --label ham"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    (0..6).for_each(|_| assert!(start("one_by_one.gum").wait().unwrap().success()));
    Vec::from_iter((0..6).map(|_| start("mail.gum")))
        .iter_mut()
        .for_each(|own| assert!(own.wait().unwrap().success()));
    assert!(desk.read("mail.gum") == desk.read("one_by_one.gum"));
}

#[test]
fn a_killed_update_leaves_the_old_model_or_the_new() {
    let desk = Desk::with_filter();
    let (old, start) = (desk.read("mail.gum"), Instant::now());
    desk.text("update mail.gum mail");
    let (new, taken) = (desk.read("mail.gum"), start.elapsed());
    assert!(old != new);
    for step in 0..30 {
        desk.write("mail.gum", &old);
        let mut update =
            desk.command("update mail.gum mail").stdout(Stdio::null()).spawn().unwrap();
        sleep(taken * step / 25);
        update.kill().and_then(|()| update.wait()).unwrap();
        assert!([&old, &new].contains(&&desk.read("mail.gum")), "step {step}");
    }
    desk.text("update mail.gum mail --time 20s");
}

#[test]
fn a_chat_answers_and_keeps_its_corrections() {
    let desk = Desk::new();
    desk.write("faq.csv", FAQ);
    assert_eq!(desk.text("chat faq.csv password"), "Choose Reset password on the sign-in page.\n");
    assert_eq!(desk.json("chat faq.csv --out faq.gum --test faq.csv")["test"]["right"], 1.0);
    assert_eq!(desk.json("chat faq.gum vouchers --top 2")["ranked"].as_array().unwrap().len(), 2);
    assert_eq!(
        desk.piped("chat faq.gum", "gift vouchers\n/teach See Gifts.\nany vouchers?\n"),
        "I do not know.\nSee Gifts.\n"
    );
    desk.text("chat faq.gum zebras --teach None.");
    assert_eq!(desk.piped("chat faq.gum", "vouchers\nzebra\n"), "See Gifts.\nNone.\n");

    desk.fails("chat faq.csv zebras --teach None.", 2, "add --out");
    let compared = desk.json("chat faq.csv --compare --test faq.csv");
    assert_eq!(compared["methods"][1]["method"], "evolved");
    assert_eq!(desk.json("chat faq.csv --method evolved --out net.gum")["method"], "evolved");
    assert_eq!(desk.text("chat net.gum pasword"), "Choose Reset password on the sign-in page.\n");
    desk.fails("chat net.gum hello --method svm", 2, "keeps its method");
    desk.fails("chat faq.csv --out faq.csv", 2, "is an input");
    desk.fails("chat penguins.csv hello", 1, "--question and --reply");
    desk.fails("predict faq.gum faq.csv", 2, "this is a chat model");
}
