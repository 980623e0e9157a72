//! Calls wicket's HTTPS port directly, byte by byte if need be.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};

use super::PATIENCE;

pub struct Https {
    port: u16,
    pub config: ClientConfig,
}

pub type Connection = StreamOwned<ClientConnection, TcpStream>;

#[derive(Debug, Default)]
pub struct Response {
    /// The HTTP status, or 0 if there was no answer.
    pub status: u16,
    pub body: String,
}

impl Https {
    /// A client that trusts `ca`. `identity` is a folder with the client's own `tls.crt` and `tls.key`.
    pub fn new(port: u16, ca: &Path, identity: Option<&Path>) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_file_iter(ca).unwrap().flatten());
        #[expect(deprecated, reason = "the provider that wicket is built with")]
        let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let Some(folder) = identity else { return Self { port, config: builder.with_no_client_auth() } };
        let certificate = CertificateDer::from_pem_file(folder.join("tls.crt")).unwrap();
        let key = PrivateKeyDer::from_pem_file(folder.join("tls.key")).unwrap();
        Self { port, config: builder.with_client_auth_cert(vec![certificate], key).unwrap() }
    }

    pub fn connect(&self) -> io::Result<Connection> {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let mut tls = ClientConnection::new(Arc::new(self.config.clone()), "127.0.0.1".try_into().unwrap()).unwrap();
        tls.complete_io(&mut socket)?;
        Ok(StreamOwned::new(tls, socket))
    }

    /// A connection on which the headers of a POST have been sent.
    pub fn begin(&self, path: &str, length: usize) -> io::Result<Connection> {
        let mut connection = self.connect()?;
        write!(
            connection,
            "POST {path} HTTP/1.1\r\nHost: wicket\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
        )?;
        Ok(connection)
    }

    pub fn post(&self, path: &str, body: &str) -> Response {
        let Ok(mut connection) = self.begin(path, body.len()) else { return Response::default() };
        _ = connection.write_all(body.as_bytes());
        response(connection)
    }

    /// The `response` of a review that must be answered.
    pub fn review(&self, path: &str, operation: &str, object: &Value) -> Value {
        let Response { status, body } = self.post(path, &review(operation, object));
        assert_eq!(status, 200, "{body}");
        serde_json::from_str::<Value>(&body).unwrap()["response"].take()
    }
}

/// Reads the answer, until the server closes the connection.
pub fn response(mut connection: Connection) -> Response {
    let mut bytes = Vec::new();
    _ = connection.read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let status = text.split(' ').nth(1).and_then(|status| status.parse().ok());
    let (_, body) = text.split_once("\r\n\r\n").unwrap_or_default();
    Response { status: status.unwrap_or_default(), body: body.into() }
}

/// The text of an AdmissionReview of one operation on `object`.
pub fn review(operation: &str, object: &Value) -> String {
    let api_version = object["apiVersion"].as_str().unwrap();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let object_key = if operation == "DELETE" { "oldObject" } else { "object" };
    let request = json!({
        "uid": "the-uid", "operation": operation, "kind": {"group": group, "version": version, "kind": object["kind"]},
        "namespace": object["metadata"]["namespace"].as_str().unwrap_or_default(),
        "userInfo": {"username": "ci"}, object_key: object,
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string()
}
