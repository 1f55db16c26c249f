//! WAV recordings.

use std::{f64::consts::TAU, io::Cursor};

use hound::{SampleFormat, WavSpec, WavWriter};

use crate::*;

/// Stands for 32-bit floats among numbers of bits.
const FLOAT: u16 = 0;

pub fn wav(sample_rate: u32, channels: u16, bits: u16, samples: &[f64]) -> Vec<u8> {
    let (bits_per_sample, sample_format) =
        if bits == FLOAT { (32, SampleFormat::Float) } else { (bits, SampleFormat::Int) };
    let spec = WavSpec { channels, sample_rate, bits_per_sample, sample_format };
    let mut file = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut file, spec).unwrap();
    for &sample in samples {
        match bits {
            FLOAT => writer.write_sample(sample as f32).unwrap(),
            _ => writer.write_sample((sample * 2_f64.powi(i32::from(bits) - 1)) as i32).unwrap(),
        }
    }
    writer.finalize().unwrap();
    file.into_inner()
}

/// A fifth of a second of the sum of some sines.
fn tones(rate: u32, pitches: &[f64]) -> Vec<f64> {
    let at = |time: f64| pitches.iter().map(|pitch| 0.4 * (TAU * pitch * time).sin()).sum();
    (0..rate / 5).map(|step| at(f64::from(step) / f64::from(rate))).collect()
}

#[test]
fn bit_depth_does_not_matter() {
    for bits in [8, 16, 24, 32, FLOAT] {
        let read =
            learn(folder(&[("a.WAV", wav(100, 2, bits, &[-1.0, 0.5, 0.0, -0.25]))])).unwrap();
        assert_eq!(recordings(&read).layout, channels(&["channel 1", "channel 2"], Some(100)));
        assert_eq!(recordings(&read).cells, [-1.0, 0.5, 0.0, -0.25], "{bits}");
        assert_eq!((&recordings(&read).starts[..], read.notes.len()), (&[0, 2][..], 0));
    }
}

#[test]
fn chunks_of_odd_length_and_padded_samples_are_read() {
    let mut file = wav(100, 1, 32, &[0.5, -0.25]);
    assert_eq!(file[38], 32, "the valid bits of each sample");
    file[38] = 24;
    file.splice(12..12, *b"bext\x03\0\0\0abc\0");
    assert_eq!(recordings(&learn(folder(&[("a.wav", file)])).unwrap()).cells, [0.5, -0.25]);
}

#[test]
fn resampling_keeps_low_tones_in_phase_and_removes_those_that_would_alias() {
    let layout = Layout::Recordings(channels(&["channel 1"], Some(8000)));
    for rate in [48_000, 44_100, 22_050, 16_001, 6000] {
        let pitches = if rate > 8000 { &[440.0, 2000.0, 4500.0][..] } else { &[440.0, 2000.0] };
        let root = folder(&[("a.wav", wav(rate, 1, FLOAT, &tones(rate, pitches)))]);
        let (read, expected) = (read_as(root, &layout).unwrap(), tones(8000, &[440.0, 2000.0]));
        let cells = &recordings(&read).cells;
        assert_eq!(cells.len(), expected.len(), "{rate}");
        let errors = (200..1400).map(|step| (f64::from(cells[step]) - expected[step]).abs());
        let worst = errors.fold(0.0, f64::max);
        assert!(worst < 1e-3, "{rate}: {worst}");
    }
}

#[test]
fn resampling_leaves_no_mark_at_the_ends_and_keeps_channels_apart() {
    let layout = Layout::Recordings(channels(&["channel 1", "channel 2"], Some(8000)));
    for steps in [1, 7, 3000] {
        let root = folder(&[("a.wav", wav(48_000, 2, 16, &[0.5, -0.25].repeat(steps)))]);
        let read = read_as(root, &layout).unwrap();
        let cells = &recordings(&read).cells;
        assert_eq!(cells.len(), 2 * steps.div_ceil(6));
        assert!(cells.iter().zip([0.5, -0.25].iter().cycle()).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}

#[test]
fn learning_takes_the_lowest_rate_and_mixes_unlike_channels() {
    let root = folder(&[
        ("a/1.wav", wav(16_000, 1, 16, &tones(16_000, &[300.0]))),
        ("a/2.wav", wav(16_000, 1, 16, &tones(16_000, &[500.0]))),
        ("b/3.wav", wav(8000, 2, 16, &[0.5, 0.0, -0.5, -0.25])),
    ]);
    let learned = learn(&root).unwrap();
    assert_eq!(recordings(&learned).layout, channels(&["channel 1"], Some(8000)));
    assert_eq!(recordings(&learned).get(2), [0.25, -0.375]);
    let resampled = "a/1.wav: resampled from 16000 Hz to 8000 Hz; likewise in 1 other recording";
    assert_eq!(learned.notes, [resampled, "b/3.wav: mixed 2 channels down to one"]);
    let (batches, notes) = batches_of(&root, &learned.content.layout());
    assert_eq!((&batches[0].content, notes), (&learned.content, learned.notes));
}

#[test]
fn mono_is_copied_to_every_channel_of_a_layout() {
    let stereo = Layout::Recordings(channels(&["channel 1", "channel 2"], Some(100)));
    let read = read_as(folder(&[("a.wav", wav(100, 1, 16, &[0.5, -1.0]))]), &stereo).unwrap();
    assert_eq!(recordings(&read).cells, [0.5, 0.5, -1.0, -1.0]);
}

#[test]
fn bad_files_are_named_with_the_cause() {
    let good = wav(100, 1, 16, &[0.0; 100]);
    let mut timeless = good.clone();
    timeless[24..32].fill(0);
    for (file, cause) in [
        (wav(100, 1, 16, &[]), "no samples"),
        (wav(100, 1, FLOAT, &[0.0, f64::INFINITY]), "0.010 s is inf"),
        (good[..100].to_vec(), "shorter than its header"),
        (timeless, "sample rate"),
        (b"ID3 an MP3 file".to_vec(), "not a WAV file"),
        (good[..30].to_vec(), "before any samples"),
        (wav(1_000_000, 1, 16, &[0.0]), "a factor of 1000"),
    ] {
        assert_refused(learn(folder(&[("a.wav", &good), ("bad.wav", &file)])), &["bad.wav", cause]);
    }
}
