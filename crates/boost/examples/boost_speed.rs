//! Times one fit for `bench/`: `boost_speed JOB.json`, printing seconds and test predictions as JSON.
//!
//! The job names files of little-endian doubles, so that the rival is given the very same cells.

use std::{env, error::Error, fs, time::Instant};

use gumption_boost::{Booster, Settings};
use gumption_core::{Run, Threads};
use gumption_model::{Dataset, Fold, Learner, Matrix, Signature, predict_all};
use serde::Deserialize;

#[derive(Deserialize)]
struct Job {
    x: String,
    y: String,
    test_x: String,
    signature: Signature,
    settings: Settings,
    threads: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let job: Job = serde_json::from_slice(&fs::read(env::args().nth(1).ok_or("name a job")?)?)?;
    let doubles =
        |path: &str| fs::read(path).map(|bytes| bytemuck::pod_collect_to_vec::<u8, f64>(&bytes));
    let (columns, outputs) = (job.signature.features.len(), job.signature.task.outputs());
    let matrix = |cells: Vec<f64>| Matrix::dense(cells.len() / columns, columns, cells);
    let (x, y, test_x) =
        (matrix(doubles(&job.x)?)?, doubles(&job.y)?, matrix(doubles(&job.test_x)?)?);
    let pool = Threads::new(Some(job.threads))?;

    let start = Instant::now();
    let data = Dataset::new(x, y, job.signature)?;
    let (rows, learner) = (data.weighty_rows(), Booster::<false>(job.settings));
    let fit = pool.install(|| learner.fit(&Fold::new(&data, &rows, &[]), &Run::seeded(0)))?;
    let fit_seconds = start.elapsed().as_secs_f64();

    let start = Instant::now();
    let predictions = pool.install(|| predict_all(&fit.model, &test_x, outputs));
    let predict_seconds = start.elapsed().as_secs_f64();
    let result = serde_json::json!({
        "fit_seconds": fit_seconds, "predict_seconds": predict_seconds, "predictions": predictions,
    });
    println!("{result}");
    Ok(())
}
