//! Columns from anything with Arrow's C stream interface: PyArrow, Polars, DuckDB.

use arrow_array::{
    Array, ArrowPrimitiveType, PrimitiveArray, RecordBatchReader,
    cast::AsArray,
    ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader},
    new_empty_array,
    types::*,
};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use gumption::{Error, Kind, Result, Strings, Values};
use pyo3::{prelude::*, types::PyCapsule};

use crate::{frame::RawColumn, work::Raise};

const SECONDS_A_DAY: f64 = 86_400.0;

fn unreadable(cause: ArrowError) -> Error {
    Error::Input(format!("cannot read the frame: {cause}"))
}

/// Takes the stream out of the capsule that `__arrow_c_stream__` returned.
#[allow(unsafe_code)]
pub fn take_stream(capsule: &Bound<PyCapsule>) -> PyResult<RecordBatchStreamReader> {
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by Arrow's PyCapsule interface, a capsule of this name holds a valid stream.
    // `from_raw` leaves a released one behind, which the capsule's destructor skips.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(stream.as_ptr().cast()) };
    RecordBatchStreamReader::try_new(stream).map_err(unreadable).raise()
}

/// Every column of the stream, or those that are `wanted`.
pub fn columns(
    reader: RecordBatchStreamReader,
    wanted: Option<&[String]>,
) -> Result<Vec<RawColumn>> {
    let schema = reader.schema();
    let batches = reader.collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
    let fields = schema.fields().iter().enumerate();
    let fields = fields.filter(|(_, field)| wanted.is_none_or(|all| all.contains(field.name())));
    let column = |(at, field): (usize, &arrow_schema::FieldRef)| {
        let (name, storage) = (field.name().clone(), field.data_type());
        let unsuited = || {
            Error::Input(format!(
                "column `{name}` has the type {storage}\n\
                 help: drop it, or turn it into numbers, text or dates"
            ))
        };
        let mut values = cells(&new_empty_array(storage)).ok_or_else(unsuited)?;
        for batch in &batches {
            match (&mut values, cells(batch.column(at))) {
                (Values::Numbers(all), Some(Values::Numbers(more))) => all.extend(more),
                (Values::Strings(all), Some(Values::Strings(more))) => {
                    more.iter().for_each(|cell| all.push(cell));
                }
                _ => return Err(unsuited()),
            }
        }
        Ok(RawColumn { declared: declared(storage), name, values })
    };
    fields.map(column).collect()
}

fn declared(storage: &DataType) -> Option<Kind> {
    match storage {
        DataType::Boolean => Some(Kind::Boolean),
        DataType::Date32 | DataType::Date64 | DataType::Timestamp(..) => Some(Kind::Date),
        DataType::Dictionary(_, labels) => declared(labels).or(Some(Kind::Category)),
        _ => None,
    }
}

fn ticks_a_second(unit: &TimeUnit) -> f64 {
    match unit {
        TimeUnit::Second => 1.0,
        TimeUnit::Millisecond => 1e3,
        TimeUnit::Microsecond => 1e6,
        TimeUnit::Nanosecond => 1e9,
    }
}

fn numbers<T: ArrowPrimitiveType>(array: &dyn Array, convert: impl Fn(T::Native) -> f64) -> Values {
    let array: &PrimitiveArray<T> = array.as_primitive();
    Values::Numbers(array.iter().map(|cell| cell.map_or(f64::NAN, &convert)).collect())
}

fn strings<'a>(cells: impl Iterator<Item = Option<&'a str>>) -> Values {
    Values::Strings(cells.map(Option::unwrap_or_default).collect())
}

/// Times as seconds. Whatever their unit, they are stored as integers of one of two widths.
fn seconds(array: &dyn Array, ticks: f64) -> Values {
    let data = array.to_data();
    let cell = |row: usize| match array.data_type().primitive_width() {
        _ if array.is_null(row) => f64::NAN,
        Some(4) => f64::from(data.buffer::<i32>(0)[row]) / ticks,
        _ => data.buffer::<i64>(0)[row] as f64 / ticks,
    };
    Values::Numbers((0..array.len()).map(cell).collect())
}

/// Numbers or strings, unless the type is neither.
fn cells(array: &dyn Array) -> Option<Values> {
    use DataType::*;
    let unscaled = |digits: f64, scale: &i8| digits / 10f64.powi((*scale).into());
    Some(match array.data_type() {
        Null => Values::Numbers(vec![f64::NAN; array.len()]),
        Boolean => {
            let cells = array.as_boolean().iter();
            Values::Numbers(cells.map(|cell| cell.map_or(f64::NAN, f64::from)).collect())
        }
        Int8 => numbers::<Int8Type>(array, f64::from),
        Int16 => numbers::<Int16Type>(array, f64::from),
        Int32 => numbers::<Int32Type>(array, f64::from),
        Int64 => numbers::<Int64Type>(array, |cell| cell as f64),
        UInt8 => numbers::<UInt8Type>(array, f64::from),
        UInt16 => numbers::<UInt16Type>(array, f64::from),
        UInt32 => numbers::<UInt32Type>(array, f64::from),
        UInt64 => numbers::<UInt64Type>(array, |cell| cell as f64),
        Float16 => numbers::<Float16Type>(array, f64::from),
        Float32 => numbers::<Float32Type>(array, f64::from),
        Float64 => numbers::<Float64Type>(array, |cell| cell),
        Decimal32(_, scale) => numbers::<Decimal32Type>(array, |cell| unscaled(cell.into(), scale)),
        Decimal64(_, scale) => numbers::<Decimal64Type>(array, |cell| unscaled(cell as f64, scale)),
        Decimal128(_, scale) => {
            numbers::<Decimal128Type>(array, |cell| unscaled(cell as f64, scale))
        }
        Date32 => numbers::<Date32Type>(array, |days| f64::from(days) * SECONDS_A_DAY),
        Date64 => seconds(array, 1e3),
        Timestamp(unit, _) | Duration(unit) | Time32(unit) | Time64(unit) => {
            seconds(array, ticks_a_second(unit))
        }
        Utf8 => strings(array.as_string::<i32>().iter()),
        LargeUtf8 => strings(array.as_string::<i64>().iter()),
        Utf8View => strings(array.as_string_view().iter()),
        Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let keys = cells(dictionary.keys())?;
            let keys = keys.stored_numbers().iter().map(|&at| (at >= 0.0).then_some(at as usize));
            match cells(dictionary.values())? {
                Values::Strings(labels) => Values::Strings(Strings::from_iter(
                    keys.map(|at| at.map_or("", |at| labels.get(at))),
                )),
                labels => {
                    let labels = labels.stored_numbers();
                    Values::Numbers(keys.map(|at| at.map_or(f64::NAN, |at| labels[at])).collect())
                }
            }
        }
        _ => return None,
    })
}
