//! An NVIDIA GPU: products from cuBLAS, kernels from NVRTC, and each program as one captured graph.
#![allow(unsafe_code)]

mod launch;
mod library;
mod source;

use std::sync::{Arc, Mutex, PoisonError};

use cudarc::{
    cublas::{self, CudaBlas},
    driver::{CudaGraph, CudaSlice, CudaStream, DevicePtr, sys},
};
use gumption_core::{Error, Result, ensure};

use super::{Block, Grid, Machine, Plan, Program};
use launch::Launcher;
use library::failed;
pub(crate) use library::{compile_only, name};

/// What NVIDIA advises for cuBLAS on its largest cards. It cannot allocate during a capture.
const WORKSPACE_BYTES: usize = 32 << 20;

pub(super) struct Gpu {
    stream: Arc<CudaStream>,
    graphs: Vec<CudaGraph>,
    work: CudaSlice<f32>,
    /// What the graphs point to.
    _kept: [CudaSlice<u8>; 3],
    blas: Option<CudaBlas>,
}

// SAFETY: a graph may move between threads so long as no two use it at once, and every use of
// these is through `&mut self`.
unsafe impl Send for Gpu {}

impl Gpu {
    /// Every operation of the plan must have passed [`super::Op::check`].
    pub fn new(plan: &Plan, given: [&[u8]; 2]) -> Result<Self> {
        let (context, functions) = (library::context()?, library::functions(plan)?);
        let _alone = exclusive();
        let stream = context.new_stream().map_err(failed)?;
        let needed = 4 * plan.cells + given[0].len() + given[1].len() + WORKSPACE_BYTES;
        let free = context.mem_get_info().map_err(failed)?.0;
        ensure!(
            needed < free,
            Unsupported,
            "the network and its data need {:.1} GB on the GPU; {:.1} GB is free",
            needed as f64 / 1e9,
            free as f64 / 1e9
        );
        let upload = |bytes: &[u8]| {
            stream.clone_htod(if bytes.is_empty() { &[0][..] } else { bytes }).map_err(failed)
        };
        let work = stream.alloc_zeros::<f32>(plan.cells).map_err(failed)?;
        let kept = [
            upload(given[0])?,
            upload(given[1])?,
            stream.alloc_zeros(WORKSPACE_BYTES).map_err(failed)?,
        ];
        let [given, targets, workspace] = kept.each_ref().map(|own| own.device_ptr(&stream).0);
        let blas = CudaBlas::new(stream.clone()).map_err(product_failed)?;
        // SAFETY: the workspace has this size, and is kept as long as the handle.
        let status = unsafe {
            cublas::sys::cublasSetWorkspace_v2(*blas.handle(), workspace as _, WORKSPACE_BYTES)
        };
        status.result().map_err(product_failed)?;

        let blocks = [work.device_ptr(&stream).0, given, targets];
        let launcher = Launcher { stream: &stream, blas: &blas, functions: &functions, blocks };
        let capture = |ops: &Vec<_>| {
            stream
                .begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED)
                .map_err(failed)?;
            // SAFETY: the operations were checked against blocks of these sizes.
            let launched = unsafe { launcher.all(ops) };
            let graph = stream.end_capture(sys::CUgraphInstantiate_flags(0));
            launched?;
            graph
                .map_err(failed)?
                .ok_or_else(|| Error::Unsupported("the GPU captured nothing".into()))
        };
        let graphs = plan.programs.iter().map(capture).collect::<Result<_>>()?;
        Ok(Self { stream, graphs, work, _kept: kept, blas: Some(blas) })
    }
}

/// Making or ending a cuBLAS handle waits for the whole device, which would spoil a capture.
fn exclusive() -> std::sync::MutexGuard<'static, ()> {
    static DEVICE: Mutex<()> = Mutex::new(());
    DEVICE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let _alone = exclusive();
        let _ = self.stream.synchronize();
        self.blas = None;
    }
}

fn product_failed(cause: cublas::result::CublasError) -> Error {
    Error::Unsupported(format!("the GPU failed: {:?}", cause.0))
}

fn span(grid: Grid, cells: usize) -> std::ops::Range<usize> {
    assert!(grid.block == Block::Work && grid.is_contiguous() && cells <= grid.cells());
    grid.start..grid.start + cells
}

impl Machine for Gpu {
    fn write(&mut self, to: Grid, values: &[f32]) -> Result<()> {
        self.stream
            .memcpy_htod(values, &mut self.work.slice_mut(span(to, values.len())))
            .map_err(failed)
    }

    fn read(&mut self, from: Grid, out: &mut [f32]) -> Result<()> {
        self.stream.memcpy_dtoh(&self.work.slice(span(from, out.len())), out).map_err(failed)?;
        self.stream.synchronize().map_err(failed)
    }

    fn run(&mut self, program: Program) -> Result<()> {
        self.graphs[program.0].launch().map_err(failed)
    }
}
