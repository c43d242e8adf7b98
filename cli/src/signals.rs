//! Catches Ctrl-C and the other signals that ask the program to stop.

use crate::exit::Exit;

/// Takes over the signals that end a command, from this call on. The future gives the exit code.
#[cfg(unix)]
pub(crate) fn catch() -> std::io::Result<impl Future<Output = Exit> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => Exit::Interrupted,
            _ = terminate.recv() => Exit::Terminated,
        }
    })
}

/// Takes over the signals that end a command, from this call on. The future gives the exit code.
#[cfg(windows)]
pub(crate) fn catch() -> std::io::Result<impl Future<Output = Exit> + use<>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    let mut break_key = tokio::signal::windows::ctrl_break()?;
    let mut close = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => Exit::Interrupted,
            _ = break_key.recv() => Exit::Interrupted,
            _ = close.recv() => Exit::Terminated,
        }
    })
}
