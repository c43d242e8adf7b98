//! One port for gRPC and HTTP, with or without TLS.

use std::{io, sync::Arc, time::Duration};

use axum::Router;
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{
    service::Routes,
    transport::{Server, server::Connected},
};

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);

/// A server's certificate and key.
#[derive(Clone)]
pub struct Tls(TlsAcceptor);

impl Tls {
    /// Reads a certificate chain and its private key, both in PEM.
    pub fn from_pem(certificates: &[u8], key: &[u8]) -> io::Result<Self> {
        let failure = |what: &str, cause: &dyn std::fmt::Display| {
            io::Error::new(io::ErrorKind::InvalidData, format!("{what}: {cause}"))
        };
        let chain = CertificateDer::pem_slice_iter(certificates)
            .collect::<Result<_, _>>()
            .map_err(|cause| failure("the certificate is not in PEM", &cause))?;
        let key = PrivateKeyDer::from_pem_slice(key)
            .map_err(|cause| failure("the key is no private key in PEM", &cause))?;
        #[expect(deprecated, reason = "the providers that replace ring need a larger C toolchain")]
        let mut config = ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .map_err(|cause| failure("the certificate and key do not fit", &cause))?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Self(Arc::new(config).into()))
    }
}

pub(crate) async fn serve(listener: TcpListener, tls: Option<Tls>, router: Router) {
    match tls {
        None => serve_with(listener, router, |socket| std::future::ready(Ok(socket))).await,
        Some(Tls(acceptor)) => serve_with(listener, router, |socket| acceptor.accept(socket)).await,
    }
}

async fn serve_with<F, Io>(
    listener: TcpListener,
    router: Router,
    handshake: impl Fn(TcpStream) -> F,
) where
    F: Future<Output = io::Result<Io>> + Send + 'static,
    Io: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
{
    let (ready, connections) = mpsc::unbounded_channel::<io::Result<Io>>();
    let accept = async {
        loop {
            match listener.accept().await {
                Ok((socket, _)) => {
                    socket.set_nodelay(true).ok();
                    let (handshake, ready) = (handshake(socket), ready.clone());
                    // A slow client must not hold up the next.
                    tokio::spawn(async move {
                        if let Ok(Ok(connection)) = timeout(HANDSHAKE_LIMIT, handshake).await {
                            ready.send(Ok(connection)).ok();
                        }
                    });
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(200)).await;
                }
            }
        }
    };
    let server = Server::builder()
        .accept_http1(true)
        .http2_keepalive_interval(Some(Duration::from_secs(20)))
        .add_routes(Routes::from(router))
        .serve_with_incoming(UnboundedReceiverStream::new(connections));
    tokio::select! {
        () = accept => {}
        stopped = server => tracing::error!(?stopped, "the server stopped"),
    }
}
