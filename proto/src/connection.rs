//! The way to a cluster: its coordinators' addresses, a token, and failing over between them.

use std::{
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use tonic::{
    Code, Request, Response, Status,
    metadata::{Ascii, MetadataValue},
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint},
};

use crate::{
    MAX_MESSAGE_BYTES,
    v1::{
        artifacts_client::ArtifactsClient, fleet_client::FleetClient, jobs_client::JobsClient,
        nightly_client::NightlyClient, runs_client::RunsClient, team_client::TeamClient,
    },
};

/// Why a [`Connection`] could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConnectError {
    /// An address is no `http://` or `https://` URL.
    #[error("`{0}` is no coordinator address; expected one like http://HOST:7878")]
    Address(String),
    /// The token cannot be sent in a header.
    #[error("the token holds characters that no token has")]
    Token,
    /// The certificate authority's file is not usable.
    #[error("the CA file holds no usable certificate: {0}")]
    Tls(tonic::transport::Error),
}

/// A lazy connection to whichever of a cluster's coordinators answers. Clones share it.
#[derive(Clone)]
pub struct Connection {
    wires: Arc<[(String, Wire)]>,
    current: Arc<AtomicUsize>,
    patience: Duration,
}

impl Connection {
    /// Prepares to call the coordinators at `urls`, separated by commas. `ca_pem` replaces the
    /// public certificate authorities. Must be called inside a tokio runtime.
    pub fn new(
        urls: &str,
        token: Option<&str>,
        ca_pem: Option<&[u8]>,
    ) -> Result<Self, ConnectError> {
        let header = token.map(|token| format!("Bearer {}", token.trim()).parse());
        let mut header: Option<MetadataValue<Ascii>> =
            header.transpose().map_err(|_| ConnectError::Token)?;
        header.iter_mut().for_each(|value| value.set_sensitive(true));
        let wire = |url: &str| {
            let channel = endpoint(url, ca_pem)?.connect_lazy();
            Ok((url.to_owned(), Wire(InterceptedService::new(channel, Bearer(header.clone())))))
        };
        let wires = urls.split(',').map(str::trim).map(wire).collect::<Result<_, _>>()?;
        Ok(Self { wires, current: Arc::default(), patience: Duration::from_secs(2) })
    }

    /// The same connection, whose calls keep trying for this long while no coordinator answers.
    pub fn with_patience(&self, patience: Duration) -> Self {
        Self { patience, ..self.clone() }
    }

    /// Makes a call that is safe to repeat, moving on to the next coordinator when one is down.
    pub async fn call<M: Clone, T, F>(
        &self,
        message: M,
        rpc: impl Fn(Wire, M) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let start = Instant::now();
        let mut backoff = Backoff::default();
        loop {
            let first = self.current.load(Ordering::Relaxed);
            let mut causes = Vec::new();
            for index in (first..self.wires.len()).chain(0..first) {
                let (url, wire) = &self.wires[index];
                match rpc(wire.clone(), message.clone()).await {
                    Err(status) if is_transient(&status) => {
                        causes.push(format!("{url}: {}", root_cause(&status)));
                    }
                    reply => {
                        self.current.store(index, Ordering::Relaxed);
                        return reply.map(Response::into_inner);
                    }
                }
            }
            if start.elapsed() >= self.patience {
                let causes = causes.join("; ");
                return Err(Status::unavailable(format!("no coordinator can serve: {causes}")));
            }
            backoff.wait().await;
        }
    }
}

fn endpoint(url: &str, ca_pem: Option<&[u8]>) -> Result<Endpoint, ConnectError> {
    let invalid = || ConnectError::Address(url.to_owned());
    let full = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
    let endpoint = Endpoint::from_shared(full)
        .map_err(|_| invalid())?
        .connect_timeout(Duration::from_secs(5))
        .http2_keep_alive_interval(Duration::from_secs(10))
        .keep_alive_timeout(Duration::from_secs(10));
    match (endpoint.uri().scheme_str(), ca_pem) {
        (Some("http"), _) => Ok(endpoint),
        (Some("https"), ca_pem) => {
            let tls = ClientTlsConfig::new().timeout(Duration::from_secs(10));
            let tls = match ca_pem {
                Some(pem) => tls.ca_certificate(Certificate::from_pem(pem)),
                None => tls.with_webpki_roots(),
            };
            endpoint.tls_config(tls).map_err(ConnectError::Tls)
        }
        _ => Err(invalid()),
    }
}

/// Whether a call failed for want of a working coordinator, so that it may succeed later.
pub fn is_transient(status: &Status) -> bool {
    // Only a status made by the transport has a source.
    status.source().is_some()
        || is_proxys_excuse(status)
        || matches!(
            status.code(),
            Code::Unavailable | Code::Unknown | Code::Cancelled | Code::DeadlineExceeded
        )
}

/// gRPC counts these HTTP errors as `Unavailable`, but tonic first fails to decode their page.
fn is_proxys_excuse(status: &Status) -> bool {
    let http = status.message().split_once("while receiving response with status: ");
    let is_passing =
        |http: &str| ["429", "502", "503", "504"].iter().any(|it| http.starts_with(it));
    status.code() == Code::Internal && http.is_some_and(|(_, http)| is_passing(http))
}

fn root_cause(status: &Status) -> String {
    let cause = std::iter::successors(status.source(), |&cause| cause.source())
        .last()
        .map_or_else(|| status.message().to_owned(), ToString::to_string);
    // What `openssl req -x509` makes by default.
    if cause.contains("CaUsedAsEndEntity") {
        return "its certificate is an authority's, not a server's; make one with \
                `openssl req -x509 -newkey rsa:2048 -nodes -days 825 -keyout key.pem -out cert.pem \
                -subj /CN=plyfleet -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:HOST`"
            .into();
    }
    cause
}

/// Waits that grow from 50 ms to 2 s, with jitter so that a fleet does not return in step.
#[derive(Debug, Default)]
pub struct Backoff(u32);

impl Backoff {
    /// Sleeps for the next wait.
    pub async fn wait(&mut self) {
        let longest = (50 << self.0.min(6)).min(2000);
        self.0 = self.0.saturating_add(1);
        let jitter = getrandom::u64().unwrap_or(0) % (longest / 2);
        tokio::time::sleep(Duration::from_millis(longest - jitter)).await;
    }
}

/// Adds the token to every call.
#[derive(Clone)]
pub struct Bearer(Option<MetadataValue<Ascii>>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

type Transport = InterceptedService<Channel, Bearer>;

/// The channel to one coordinator, from which the client of each service is made.
#[derive(Clone)]
pub struct Wire(Transport);

impl Wire {
    /// The client for runs.
    pub fn runs(self) -> RunsClient<Transport> {
        RunsClient::new(self.0).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// The client for a worker's jobs.
    pub fn jobs(self) -> JobsClient<Transport> {
        JobsClient::new(self.0).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// The client for artifacts.
    pub fn artifacts(self) -> ArtifactsClient<Transport> {
        ArtifactsClient::new(self.0)
    }

    /// The client for schedules and webhooks.
    pub fn nightly(self) -> NightlyClient<Transport> {
        NightlyClient::new(self.0).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// The client for approvals, logs and credit.
    pub fn team(self) -> TeamClient<Transport> {
        TeamClient::new(self.0).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// The client for workers and tokens.
    pub fn fleet(self) -> FleetClient<Transport> {
        FleetClient::new(self.0).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }
}

/// Makes one call through a [`Connection`], as in `rpc!(connection, runs.get_run(id)).await`.
#[macro_export]
macro_rules! rpc {
    ($connection:expr, $service:ident . $method:ident ($message:expr)) => {
        $connection.call($message, |wire: $crate::Wire, message| async move {
            wire.$service().$method(message).await
        })
    };
}
