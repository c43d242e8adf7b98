//! `plyfleet doctor`

use std::fs;

use anyhow::Result;
use bytesize::ByteSize;
use plyfleet_engine::perft::Kernel;
use plyfleet_proto::{Connection, rpc, v1::ListWorkersRequest};
use plyfleet_worker::{Machine, Sandbox};
use serde_json::json;

use crate::{
    exit::{self, Exit},
    options::Place,
    output::OutputOptions,
    session::{self, Session},
};

/// Show what plyfleet finds on this machine, and whether it reaches its store or coordinator
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet doctor")]
pub(crate) struct Args {
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    output: OutputOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let Machine { cpu, memory_bytes, free_bytes, .. } = Machine::detect();
        let (version, platform, cores) =
            (env!("CARGO_PKG_VERSION"), Machine::platform(), Machine::cores());
        let kernels: Vec<_> = Kernel::available().into_iter().map(Kernel::name).collect();
        let self_check = Kernel::available().into_iter().try_for_each(Kernel::self_check);
        let huge_pages = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled").ok();
        let huge_pages = huge_pages
            .and_then(|modes| Some(modes.split_once('[')?.1.split_once(']')?.0.to_owned()));
        let location = session::store_location(self.place.db.as_deref())?;
        let (store, cluster) = (session::store_name(&location), self.place.cluster());
        let list = async |connection: &Connection| {
            Ok(rpc!(connection, fleet.list_workers(ListWorkersRequest {})).await?.workers.len())
        };
        let workers = Session::ask(&self.place, list).await.map_err(|error| exit::describe(&error));

        let unwritable = match cluster.is_none() && workers.is_ok() {
            true => {
                session::open_store(self.place.db.as_deref()).await?.check_writable().await.err()
            }
            false => None,
        };

        let reach = workers.as_ref().map_or_else(
            |cause| format!("FAILED: {cause}"),
            |workers| match &unwritable {
                Some(cause) => {
                    format!("read-only, so runs can be shown and none started ({cause})")
                }
                None => format!("works, with {workers} live workers"),
            },
        );
        let sandbox = Sandbox::check().map_err(|cause| cause.to_string());
        let lines = [
            ("version", format!("{version} for {platform}")),
            ("cpu", cpu.clone()),
            (
                "kernel",
                match &self_check {
                    Ok(()) => format!("{} (checked: {})", Kernel::best(), kernels.join(", ")),
                    Err(fault) => format!("FAILED: {fault}"),
                },
            ),
            ("cores", cores.to_string()),
            ("memory", format!("{}, {} free", ByteSize(memory_bytes), ByteSize(free_bytes))),
            (
                "huge pages",
                match huge_pages.as_deref() {
                    None | Some("never") => "not available, so large tables are slower".into(),
                    Some(mode) => format!("available ({mode})"),
                },
            ),
            (
                "sandbox",
                sandbox.clone().map_or_else(|cause| cause, |means| format!("works ({means})")),
            ),
            (
                "store",
                if cluster.is_some() {
                    "the coordinator's".into()
                } else {
                    format!("{store}: {reach}")
                },
            ),
            (
                "coordinator",
                cluster
                    .as_ref()
                    .map_or("none; runs are local".into(), |url| format!("{url}: {reach}")),
            ),
        ];
        let text: String =
            lines.iter().map(|(name, value)| format!("{name:12} {value}\n")).collect();
        let error = self_check.map_err(|fault| fault.to_string()).and(workers.clone()).err();
        let mut json = json!({
            "version": version,
            "platform": platform,
            "cpu": cpu,
            "kernel": Kernel::best().name(),
            "kernels": kernels,
            "cores": cores,
            "memory_bytes": memory_bytes,
            "free_bytes": free_bytes,
            "huge_pages": huge_pages,
            "sandbox": sandbox.as_ref().ok(),
            "sandbox_error": sandbox.as_ref().err(),
            "store": cluster.is_none().then_some(store),
            "read_only": unwritable.is_some(),
            "coordinator": cluster,
            "workers": workers.ok(),
        });
        if let Some(error) = &error {
            json["error"] = json!(error);
        }
        self.output.write(&text, &json)?;
        Ok(if error.is_none() { Exit::Success } else { Exit::Error })
    }
}
