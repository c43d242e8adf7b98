//! `plyfleet slurm`: a job array of workers, and a job for their coordinator if there is none.

use std::{
    env,
    io::Write,
    path::{self, Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use plyfleet_proto::sha256_hex;

use crate::{
    announcement::Announcement,
    exit::Exit,
    home,
    options::{Place, quoted},
    outage::Outage,
    output, session,
    units::parse_duration,
};

/// The states of a job that will run, and those of one that will or does.
const WAITING: &str = "PENDING,CONFIGURING,REQUEUED,SUSPENDED";
const LIVE: &str = "PENDING,CONFIGURING,REQUEUED,SUSPENDED,RUNNING";

/// Start workers as a Slurm job array, with a coordinator unless there is one
///
/// The jobs find each other through a file that only you can read. They exit when they are idle, and queue themselves again when their wall time ends. plyfleet and that file must be on a file system that the nodes share.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet slurm --workers 50 --threads 16 -- --time=4:00:00")]
pub(crate) struct Args {
    /// How many workers to start
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    workers: u32,
    /// How many cores each worker gets
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    threads: u32,
    /// Let the workers build and start the engines that runs name, confined
    #[arg(long)]
    sandbox: bool,
    /// The same without confinement
    #[arg(long)]
    allow_external: bool,
    /// Leave after this long without work
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = parse_duration)]
    exit_when_idle: Duration,
    /// The private file; the logs go beside it [default: in your data folder]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// More options for sbatch, such as --partition or --time
    #[arg(last = true, value_name = "SBATCH_OPTION")]
    sbatch: Vec<String>,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let file = self
            .file
            .clone()
            .map_or_else(|| home::folder().map(|it| it.join("slurm/cluster.json")), Ok)?;
        let file = path::absolute(file)?;
        // The line that this command prints may still be exported when its coordinator has left.
        let is_own = |given: &Path| path::absolute(given).is_ok_and(|given| given == file);
        let cluster = self
            .place
            .cluster()
            .filter(|cluster| !Announcement::path_in(cluster).is_some_and(is_own));
        let given_file = cluster.as_deref().and_then(Announcement::path_in);
        let file = path::absolute(given_file.unwrap_or(&file))?;
        let folder = file.parent().context("--file names no file")?;
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
        let file_name = file.to_str().context("the file's path is not UTF-8")?;
        let suffix = &sha256_hex(file_name.as_bytes())[..6];
        let [coordinator_job, worker_job] =
            ["serve", "worker"].map(|job| format!("plyfleet-{job}-{suffix}"));
        let idle = format!("--exit-when-idle {}", self.exit_when_idle.as_secs_f64());

        match &cluster {
            Some(_) if given_file.is_some() => {}
            Some(url) => {
                let token = home::variable("PLYFLEET_TOKEN")
                    .context("the workers need a token in PLYFLEET_TOKEN")?;
                let ca = self.place.ca.as_ref().map(path::absolute).transpose()?;
                let token = Some(token);
                Announcement { url: url.clone(), worker_token: token.clone(), token, ca }
                    .write(&file)?;
            }
            None if is_queued(&coordinator_job)? => {}
            None => {
                // What an earlier coordinator announced is of no use to anybody.
                std::fs::remove_file(&file).ok();
                let serve =
                    format!("serve --listen 0.0.0.0:0 --announce {} {idle}", quoted(file_name));
                let requeue = Requeue {
                    job: "$SLURM_JOB_ID",
                    at_wall_time: &has_job(&worker_job, LIVE),
                    on_leaving: "false",
                };
                let store = session::store_location(self.place.db.as_deref())?;
                let store =
                    if store.contains("://") { store.into() } else { path::absolute(store)? };
                let mut sbatch = self.sbatch(&coordinator_job, folder, 1);
                // Not on the command line, where other users could read a password.
                sbatch.env("PLYFLEET_DB", store);
                let job = submit(&mut sbatch, &script(&serve, requeue)?)?;
                output::print(&format!("coordinator: job {job}\n"))?;
            }
        }

        let address = quoted(&format!("@{file_name}"));
        let external = match (self.sandbox, self.allow_external) {
            (true, _) => " --sandbox",
            (false, true) => " --allow-external",
            (false, false) => "",
        };
        let worker =
            format!("worker --coordinator {address} --threads {} {idle}{external}", self.threads);
        let mut sbatch = self.sbatch(&worker_job, folder, self.threads);
        sbatch.arg(format!("--array=1-{}", self.workers));
        let requeue = Requeue {
            // One task's job id is also the array's, and would queue every task again.
            job: "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID",
            at_wall_time: "true",
            // It does not wait where it is, since the coordinator may need its cores.
            on_leaving: &has_job(&coordinator_job, WAITING),
        };
        let job = submit(&mut sbatch, &script(&worker, requeue)?)?;
        output::print(&format!(
            "workers: job array {job}\nexport PLYFLEET_COORDINATOR={address}\n"
        ))?;
        Ok(Exit::Success)
    }

    fn sbatch(&self, name: &str, folder: &Path, cores: u32) -> Command {
        let mut sbatch = Command::new("sbatch");
        sbatch.args([
            "--parsable",
            "--ntasks=1",
            "--requeue",
            "--signal=B:USR1@60",
            "--open-mode=append",
            // A site's SBATCH_EXPORT=NONE would keep the store's address from the coordinator.
            "--export=ALL",
        ]);
        sbatch.arg("--output=%x-%j.log").arg("--chdir").arg(folder).args(&self.sbatch);
        sbatch.arg(format!("--job-name={name}")).arg(format!("--cpus-per-task={cores}"));
        for secret in ["PLYFLEET_TOKEN", "PLYFLEET_DB", "PLYFLEET_COORDINATOR"] {
            sbatch.env_remove(secret);
        }
        sbatch
    }
}

/// When a job queues itself again, as conditions in the shell's language.
struct Requeue<'a> {
    job: &'a str,
    at_wall_time: &'a str,
    on_leaving: &'a str,
}

/// Runs plyfleet until it leaves, or until shortly before the wall time.
fn script(arguments: &str, Requeue { job, at_wall_time, on_leaving }: Requeue) -> Result<String> {
    let program = env::current_exe()?;
    let program = quoted(program.to_str().context("the program's path is not UTF-8")?);
    Ok(format!(
        "#!/bin/sh\n\
         {program} {arguments} &\n\
         program=$!\n\
         trap 'kill $program; wait $program; {at_wall_time} && scontrol requeue \"{job}\"; exit' USR1\n\
         wait $program\n\
         status=$?\n\
         {on_leaving} && scontrol requeue \"{job}\"\n\
         exit $status\n"
    ))
}

fn submit(sbatch: &mut Command, script: &str) -> Result<String> {
    Ok(slurm(sbatch, script)?.split(';').next().unwrap_or_default().to_owned())
}

/// Lists the user's jobs of this name, in hidden partitions too.
fn squeue_arguments(job: &str, states: &str) -> String {
    format!("--me --all --noheader --states={states} --name={job}")
}

fn has_job(job: &str, states: &str) -> String {
    format!("[ -n \"$(squeue {})\" ]", squeue_arguments(job, states))
}

fn is_queued(job: &str) -> Result<bool> {
    let mut squeue = Command::new("squeue");
    Ok(!slurm(squeue.args(squeue_arguments(job, LIVE).split(' ')), "")?.is_empty())
}

fn slurm(command: &mut Command, input: &str) -> Result<String> {
    // A user's filters would hide jobs from `squeue`, here and in the jobs' scripts.
    for (name, _) in
        env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_"))
    {
        command.env_remove(name);
    }
    let program = command.get_program().display().to_string();
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child
        .with_context(|| Outage(format!("cannot start {program}, which a Slurm login node has")))?;
    // If it has refused its options and gone, its own message says more.
    child.stdin.take().expect("it is piped").write_all(input.as_bytes()).ok();
    let output = child.wait_with_output()?;
    ensure!(
        output.status.success(),
        "{program} failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
