//! A worker from start to end: it checks itself, registers, runs the lease loop and leaves.

mod client;
mod lease_loop;
mod rates;
mod threads;

use std::{io, pin::Pin, time::Duration};

use plyfleet_engine::perft::{Kernel, KernelError};
use plyfleet_proto::{Connection, LEVEL, PROTOCOL, v1::WorkerInfo};
use tokio::{sync::oneshot, time::sleep};
use tonic::Status;

use crate::{Config, Machine, Sandbox, SandboxError, context::Resources};
use client::CoordinatorClient;
use lease_loop::LeaseLoop;

/// Why a worker stopped by itself.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorkerError {
    /// This machine miscounts known positions.
    #[error("{0}")]
    Kernel(#[from] KernelError),
    /// The coordinator turned it away.
    #[error("the coordinator refused this worker: {}", .0.message())]
    Refused(Status),
    /// No coordinator answered before it was to leave as idle.
    #[error("no coordinator answered")]
    Unreachable,
    /// The system would not give it a thread.
    #[error("cannot start a thread: {0}")]
    Thread(#[from] io::Error),
    /// It was to confine programs, and cannot.
    #[error("{0}")]
    Sandbox(#[from] SandboxError),
}

/// Works for the coordinator at `connection` until `stop` resolves or the worker has been idle for
/// too long, and then hands back its leases.
pub async fn work(
    connection: &Connection,
    config: Config,
    stop: impl Future<Output = ()>,
) -> Result<(), WorkerError> {
    // `stop` need not be `Send`, so it stays out of the box, and is polled while `run` listens.
    let (mut sender, receiver) = oneshot::channel();
    let forward_stop = async move {
        tokio::select! {
            biased;
            () = sender.closed() => {}
            () = stop => sender.send(()).unwrap_or_default(),
        }
    };
    tokio::join!(run_boxed(connection, config, receiver), forward_stop).0
}

/// Boxed and not generic, so that the worker is compiled here and not in each crate that awaits it.
fn run_boxed(
    connection: &Connection,
    config: Config,
    stop: oneshot::Receiver<()>,
) -> Pin<Box<dyn Future<Output = Result<(), WorkerError>> + Send + '_>> {
    Box::pin(run(connection, config, stop))
}

async fn run(
    connection: &Connection,
    config: Config,
    mut stop: oneshot::Receiver<()>,
) -> Result<(), WorkerError> {
    let config = config.with_default_bounds();
    config.sandbox.as_ref().map(|_| Sandbox::check()).transpose()?;
    let kernels = Kernel::available();
    kernels.iter().try_for_each(|kernel| kernel.self_check())?;
    let machine = Machine::detect();
    let others = kernels.into_iter().filter(|&kernel| kernel != config.kernel);
    let lasting_name = config.name.strip_suffix(&format!("-{}", std::process::id()));
    let info = WorkerInfo {
        name: config.name.clone(),
        lasting_name: lasting_name.unwrap_or_default().into(),
        version: env!("CARGO_PKG_VERSION").into(),
        protocol: PROTOCOL,
        platform: Machine::platform(),
        cpu: machine.cpu,
        kernels: [config.kernel].into_iter().chain(others).map(|it| it.name().into()).collect(),
        threads: config.threads,
        memory_bytes: machine.memory_bytes,
        allow_external: config.allow_external,
        level: LEVEL,
        sandbox: config.sandbox.is_some(),
        bounds: Some(config.bounds()),
        lender: String::new(),
    };
    let client = CoordinatorClient::new(connection, info);
    tokio::select! {
        registered = client.register() => registered.map_err(WorkerError::Refused)?,
        () = sleep(config.exit_when_idle.unwrap_or(Duration::MAX).max(Duration::from_secs(5))) => {
            return Err(WorkerError::Unreachable);
        }
        _ = &mut stop => return Ok(()),
    }
    tracing::info!(name = config.name, threads = config.threads, kernel = %config.kernel, "joined");
    let mut lease_loop = LeaseLoop::new(client, Resources::new(config, connection));
    let ending = tokio::select! {
        ending = lease_loop.run() => ending,
        _ = stop => Ok(()),
    };
    lease_loop.shut_down().await;
    ending
}
