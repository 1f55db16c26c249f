//! Turns the values of one Parquet column into raw cells, by their logical type.

use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type},
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::DataType,
    errors::{ParquetError, Result},
    schema::types::ColumnDescriptor,
};

use crate::block::Raw;

/// What stored integers or bytes stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    /// A date or a time, in ticks. There are so many seconds to so many ticks.
    Moment {
        seconds: f64,
        ticks: f64,
    },
    Decimal {
        scale: i32,
    },
    HalfFloat,
    Uuid,
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        let ticks = |ticks| Self::Moment { seconds: 1.0, ticks };
        let unit = match column.logical_type_ref() {
            Some(LogicalType::Timestamp(stamp)) => Some(&stamp.unit),
            Some(LogicalType::Time(time)) => Some(&time.unit),
            Some(LogicalType::Float16) => return Self::HalfFloat,
            Some(LogicalType::Uuid) => return Self::Uuid,
            _ => None,
        };
        match (unit, column.converted_type()) {
            (Some(TimeUnit::MILLIS), _) | (_, TIMESTAMP_MILLIS | TIME_MILLIS) => ticks(1e3),
            (Some(TimeUnit::MICROS), _) | (_, TIMESTAMP_MICROS | TIME_MICROS) => ticks(1e6),
            (Some(TimeUnit::NANOS), _) => ticks(1e9),
            (_, DATE) => Self::Moment { seconds: 86_400.0, ticks: 1.0 },
            (_, DECIMAL) => Self::Decimal { scale: column.type_scale() },
            (_, UINT_32 | UINT_64) => Self::Unsigned,
            _ if column.physical_type() == Type::INT96 => ticks(1e6),
            _ => Self::Plain,
        }
    }

    fn push_integer(self, raw: &mut Raw, signed: i128, unsigned: u64) {
        match self {
            Self::Unsigned => raw.push_integer(unsigned.into()),
            Self::Moment { seconds, ticks } => {
                // Split first, since nanoseconds since 1970 are too many for a float.
                let (whole, part) = (signed as i64 / ticks as i64, signed as i64 % ticks as i64);
                raw.push_number(whole as f64 * seconds + part as f64 / ticks);
            }
            Self::Decimal { scale: scale @ 1..=22 } if signed.unsigned_abs() < 1 << 53 => {
                raw.push_number(signed as f64 / 10_f64.powi(scale));
            }
            Self::Decimal { scale } if scale != 0 => {
                let number = fast_float2::parse(format!("{signed}e{}", -i64::from(scale)));
                raw.push_number(number.unwrap_or(f64::NAN));
            }
            _ => raw.push_integer(signed),
        }
    }

    fn push_bytes(self, raw: &mut Raw, bytes: &[u8]) {
        match (self, bytes) {
            (Self::Decimal { .. }, [first, ..]) => {
                let sign = i128::from(*first as i8 >> 7);
                let shifted = |sum: i128, &byte| Some(sum.checked_mul(256)? | i128::from(byte));
                match bytes.iter().try_fold(sign, shifted) {
                    Some(unscaled) => self.push_integer(raw, unscaled, 0),
                    None => raw.push_label("(a decimal of over 38 digits)"),
                }
            }
            (Self::HalfFloat, &[low, high]) => {
                raw.push_number(half::f16::from_le_bytes([low, high]).to_f64());
            }
            _ => match std::str::from_utf8(bytes) {
                Ok(text) if self != Self::Uuid => raw.push_text(text),
                _ => {
                    let dash = |at| {
                        if self == Self::Uuid && [4, 6, 8, 10].contains(&at) { "-" } else { "" }
                    };
                    let hex =
                        bytes.iter().enumerate().map(|(at, b)| format!("{}{b:02x}", dash(at)));
                    raw.push_label(&hex.collect::<String>());
                }
            },
        }
    }
}

/// Appends the next `rows` cells of a column that is not inside a list.
pub(super) fn read(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    rows: usize,
    raw: &mut Raw,
) -> Result<()> {
    use ColumnReader::*;
    let (meaning, cells) =
        (Meaning::of(column), Cells { rows, present: column.max_def_level(), raw });
    match reader {
        BoolColumnReader(reader) => {
            cells.read(reader, |raw, &truth| raw.push_label(if truth { "true" } else { "false" }))
        }
        Int32ColumnReader(reader) => {
            cells.read(reader, |raw, &n| meaning.push_integer(raw, n.into(), (n as u32).into()))
        }
        Int64ColumnReader(reader) => {
            cells.read(reader, |raw, &n| meaning.push_integer(raw, n.into(), n as u64))
        }
        Int96ColumnReader(reader) => {
            cells.read(reader, |raw, stamp| meaning.push_integer(raw, stamp.to_micros().into(), 0))
        }
        FloatColumnReader(reader) => cells.read(reader, |raw, &n| raw.push_number(n.into())),
        DoubleColumnReader(reader) => cells.read(reader, |raw, &n| raw.push_number(n)),
        ByteArrayColumnReader(reader) => {
            cells.read(reader, |raw, bytes| meaning.push_bytes(raw, bytes.data()))
        }
        FixedLenByteArrayColumnReader(reader) => {
            cells.read(reader, |raw, bytes| meaning.push_bytes(raw, bytes.data()))
        }
    }
}

struct Cells<'r> {
    rows: usize,
    /// The definition level of a cell that is not null.
    present: i16,
    raw: &'r mut Raw,
}

impl Cells<'_> {
    fn read<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        push: impl Fn(&mut Raw, &T::T),
    ) -> Result<()> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(self.rows, Some(&mut levels), None, &mut values)?;
        if rows != self.rows {
            return Err(ParquetError::EOF("it has fewer rows than the file declares".to_owned()));
        }
        levels.resize(rows, self.present);
        let mut values = values.iter();
        for level in levels {
            match (level == self.present).then(|| values.next()).flatten() {
                Some(value) => push(self.raw, value),
                None => self.raw.push_number(f64::NAN),
            }
        }
        Ok(())
    }
}
