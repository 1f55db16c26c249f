//! CUDA C for a map: its formula, traced from the Rust, inside a loop that suits its sinks.

use std::{collections::BTreeMap, fmt::Write};

use crate::engine::{Map, Op, Sink};

pub(super) const MOVES: &str = include_str!("moves.cu");
pub(super) const MOVE_NAMES: [&str; 5] = ["gather", "scatter", "taps", "swap", "noise"];
/// The threads that share a row when anything is summed.
pub(super) const WARP: usize = 32;
/// The most rows that one block works on at once.
pub(super) const MOST_WARPS: usize = 32;

/// Maps of one name share a kernel, whatever their grids.
pub(super) fn name(map: &Map) -> String {
    let letter = |sink: &Sink| match sink {
        Sink::Nowhere => 'n',
        Sink::Cells(_) => 'c',
        Sink::ColumnSums(_) => 'd',
        Sink::RowSums(_) => 'r',
        Sink::RowMaxima(_) => 'm',
    };
    format!("{}_{}", map.kernel.name, map.sinks.iter().map(letter).collect::<String>())
}

/// Adds a map of each name that these operations use.
pub(super) fn collect<'a>(ops: &'a [Op], maps: &mut BTreeMap<String, &'a Map>) {
    for op in ops {
        match op {
            Op::Map(map) => _ = maps.insert(name(map), map),
            Op::Fork(lanes) => lanes.iter().for_each(|lane| collect(lane, maps)),
            _ => {}
        }
    }
}

/// Block `y` takes a run of rows. Its threads `y` take turns down it, and threads `x` across.
pub(super) fn kernel(map: &Map) -> String {
    let [mut arguments, mut start, mut row_start, mut loads, mut stores, mut row_end, mut end]: [String; 7] =
        Default::default();
    macro_rules! put {
        ($part:ident, $($text:tt)+) => { _ = writeln!($part, $($text)+) };
    }
    for at in 0..map.cells.len() {
        put!(arguments, ", const float* cells{at}, long long cell_step{at}");
        put!(loads, "float c{at} = cells{at}[row * (int)cell_step{at} + column];");
    }
    for at in 0..map.scalars.len() {
        put!(arguments, ", const float* scalars{at}, long long scalar_step{at}");
        put!(row_start, "float s{at} = scalars{at}[row * (int)scalar_step{at}];");
    }
    for (at, sink) in map.sinks.iter().enumerate().filter(|(_, sink)| sink.grid().is_some()) {
        put!(arguments, ", float* to{at}, long long stride{at}");
        let (first, join) = if matches!(sink, Sink::RowMaxima(_)) {
            ("-3.4028235e38f", "fmaxf")
        } else {
            ("0.0f", "add")
        };
        if let Sink::Cells(_) = sink {
            put!(stores, "to{at}[row * (int)stride{at} + column] = r{at};");
            continue;
        }
        put!(stores, "total{at} = {join}(total{at}, r{at});");
        if sink.is_for_rows() {
            put!(row_start, "float total{at} = {first};");
            put!(
                row_end,
                "for (int gap = 16; gap; gap /= 2) total{at} = {join}(total{at}, __shfl_xor_sync(~0u, total{at}, gap));"
            );
            put!(row_end, "if (threadIdx.x == 0) to{at}[row * (int)stride{at}] = total{at};");
        } else {
            put!(
                start,
                "float total{at} = 0.0f; __shared__ float parts{at}[{MOST_WARPS}][{WARP}];"
            );
            put!(end, "parts{at}[threadIdx.y][threadIdx.x] = total{at}; __syncthreads();");
            put!(end, "if (threadIdx.y == 0 && first < columns) {{");
            put!(
                end,
                "  for (int warp = 1; warp < blockDim.y; warp++) total{at} += parts{at}[warp][threadIdx.x];"
            );
            put!(end, "  to{at}[blockIdx.y * (int)stride{at} + first] = total{at};\n}}");
        }
    }
    let (name, formula, threads) = (name(map), (map.kernel.in_c)(), WARP * MOST_WARPS);
    format!(
        "extern \"C\" __global__ void __launch_bounds__({threads}) {name}(long long rows_, long long columns_, long long run {arguments}) {{
auto add = [](float a, float b) {{ return a + b; }};
int columns = columns_, first = blockIdx.x * blockDim.x + threadIdx.x;
int last = min(rows_, (blockIdx.y + 1) * run);
{start}for (int row = blockIdx.y * (int)run + threadIdx.y; row < last; row += blockDim.y) {{
{row_start}for (int column = first; column < columns; column += gridDim.x * blockDim.x) {{
{loads}{formula}{stores}}}
{row_end}}}
{end}}}
"
    )
}
