//! Answers from pairs.

use gumption::{AnyModel, Chat, ChatMethod, Pairs, ReadOptions, Run};

use crate::stored::keep;

fn faq(method: ChatMethod) -> Chat {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/faq.csv").as_ref();
    let pairs =
        Pairs::read(path, [None, None], &ReadOptions::default(), &Run::default()).unwrap().pairs;
    Chat::learn_by(method, &pairs, &Run::default()).unwrap()
}

fn reply(chat: &Chat, message: &str) -> String {
    chat.ask(&[message], 1, &Run::default()).unwrap()[0].reply.unwrap_or("none").into()
}

#[test]
fn it_answers_new_wordings_and_knows_what_it_does_not_know() {
    for method in ChatMethod::ALL {
        let chat = faq(method);
        for (message, word) in [
            ("can you tell me where my package is", "Track"),
            ("pasword forgotten!!", "Reset"),
            ("refund still missing", "refund"),
            ("do you accept visa", "Visa"),
            ("zebras eat grass", "none"),
            ("今天天气很好", "none"),
            ("", "none"),
        ] {
            assert!(reply(&chat, message).contains(word), "{message}: {}", reply(&chat, message));
        }
        let ranked = &chat.ask(&["refund"], 99, &Run::default()).unwrap()[0].ranked;
        assert!(ranked.len() == 9 && ranked.is_sorted_by(|a, b| a.confidence >= b.confidence));
        assert!(ranked.iter().map(|own| own.confidence).sum::<f64>() < 1.0);
    }
}

#[test]
fn a_correction_holds_for_like_messages_and_may_bring_a_new_reply() {
    for method in ChatMethod::ALL {
        let (mut chat, run) = (faq(method), Run::default());
        chat.teach("Do you sell gift vouchers?", "Vouchers are under Gifts.", &run).unwrap();
        assert_eq!(reply(&chat, "I would like a gift voucher"), "Vouchers are under Gifts.");
        assert!(reply(&chat, "where is my package").contains("Track"));

        chat.teach("do you sell GIFT vouchers", "No longer.", &run).unwrap();
        assert_eq!(reply(&chat, "I would like a gift voucher"), "No longer.");
        assert_eq!((chat.questions(), chat.replies().len()), (29, 10));
        assert!(chat.teach("?", "Nothing.", &run).is_err());
    }
}

#[test]
fn two_pairs_are_enough_and_one_is_not() {
    let pairs = [["hello there", "Hi."], ["goodbye now", "Bye."]].map(|own| own.map(String::from));
    for method in ChatMethod::ALL {
        let chat = Chat::learn_by(method, &pairs, &Run::default()).unwrap();
        assert_eq!(
            ["hello", "goodbye", "xyz"].map(|own| reply(&chat, own)),
            ["Hi.", "Bye.", "none"]
        );
        assert!(
            Chat::learn(&pairs[..1], &Run::default())
                .unwrap_err()
                .to_string()
                .contains("two different replies")
        );
    }
}

#[test]
fn a_saved_chat_keeps_its_answers() {
    for method in ChatMethod::ALL {
        keep(
            ["chat", "evolved-chat"][method as usize],
            || faq(method).to_bytes(),
            |model| {
                let AnyModel::Chat(chat) = model else { return Ok(Vec::new()) };
                let answers =
                    chat.ask(&["lost parcel", "I forgot my password"], 3, &Run::default())?;
                Ok(answers.iter().flat_map(|own| &own.ranked).map(|own| own.confidence).collect())
            },
        );
    }
}
