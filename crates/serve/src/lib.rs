//! A model file as an HTTP service that speaks JSON, and follows the file as it is replaced.

mod current;
mod openapi;
mod routes;
mod rows;

use std::{
    future::IntoFuture,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use axum::serve::ListenerExt;
use gumption::{Cancel, Error, Result, Threads};

use current::Current;

/// How often the file and the switch are looked at.
const POLL: Duration = Duration::from_millis(100);
/// How long requests that have begun may hold up the end.
const GRACE: Duration = Duration::from_secs(10);

/// What to serve, and where.
#[derive(Debug, Clone)]
pub struct Options {
    /// The model file.
    pub model: PathBuf,
    /// A table of rows for explanations to compare with. Clients get to see them.
    pub cases: Option<PathBuf>,
    /// The address to listen on; by default 127.0.0.1:8000. Port 0 takes any free one.
    pub address: SocketAddr,
    /// The most bytes in a request's body; by default 10 MB.
    pub body_limit: usize,
    /// The most time for one explanation; by default 30 s.
    pub time: Duration,
    /// The number of threads; by default one for each core.
    pub threads: Option<usize>,
}

impl Options {
    /// The defaults, for this model file.
    pub fn new(model: impl Into<PathBuf>) -> Self {
        let (address, time) = ((Ipv4Addr::LOCALHOST, 8000).into(), Duration::from_secs(30));
        Self {
            model: model.into(),
            cases: None,
            address,
            body_limit: 10_000_000,
            time,
            threads: None,
        }
    }
}

/// A service that has its model and its port, and is ready to run.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    service: Arc<Service>,
}

/// What every request shares.
#[derive(Debug)]
struct Service {
    options: Options,
    current: Current,
    threads: Threads,
    /// Heavy requests wait their turn, so that memory does not grow with the number of clients.
    turns: tokio::sync::Semaphore,
}

impl Server {
    /// Loads the model and takes the port.
    pub fn bind(mut options: Options) -> Result<Self> {
        let threads = Threads::new(options.threads)?;
        let current = threads.install(|| Current::load(&options))?;
        let refused =
            |cause| Error::Input(format!("cannot listen on {}: {cause}", options.address));
        let listener = TcpListener::bind(options.address).map_err(refused)?;
        options.address =
            listener.set_nonblocking(true).and_then(|()| listener.local_addr()).map_err(refused)?;
        let turns = tokio::sync::Semaphore::new(2 * threads.count());
        Ok(Self { listener, service: Arc::new(Service { options, current, threads, turns }) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.service.options.address
    }

    /// Serves until `stop` is thrown or the process is asked to end, then finishes the requests
    /// that have begun. `tell` hears of each reload, or of why one failed.
    pub fn run(self, stop: &Cancel, tell: &(dyn Fn(Result<()>) + Sync)) -> Result<()> {
        let Self { listener, service } = self;
        let serve = async {
            let listener = tokio::net::TcpListener::from_std(listener)?
                .tap_io(|stream| _ = stream.set_nodelay(true));
            #[cfg(unix)]
            {
                use tokio::signal::unix::{SignalKind, signal};
                let (mut asked, stop) = (signal(SignalKind::terminate())?, stop.clone());
                tokio::spawn(async move { asked.recv().await.inspect(|()| stop.cancel()) });
            }
            let serving =
                axum::serve(listener, routes::router(service.clone()).into_make_service());
            tokio::select! {
                result = serving.with_graceful_shutdown(thrown(stop.clone())).into_future() => result,
                () = async { thrown(stop.clone()).await; tokio::time::sleep(GRACE).await } => Ok(()),
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !stop.is_cancelled() {
                    std::thread::sleep(POLL);
                    service
                        .current
                        .follow(&service.options, &service.threads)
                        .into_iter()
                        .for_each(tell);
                }
            });
            let mut runtime = tokio::runtime::Builder::new_multi_thread();
            let result = runtime
                .worker_threads(service.threads.count())
                .enable_all()
                .build()
                .and_then(|own| own.block_on(serve));
            stop.cancel();
            result.map_err(|cause| Error::Input(format!("cannot serve: {cause}")))
        })
    }
}

async fn thrown(stop: Cancel) {
    while !stop.is_cancelled() {
        tokio::time::sleep(POLL).await;
    }
}
