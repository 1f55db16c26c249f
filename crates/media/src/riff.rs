//! Opens a WAV file and decodes its samples.
//!
//! `hound` is shown only the format and the samples. It would lose its place after any other chunk
//! of odd length, such as the notes of a field recorder.

use std::{
    fs::File,
    io::{self, BufReader, Cursor, Read, Seek},
};

use gumption_core::{Error, Result, ensure};
use hound::{SampleFormat, WavReader};

use crate::{
    content::check_rate,
    files::{Item, Sort, unreadable},
};

/// The length of `WAVEFORMATEXTENSIBLE`, the longest format chunk.
const EXTENSIBLE: usize = 40;

/// Reads a header, and checks that the file holds what it claims.
pub(crate) fn open(item: &Item) -> Result<WavReader<impl Read>> {
    let (mut reader, file) = (BufReader::new(item.open()?), item.path.display());
    let (header, end) = header(&mut reader).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => undecodable(item, "it ends before any samples"),
        _ => undecodable(item, cause),
    })?;
    ensure!(
        end <= item.bytes as u64,
        Input,
        "{file} is shorter than its header says\n\
         help: copy it again or, if it was written to a pipe, save it again as a file"
    );
    let reader = WavReader::new(Cursor::new(header).chain(reader));
    let reader = reader.map_err(|cause| undecodable(item, cause))?;
    check_rate(reader.spec().sample_rate).map_err(|cause| unreadable(&item.path, cause))?;
    ensure!(reader.duration() > 0, Input, "{file} has no samples\nhelp: take it out");
    Ok(reader)
}

/// Reads up to the samples. Returns a header without other chunks, and where the samples end.
fn header(reader: &mut BufReader<File>) -> io::Result<(Vec<u8>, u64)> {
    let mut header = vec![0; 12];
    reader.read_exact(&mut header)?;
    if Sort::of_head(&header) != Some(Sort::Wave) {
        return Err(io::Error::other("it is not a WAV file"));
    }
    loop {
        let mut chunk = [0; 8];
        reader.read_exact(&mut chunk)?;
        let [_, _, _, _, length @ ..] = chunk;
        let length = u32::from_le_bytes(length);
        match &chunk[..4] {
            b"data" => {
                header.extend(chunk);
                return Ok((header, reader.stream_position()? + u64::from(length)));
            }
            b"fmt " if length as usize <= EXTENSIBLE => {
                let mut format = vec![0; length as usize];
                reader.read_exact(&mut format)?;
                // Valid bits are the high ones, but `hound` takes the low. Zero means all of them.
                if format.len() == EXTENSIBLE {
                    format[18..20].fill(0);
                }
                header.extend(chunk.into_iter().chain(format));
            }
            b"fmt " => return Err(io::Error::other("its samples are compressed")),
            _ => reader.seek_relative(i64::from(length) + i64::from(length % 2))?,
        }
    }
}

/// The samples by step and channel, with full scale at ±1.
pub(crate) fn samples(item: &Item) -> Result<Vec<f32>> {
    let reader = open(item)?;
    let scale = 0.5_f32.powi(i32::from(reader.spec().bits_per_sample) - 1);
    let samples: hound::Result<_> = match reader.spec().sample_format {
        SampleFormat::Float => reader.into_samples::<f32>().collect(),
        SampleFormat::Int => {
            reader.into_samples::<i32>().map(|sample| Ok(sample? as f32 * scale)).collect()
        }
    };
    samples.map_err(|cause| undecodable(item, cause))
}

fn undecodable(item: &Item, cause: impl std::fmt::Display) -> Error {
    let help = "help: save it again as WAV with integer or 32-bit float samples, or take it out";
    unreadable(&item.path, format_args!("{cause}\n{help}"))
}
