//! Finding the GPU and NVIDIA's libraries at run time, and compiling kernels once for the process.

use std::{
    collections::{BTreeMap, HashMap},
    ffi::CString,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use cudarc::{
    cublas,
    driver::{self, CudaContext, CudaFunction, DriverError},
    nvrtc::{self, Ptx},
};
use gumption_core::{Error, Result, ensure};

use super::source;
use crate::engine::Plan;

pub(super) type Functions = HashMap<String, CudaFunction>;

pub(super) fn failed(cause: DriverError) -> Error {
    let words = cause
        .error_string()
        .map_or("unknown error".into(), |words| words.to_string_lossy().into_owned());
    Error::Unsupported(format!("the GPU failed: {words}"))
}

fn require(is_present: bool, library: &str) -> Result<()> {
    ensure!(
        is_present,
        Unsupported,
        "the device cuda needs NVIDIA's {library} library, which was not found\n\
         help: pip install 'gumption[cuda]', or put the lib folder of CUDA 12 or 13 in LD_LIBRARY_PATH"
    );
    Ok(())
}

fn require_compiler() -> Result<()> {
    // SAFETY: this only tries to load NVIDIA's library. Using one that is absent would panic.
    require(unsafe { nvrtc::sys::is_culib_present() }, "NVRTC")
}

pub(super) fn context() -> Result<&'static Arc<CudaContext>> {
    static CONTEXT: OnceLock<(u32, Result<Arc<CudaContext>>)> = OnceLock::new();
    let open = || {
        let absent = |cause: &str| {
            Error::Unsupported(format!(
                "the device cuda needs an NVIDIA GPU, and {cause}\nhelp: use the device cpu"
            ))
        };
        // SAFETY: as in `require_compiler`.
        let (has_driver, has_products) =
            unsafe { (driver::sys::is_culib_present(), cublas::sys::is_culib_present()) };
        if !has_driver {
            return Err(absent("this machine has no NVIDIA driver"));
        }
        let context = CudaContext::new(0)
            .map_err(|cause| absent(&format!("the driver offers none ({:?})", cause.0)))?;
        require(has_products, "cuBLAS")?;
        require_compiler()?;
        // SAFETY: each machine uses its memory on one stream only.
        unsafe { context.disable_event_tracking() };
        Ok(context)
    };
    let (process, context) = CONTEXT.get_or_init(|| (std::process::id(), open()));
    let context = context.as_ref().map_err(Clone::clone)?;
    ensure!(
        *process == std::process::id(),
        Unsupported,
        "a forked process cannot use the GPU that its parent opened\nhelp: start workers with spawn"
    );
    Ok(context)
}

pub(crate) fn name() -> Result<String> {
    context()?.name().map_err(failed)
}

/// The source and the names of the kernels that plans need, and that are not `known`.
fn needed(plans: &[&Plan], known: &Functions) -> (String, Vec<String>) {
    let mut maps = BTreeMap::new();
    plans.iter().flat_map(|plan| &plan.programs).for_each(|ops| source::collect(ops, &mut maps));
    maps.retain(|name, _| !known.contains_key(name));
    let mut text: String = maps.values().map(|map| source::kernel(map)).collect();
    let mut names: Vec<String> = maps.into_keys().collect();
    if known.is_empty() {
        text += source::MOVES;
        names.extend(source::MOVE_NAMES.map(String::from));
    }
    (text, names)
}

/// Machine code for a compute capability. PTX would not do: a driver refuses that of a newer compiler.
fn compile(text: &str, (major, minor): (i32, i32)) -> Result<Ptx> {
    require_compiler()?;
    let refused =
        |cause: String| Error::Unsupported(format!("a GPU kernel does not compile: {cause}"));
    let source = CString::new(text).expect("the source has no zero byte");
    let program =
        nvrtc::result::create_program(&source, None).map_err(|cause| refused(cause.to_string()))?;
    // SAFETY: the program is live until it is destroyed here, and the buffer has the size that NVRTC gave.
    unsafe {
        let (mut size, mut code) = (0, Vec::<u8>::new());
        let compiled = nvrtc::result::compile_program(
            program,
            &[format!("--gpu-architecture=sm_{major}{minor}")],
        )
        .and_then(|()| nvrtc::sys::nvrtcGetCUBINSize(program, &mut size).result())
        .and_then(|()| {
            code.resize(size, 0);
            nvrtc::sys::nvrtcGetCUBIN(program, code.as_mut_ptr().cast()).result()
        });
        let log =
            compiled.is_err().then(|| nvrtc::result::get_program_log(program).unwrap_or_default());
        let _ = nvrtc::result::destroy_program(program);
        log.map_or(Ok(Ptx::from_binary(code)), |log| {
            Err(refused(String::from_utf8_lossy(bytemuck::cast_slice(&log)).replace('\0', "")))
        })
    }
}

/// Compiles the kernels of some plans, which needs no GPU, and counts them.
pub(crate) fn compile_only(plans: &[&Plan]) -> Result<usize> {
    const AMPERE: (i32, i32) = (8, 0);
    let (text, names) = needed(plans, &Functions::new());
    compile(&text, AMPERE).map(|_| names.len())
}

/// Every kernel loaded so far, a plan's among them.
pub(super) fn functions(plan: &Plan) -> Result<Functions> {
    static LOADED: Mutex<Option<Functions>> = Mutex::new(None);
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    let loaded = loaded.get_or_insert_default();
    let (text, names) = needed(&[plan], loaded);
    if !names.is_empty() {
        let code = compile(&text, context()?.compute_capability().map_err(failed)?)?;
        let module = context()?.load_module(code).map_err(failed)?;
        for name in names {
            let function = module.load_function(&name).map_err(failed)?;
            loaded.insert(name, function);
        }
    }
    Ok(loaded.clone())
}
