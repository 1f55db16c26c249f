//! The service as a client meets it, on a free port of 127.0.0.1.

use std::{
    fs,
    io::{Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpStream},
    path::PathBuf,
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
};

use gumption::{Cancel, Column, Kind, LearnOptions, Model, Result, Table, Values, learn};
use gumption_serve::{Options, Server};
use serde_json::{Value, json};

const ROW: &str = r#"{"size": 12, "town": "Spa", "open": true, "day": "1970-01-04"}"#;

fn rows(offset: f64) -> Table {
    let numbers = |of: &dyn Fn(f64) -> f64| (0..90).map(|row| of(row.into())).collect();
    let columns = vec![
        Column::numbers("size", numbers(&|row| row)),
        Column::categories("town", (0..90).map(|row| ["Spa", "Mons", "Gent"][row % 3])),
        Column {
            kind: Kind::Boolean,
            ..Column::categories("open", (0..90).map(|row| ["yes", "no"][row % 2]))
        },
        Column::new("day", Kind::Date, Values::Numbers(numbers(&|row| 86_400.0 * (row % 9.0)))),
        Column::numbers(
            "y",
            numbers(&|row| offset + row + 5.0 * (row % 3.0) + 9.0 * (row % 2.0) + row % 9.0),
        ),
    ];
    Table::new(columns).unwrap()
}

fn model(offset: f64) -> Model {
    let options =
        LearnOptions { trials: Some(1), learners: vec!["ridge".into()], ..LearnOptions::new("y") };
    learn(rows(offset), &options).unwrap().model
}

struct Running {
    address: SocketAddr,
    path: PathBuf,
    stop: Cancel,
    reloads: mpsc::Receiver<Result<()>>,
    _folder: tempfile::TempDir,
}

impl Running {
    fn start() -> Self {
        let (folder, stop, (tell, reloads)) =
            (tempfile::tempdir().unwrap(), Cancel::default(), mpsc::channel());
        let path = folder.path().join("m.gum");
        model(0.0).save(&path).unwrap();
        let options = Options {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            body_limit: 100_000,
            ..Options::new(&path)
        };
        let (server, switch) = (Server::bind(options).unwrap(), stop.clone());
        let address = server.address();
        thread::spawn(move || server.run(&switch, &|result| _ = tell.send(result)));
        Self { address, path, stop, reloads, _folder: folder }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

fn head(line: &str, host: &str, length: usize) -> String {
    format!(
        "{line} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
    )
}

fn reply(mut stream: TcpStream) -> (u16, Value) {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    (
        text[9..12].parse().unwrap(),
        serde_json::from_str(text.split_once("\r\n\r\n").unwrap().1).unwrap(),
    )
}

fn send(address: SocketAddr, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

fn ask(address: SocketAddr, line: &str, body: &str) -> (u16, Value) {
    reply(send(address, &(head(line, "localhost", body.len()) + body)))
}

#[test]
fn it_answers_as_the_model_does_however_a_cell_is_written() {
    let server = Running::start();
    let expected = model(0.0).predict(&rows(0.0).select(&[12])).unwrap().outputs[0];
    assert_eq!(ask(server.address, "POST /predict", ROW), (200, json!({ "prediction": expected })));
    let typed =
        r#"{"day": "4 Jan 1970", "open": "Yes", "town": " Spa", "size": "12.0", "more": [1]}"#;
    let many = format!("[{}]", [ROW, typed].repeat(300).join(","));
    assert_eq!(
        ask(server.address, "POST /predict", &many).1,
        json!(vec![json!({ "prediction": expected }); 600])
    );
    assert_eq!(ask(server.address, "POST /predict", "[]"), (200, json!([])));

    let wide = ask(server.address, "POST /predict?coverage=0.9", ROW).1;
    assert!(
        wide["lower"].as_f64().unwrap() < expected && expected < wide["upper"].as_f64().unwrap()
    );
    let why = ask(server.address, "POST /explain?fixed=town&to=60", ROW).1;
    assert_eq!((&why["contributions"][0]["column"], &why["cases"]), (&json!("size"), &json!([])));
    let schema = ask(server.address, "GET /openapi.json", "").1;
    assert_eq!(
        schema["components"]["schemas"]["Row"]["required"],
        json!(["size", "town", "open", "day"])
    );
}

#[test]
fn a_bad_request_is_told_its_fault() {
    let server = Running::start();
    for (line, body, status, cause) in [
        ("POST /predict", ROW.replace("size", "sise"), 400, "row 1 has no `size`"),
        ("POST /predict", ROW.replace("12", "\"big\""), 400, "big"),
        ("POST /predict", ROW.replace("12", "[12]"), 400, "`size` must be a number"),
        ("POST /predict", ROW.replace("12", "1, \"size\": 2"), 400, "given twice"),
        ("POST /predict", ROW[..20].into(), 400, "EOF"),
        ("POST /predict", "[".repeat(5000), 400, "expected an object"),
        ("POST /predict?coverge=0.9", ROW.into(), 400, "`coverge` is not a parameter"),
        ("POST /predict", " ".repeat(100_001), 413, "100000 bytes"),
        ("GET /nowhere", String::new(), 404, "openapi"),
    ] {
        let (found, reply) = ask(server.address, line, &body);
        assert!(
            found == status && reply["error"].as_str().unwrap().contains(cause),
            "{line}: {reply}"
        );
    }
    assert_eq!(reply(send(server.address, &head("GET /health", "elsewhere.example", 0))).0, 403);
}

#[test]
fn a_reload_drops_no_request_and_a_damaged_file_changes_nothing() {
    let (server, is_done) = (Running::start(), AtomicBool::new(false));
    let (address, newer) = (server.address, model(1000.0));
    let value = || ask(address, "POST /predict", ROW).1["prediction"].as_f64().unwrap();
    let old = value();
    thread::scope(|scope| {
        let client = scope.spawn(|| {
            Vec::from_iter(
                std::iter::repeat_with(value).take_while(|_| !is_done.load(Ordering::Relaxed)),
            )
        });
        fs::write(&server.path, "half a file").unwrap();
        let outcomes = [
            server.reloads.recv(),
            newer.save(&server.path).map_or(Err(mpsc::RecvError), |()| server.reloads.recv()),
        ];
        is_done.store(true, Ordering::Relaxed);
        assert!(matches!(outcomes, [Ok(Err(_)), Ok(Ok(()))]), "{outcomes:?}");
        let seen = client.join().unwrap();
        assert!(seen[0] == old && seen.is_sorted());
    });
    assert!((value() - old - 1000.0).abs() < 1.0);
    assert_eq!(ask(address, "GET /health", "").1, json!({ "status": "ok", "model_version": 2 }));
}

#[test]
fn a_request_that_has_begun_is_finished_before_the_end() {
    let server = Running::start();
    let mut stream =
        send(server.address, &(head("POST /predict", "127.0.0.1", ROW.len()) + &ROW[..9]));
    assert_eq!(ask(server.address, "GET /health", "").0, 200);
    server.stop.cancel();
    while TcpStream::connect(server.address).is_ok() {
        thread::sleep(std::time::Duration::from_millis(20));
    }
    stream.write_all(&ROW.as_bytes()[9..]).unwrap();
    assert_eq!(reply(stream).0, 200);
}
