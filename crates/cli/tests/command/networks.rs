//! Folders, long tables and `net`.

use std::fs;

use gumption::{PictureLayout, png};

use crate::Desk;

/// `photos/dark` and `photos/light`, with twelve small pictures in each.
fn with_photos() -> Desk {
    let desk = Desk::new();
    for (class, shade) in [("dark", 20), ("light", 160)] {
        fs::create_dir_all(desk.path("photos").join(class)).unwrap();
        for at in 0..12 {
            let cells: Vec<u8> =
                (0..6 * 10 * 3).map(|cell| (shade + (cell * cell + 7 * at) % 60) as u8).collect();
            desk.write(
                &format!("photos/{class}/{at:02}.png"),
                png(PictureLayout { height: 6, width: 10, channels: 3 }, &cells),
            );
        }
    }
    desk
}

#[test]
fn a_folder_of_pictures_goes_through_every_command() {
    let desk = with_photos();
    let learned = desk.json("learn photos/ --trials 1 --folds 2 --report learn.html");
    assert_eq!(
        (&learned["items"], &learned["model"]),
        (&"24 colour pictures of 10×6".into(), &"photos.gum".into())
    );
    assert!(
        desk.text("predict photos.gum photos/light/03.png")
            .starts_with("item,prediction,p_dark,p_light\n03.png,light,")
    );
    assert_eq!(desk.json("predict photos.gum photos")["predictions"][11]["item"], "dark/11.png");
    assert_eq!(
        desk.json("evaluate photos.gum photos")["confusion"],
        serde_json::json!([[12.0, 0.0], [0.0, 12.0]])
    );
    assert!(
        desk.text("explain photos.gum photos --row 13 --report why.html")
            .starts_with("light/00.png: light")
    );
    assert!(String::from_utf8(desk.read("why.html")).unwrap().contains("data:image/png"));

    desk.fails("predict photos.gum penguins.csv", 1, "the model takes pictures");
    desk.fails("evaluate photos.gum photos/dark", 1, "there are no labels");
    desk.fails("export photos.gum --to onnx", 1, "holds a model of pictures or recordings");
    desk.fails("predict photos.gum photos --out photos/dark/01.png", 2, "is an input");
    desk.fails("learn photos --readable", 2, "does not apply to pictures");
    desk.fails("learn photos --test photos/dark", 2, "names the training data");
    desk.fails("learn penguins.csv", 2, "a table needs --target");
    desk.write("photos/dark/05.png", &desk.read("photos/dark/05.png")[..70]);
    desk.fails("learn photos", 1, "05.png");
}

#[test]
fn a_long_table_gives_an_answer_for_each_recording() {
    let (desk, mut text) = (Desk::new(), String::from("t,run,x,pace\n"));
    for (step, run) in (0..16).rev().flat_map(|step| (0..40).map(move |run| (step, run))) {
        text += &format!(
            "{step},r{run},{},{}\n",
            1.7e9 + f64::from(step * run) / 40.0,
            f64::from(run) + 0.5
        );
    }
    desk.write("runs.csv", text);
    let learned = desk.json("learn runs.csv --target pace --sequence run --order-by t --learners cnn --trials 1 --folds 2");
    assert!(learned["task"] == "regression" && learned["columns"] == serde_json::json!(["x"]));
    let last = &desk.json("predict runs.gum runs.csv")["predictions"][30];
    assert!(
        last["run"] == "r30" && (last["prediction"].as_f64().unwrap() - 30.5).abs() < 4.0,
        "{last}"
    );
}

#[test]
fn a_gan_writes_rows_and_pictures_and_replaces_nothing() {
    let desk = with_photos();
    desk.text("net train penguins.csv --method gan --epochs 2 --report gan.html");
    let rows = desk.text("net generate penguins.gum --count 7");
    assert!(rows.lines().count() == 8 && rows.lines().next() == crate::PENGUINS.lines().next());
    assert_ne!(rows, desk.text("net generate penguins.gum --count 7 --seed 1"));
    desk.fails("predict penguins.gum penguins.csv", 2, "a GAN takes no data");

    desk.text("net train photos --method gan --epochs 2 --report gan.html");
    desk.text("net generate photos.gum --count 12 --out new");
    assert_eq!(desk.json("net train new --epochs 1")["items"], "12 colour pictures of 10×6");
    desk.fails("net generate photos.gum --out new", 2, "new is in the way");
}

#[test]
fn an_autoencoder_resumes_from_its_checkpoint_and_gives_codes() {
    let desk = Desk::new();
    let line = "net train penguins.csv --ignore year --code 2 --checkpoint so-far --out auto.gum";
    assert_eq!(desk.json(&format!("{line} --epochs 3"))["resumed"], false);
    let resumed = desk.json(&format!("{line} --epochs 5"));
    assert!(resumed["resumed"] == true && resumed["epochs"].as_array().unwrap().len() == 5);
    desk.fails(&format!("{line} --seed 1"), 1, "the checkpoint is from other layers");
    desk.fails("net train penguins.csv --checkpoint auto.gum", 1, "this needs a checkpoint");
    assert!(
        desk.text("predict auto.gum penguins.csv --keep year")
            .starts_with("year,anomaly_score,anomaly_rank,code_1,code_2\n2007,")
    );
    assert_eq!(
        desk.json("net generate auto.gum penguins.csv")["rows"].as_array().unwrap().len(),
        344
    );
    desk.fails("net train penguins.csv --rate 1e30", 1, "diverged");
}

#[test]
fn asking_for_a_gpu_that_is_not_there_is_a_clear_error() {
    let desk = Desk::new();
    let output = desk
        .command("learn penguins.csv --target sex --device cuda")
        .env("CUDA_VISIBLE_DEVICES", "")
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8(output.stderr).unwrap().contains("needs an NVIDIA GPU")
    );
    assert_eq!(desk.names(), ["penguins.csv"]);
}
