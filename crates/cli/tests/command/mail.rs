//! Folders of texts, and mail in the ways that people keep it.

use std::fs::{self, File};

use crate::Desk;

const WORDS: [[&str; 3]; 2] = [["meeting", "agenda", "café"], ["prize", "winner", "lottery"]];
pub const CLASSES: [&str; 2] = ["ham", "spam"];

fn body(class: usize, at: usize) -> String {
    format!(
        "Here is the {} for day {}.\nFrom now on the {} is yours.",
        WORDS[class][at % 3],
        at % 7,
        WORDS[class][at / 3 % 3]
    )
}

pub fn message(class: usize, at: usize) -> String {
    format!(
        "Received: from {}.example\nFrom: Desk <desk{}@example.org>\nSubject: note {}\nContent-Type: text/plain; charset=utf-8\n\n{}\n",
        CLASSES[class],
        at % 4,
        at % 5,
        body(class, at)
    )
}

fn mailbox(class: usize) -> String {
    let quoted = |at| message(class, at).replace("\nFrom now", "\n>From now");
    (0..20).map(|at| format!("From desk Mon Jan  4 10:00:00 2027\n{}\n", quoted(at))).collect()
}

impl Desk {
    fn file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.write(name, content);
    }

    /// With a folder `mail`, and `mail.gum` that has learned it.
    pub fn with_filter() -> Self {
        let desk = Self::new();
        for (class, at) in (0..40).map(|at| (at / 20, at % 20)) {
            desk.file(&format!("mail/{}/{at:02}", CLASSES[class]), message(class, at));
        }
        desk.text("learn mail --trials 2 --updatable");
        desk
    }

    pub fn piped(&self, line: &str, input: impl AsRef<[u8]>) -> String {
        self.write("input", input);
        let output =
            self.command(line).stdin(File::open(self.path("input")).unwrap()).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

#[test]
fn files_mailboxes_and_maildirs_give_one_model() {
    let desk = Desk::with_filter();
    for (class, name) in CLASSES.iter().enumerate() {
        desk.file(&format!("boxes/{name}.mbox"), mailbox(class));
        desk.file(&format!("windows/{name}/all"), mailbox(class).replace('\n', "\r\n"));
        desk.file(&format!("trays/{name}/tmp/half"), "Subject: half written");
        desk.file(&format!("trays/{name}/dovecot-uidlist"), "3 V1 N21");
        (0..20).for_each(|at| {
            desk.file(
                &format!("trays/{name}/{}/{at:02}.host", ["cur", "new"][at / 15]),
                message(class, at),
            )
        });
    }
    for folder in ["boxes", "windows", "trays"] {
        let report = desk.json(&format!("learn {folder} --trials 2 --updatable"));
        assert_eq!(
            (&report["rows"], &report["columns"]),
            (&40.into(), &vec!["subject", "sender", "body"].into())
        );
        assert_eq!(
            desk.text(&format!("predict {folder}.gum mail")),
            desk.text("predict mail.gum mail"),
            "{folder}"
        );
    }
    assert!(desk.text("predict mail.gum boxes").contains("\nspam.mbox#20,spam,"));
    assert_eq!(
        desk.json("evaluate mail.gum boxes")["confusion"],
        serde_json::json!([[20.0, 0.0], [0.0, 20.0]])
    );
}

#[test]
fn a_message_gets_one_answer_however_it_is_encoded() {
    let desk = Desk::with_filter();
    let answer = |message: &[u8]| desk.piped("predict mail.gum -", message);
    let with = |headers: &str, body: &[u8]| {
        [format!("From: desk@example.org\nSubject: agenda\n{headers}\n\n").as_bytes(), body]
            .concat()
    };
    let plain = with("Content-Type: text/plain; charset=utf-8", "the café prize".as_bytes());
    let expected = answer(&plain);
    assert_ne!(expected, answer(&with("To: all", b"the caf prize")));
    let variants = [
        with("Content-Type: text/plain; charset=iso-8859-1", b"the caf\xe9 prize"),
        with("Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64", b"dGhlIGNhZsOpIHByaXpl"),
        with("Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: quoted-printable", b"the caf=C3=A9 pri=\nze"),
        with("Content-Type: text/html", b"<html><style>p {lottery: 1}</style><p>the caf&eacute; <b>prize</b></p></html>"),
        with("Content-Type: multipart/mixed; boundary=x", b"--x\nContent-Type: text/plain; charset=utf-8\n\nthe caf\xc3\xa9 prize\n--x\nContent-Type: image/png\n\nlottery\n--x--\n"),
        with("Received: from spam.example\nDate: Mon, 4 Jan 2027 10:00:00 +0000", "the café prize".as_bytes()),
        [b"From desk Mon Jan  4 10:00:00 2027\n", &plain[..]].concat(),
        with("Content-Type: multipart/mixed; boundary=x", b"--x\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\ndGhlIGNhZsOpIHByaXpl\n"),
        with("Content-Type: text/html", b"<head><title>lottery</title><td>the</td><td>caf&#233;<div>pr<x><!-- winner --->ize"),
        with("X-Noise: a\0b", "the café prize".as_bytes()),
        String::from_utf8_lossy(&plain).replace('\n', "\r").into(),
        [b"\xef\xbb\xbf", &plain[..]].concat(),
        String::from_utf8_lossy(&plain).replace('\n', "\r\n").replace("agenda", "=?utf-8?B?YWdlbmRh?=").into(),
    ];
    for variant in variants {
        assert_eq!(answer(&variant), expected, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn names_and_routing_headers_give_nothing_away() {
    let desk = Desk::new();
    for (name, at) in (0..60).map(|at| (CLASSES[at % 2], at / 2)) {
        desk.file(
            &format!("mail/{name}/{name} {name} {at}.eml"),
            message(0, at).replace("ham.example", &format!("{name}.example")),
        );
    }
    assert!(desk.json("learn mail --trials 3 --metric accuracy")["score"].as_f64().unwrap() <= 0.6);
}

#[test]
fn a_folder_of_texts_is_learned_explained_and_never_overwritten() {
    let desk = Desk::new();
    (0..40).for_each(|at| {
        desk.file(&format!("notes/{}/{at}.txt", CLASSES[at % 2]), body(at % 2, at / 2))
    });
    desk.file("notes/ham/empty.txt", "");
    assert!(desk.run("learn notes --trials 2", 0).1.contains("skipped 1 file with no text"));
    assert!(desk.piped("predict notes.gum -", "You, the winner\nof a prize").contains("\nspam,"));
    assert!(desk.piped("explain notes.gum -", "You are the winner").contains("\nwinner "));
    desk.fails("predict notes.gum notes --out notes/ham/0.txt", 2, "is an input");
    desk.fails("learn notes/ham", 1, "a folder for each class");
}
