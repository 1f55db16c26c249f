//! Apache Parquet, read a slice of a row group at a time, with the columns side by side.

mod storage;
mod values;

use gumption_core::{Error, Result, ensure};
use gumption_table::Kind;
use parquet::{
    column::reader::ColumnReader,
    file::reader::{FileReader, SerializedFileReader},
};
use rayon::prelude::*;

pub(super) use self::storage::Storage;
use self::values::Meaning;
use super::{Header, Job, Reader, guarded};
use crate::{
    Note,
    block::{Block, Mode},
};

const BATCH_CELLS: usize = 1 << 19;

pub(super) struct Parquet<'a> {
    file: SerializedFileReader<Storage>,
    job: Job<'a>,
    header: Header,
    /// For each column, its position among the schema's leaves, unless it is a list or a map.
    leaves: Vec<Option<usize>>,
    /// The readers of the current row group.
    readers: Vec<Option<ColumnReader>>,
    next_group: usize,
    rows_left_in_group: usize,
    rows_read: usize,
}

impl<'a> Parquet<'a> {
    pub fn open(storage: Storage, job: Job<'a>) -> Result<Self> {
        let file = SerializedFileReader::new(storage).map_err(|e| job.unreadable(e))?;
        let about = file.metadata().file_metadata();
        let (mut header, mut leaves) = (Header::new("row"), Vec::new());
        for (leaf, column) in about.schema_descr().columns().iter().enumerate() {
            let (is_flat, root) = (column.max_rep_level() == 0, column.path().parts().first());
            if is_flat || header.names.last() != root {
                let name = root.filter(|_| !is_flat).cloned();
                header.names.push(name.unwrap_or_else(|| column.path().string().trim().to_owned()));
                leaves.push(is_flat.then_some(leaf));
            }
        }
        if job.expected.is_none() {
            job.check_cells(leaves.len(), usize::try_from(about.num_rows()).unwrap_or(0))?;
        }
        let readers = Vec::new();
        Ok(Self {
            file,
            job,
            header,
            leaves,
            readers,
            next_group: 0,
            rows_left_in_group: 0,
            rows_read: 0,
        })
    }

    fn start_group(&mut self, block: &Block) -> Result<()> {
        let job = self.job;
        let group = self.file.get_row_group(self.next_group).map_err(|e| job.unreadable(e))?;
        let readers = self.leaves.iter().zip(&block.columns).map(|(leaf, raw)| {
            leaf.filter(|_| raw.mode != Mode::Skip)
                .map(|leaf| group.get_column_reader(leaf))
                .transpose()
        });
        self.readers = readers.collect::<Result<_, _>>().map_err(|e| job.unreadable(e))?;
        let rows = usize::try_from(group.metadata().num_rows());
        self.rows_left_in_group =
            rows.map_err(|_| job.unreadable("its count of rows is negative"))?;
        self.next_group += 1;
        Ok(())
    }

    fn read_slice(&mut self, block: &mut Block) -> Result<()> {
        let (job, above) = (self.job, block.rows());
        let rows =
            self.rows_left_in_group.min((BATCH_CELLS / block.wanted().count().max(1)).max(1024));
        let schema = self.file.metadata().file_metadata().schema_descr();
        let columns = block.columns.par_iter_mut().zip(&mut self.readers).zip(&self.leaves);
        let outcomes = columns.map(|((raw, reader), leaf)| match reader.as_mut().zip(*leaf) {
            Some((reader, leaf)) => {
                let column = schema.column(leaf);
                values::read(reader, &column, rows, raw)
                    .map_err(|e| job.unreadable(format!("column `{}`: {e}", column.name())))
            }
            None => {
                raw.pad(above + rows);
                Ok(())
            }
        });
        outcomes.collect::<Vec<Result<(), Error>>>().into_iter().collect::<Result<()>>()?;
        block.lines.push(self.rows_read + 1, rows);
        self.rows_read += rows;
        self.rows_left_in_group -= rows;
        Ok(())
    }
}

impl Reader for Parquet<'_> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn fill(&mut self, block: &mut Block) -> Result<bool> {
        let (job, groups) = (self.job, self.file.num_row_groups());
        let schema = self.file.metadata().file_metadata().schema_descr();
        for (column, raw) in block.wanted() {
            let (leaf, name) = (self.leaves[column], &self.header.names[column]);
            ensure!(
                leaf.is_some() || job.options.unused.contains(name),
                Input,
                "{}: column `{name}` holds lists or maps, not one value a row\n\
                 help: leave it out with --ignore \"{name}\", or spread it over several columns",
                job.file,
            );
            let meaning = leaf.map(|leaf| Meaning::of(&schema.column(leaf)));
            raw.declared = matches!(meaning, Some(Meaning::Moment { .. })).then_some(Kind::Date);
        }
        guarded(job, || {
            if self.rows_left_in_group == 0 && self.next_group < groups {
                self.start_group(block)?;
            }
            self.read_slice(block)
        })?;
        Ok(self.rows_left_in_group > 0 || self.next_group < groups)
    }

    fn notes(&self) -> Vec<Note> {
        Vec::new()
    }
}
