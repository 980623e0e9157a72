//! Loads a webhook server over TLS and HTTP/1.1, checks every answer, and reads its CPU time and memory from `/proc`.
//!
//! The floor is the same server ignoring the body: a path that it does not serve.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a benchmark fails by panicking")]

mod burst;
mod support;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::Uri;
use clap::Parser;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use support::{Load, loads, loads_among_many, sidecar_sets};

const CONNECTIONS: usize = 16;
const FLOOR_PATH: &str = "/nothing";

/// With no arguments, it starts this build of wicket.
#[derive(Parser)]
struct Arguments {
    /// A running server, whose cluster holds the SidecarSet of benches/objects.yaml
    #[arg(long, requires_all = ["pid", "ca_file"])]
    url: Option<Uri>,
    #[arg(long)]
    pid: Option<u32>,
    #[arg(long)]
    ca_file: Option<PathBuf>,
    /// How long each load runs
    #[arg(long, default_value_t = 3)]
    seconds: u64,
    /// Run only the bursts under a budget and a spread
    #[arg(long, conflicts_with = "url")]
    bursts: bool,
    /// Cargo passes this flag, which has no effect
    #[arg(long, hide = true)]
    bench: bool,
}

/// A running webhook server, and how to reach it.
struct Server {
    url: Uri,
    pid: u32,
    tls: Arc<ClientConfig>,
}

type Connection = BufReader<StreamOwned<ClientConnection, TcpStream>>;

/// A wicket that the benchmark has started. It is killed when this is dropped.
struct StartedWicket {
    server: Server,
    _process: KilledOnDrop,
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// What one load cost.
struct Measurement {
    /// The server's CPU time for each request.
    cpu_micros: f64,
    /// The 99th percentile of latency.
    p99_millis: f64,
}

fn main() {
    let arguments = Arguments::parse();
    if arguments.bursts {
        burst::report();
        return;
    }
    let length = Duration::from_secs(arguments.seconds);
    if let (Some(url), Some(pid), Some(ca)) = (arguments.url, arguments.pid, arguments.ca_file) {
        Server::new(url, pid, &ca).report(&loads(), length);
        return;
    }
    for (count, loads) in [(10, loads()), (1_000, loads_among_many()), (10_000, loads_among_many())] {
        println!("\nwith {count} SidecarSets");
        let folder = tempfile::tempdir().unwrap();
        let state = String::from_iter(sidecar_sets(count).iter().map(ToString::to_string));
        std::fs::write(folder.path().join("state.json"), state).unwrap();
        let started = start(folder.path(), "--state=state.json");
        started.server.report(&loads, length);
    }
    burst::report();
}

/// Starts this build of wicket in `folder`. `cluster` is the flag that says where the cluster's objects are.
fn start(folder: &Path, cluster: &str) -> StartedWicket {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_wicket"));
    command.args(["serve", cluster, "--ops-listen=127.0.0.1:0", &format!("--listen={address}")]);
    let mut process = KilledOnDrop(command.current_dir(folder).stderr(Stdio::null()).spawn().unwrap());
    while TcpStream::connect(address).is_err() {
        assert!(process.0.try_wait().unwrap().is_none(), "wicket did not start");
        std::thread::sleep(Duration::from_millis(50));
    }
    let url = format!("https://{address}").parse().unwrap();
    StartedWicket { server: Server::new(url, process.0.id(), &folder.join("certs/ca.crt")), _process: process }
}

impl Server {
    fn new(url: Uri, pid: u32, ca: &Path) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_file_iter(ca).unwrap().flatten());
        #[expect(deprecated, reason = "the provider that wicket is built with")]
        let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let tls =
            builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots).with_no_client_auth();
        Self { url, pid, tls: tls.into() }
    }

    /// Runs the floor and then each load for `length`, and prints a row for each.
    fn report(&self, loads: &[Load], length: Duration) {
        let mut floor_load = loads[0].clone();
        floor_load.name = "floor";
        floor_load.path = FLOOR_PATH;
        println!("{:30}{:>10}{:>10}{:>10}", "", "CPU µs", "x floor", "p99 ms");
        let floor = self.measure(&floor_load, length);
        let print_row = |name: &str, Measurement { cpu_micros, p99_millis }: &Measurement| {
            println!("{name:30}{cpu_micros:10.1}{:10.1}{p99_millis:10.1}", cpu_micros / floor.cpu_micros);
        };
        print_row(floor_load.name, &floor);
        for load in loads {
            print_row(load.name, &self.measure(load, length));
        }
        println!("peak memory: {:.1} MiB", self.peak_memory_kib() / 1024.0);
    }

    fn measure(&self, load: &Load, length: Duration) -> Measurement {
        let cpu_before = self.cpu_seconds();
        let end = Instant::now() + length;
        let mut latencies: Vec<Duration> = std::thread::scope(|scope| {
            let mut clients = Vec::new();
            for _ in 0..CONNECTIONS {
                clients.push(scope.spawn(|| self.keep_busy(load, end)));
            }
            clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
        });
        latencies.sort();
        Measurement {
            cpu_micros: (self.cpu_seconds() - cpu_before) / latencies.len() as f64 * 1e6,
            p99_millis: latencies[latencies.len() * 99 / 100].as_secs_f64() * 1e3,
        }
    }

    fn connect(&self) -> Connection {
        let host = self.url.host().unwrap().to_owned();
        let mut socket = TcpStream::connect((host.as_str(), self.url.port_u16().unwrap_or(443))).unwrap();
        socket.set_nodelay(true).unwrap();
        let mut tls = ClientConnection::new(Arc::clone(&self.tls), host.try_into().unwrap()).unwrap();
        tls.complete_io(&mut socket).unwrap();
        BufReader::new(StreamOwned::new(tls, socket))
    }

    fn request(&self, load: &Load) -> String {
        let host = self.url.host().unwrap();
        let headers = format!("Host: {host}\r\nContent-Type: application/json\r\nContent-Length: {}", load.body.len());
        format!("POST {} HTTP/1.1\r\n{headers}\r\n\r\n{}", load.path, load.body)
    }

    /// Sends `load` on one connection, one request after another until `end`, and returns the latency of each.
    fn keep_busy(&self, load: &Load, end: Instant) -> Vec<Duration> {
        let request = self.request(load);
        let mut stream = self.connect();
        let mut latencies = Vec::new();
        // An answer that equals the last one is not parsed again, so that the client leaves the CPU to the server.
        let mut last_checked = None;
        while Instant::now() < end {
            let began = Instant::now();
            stream.get_mut().write_all(request.as_bytes()).unwrap();
            let answer = read_body(&mut stream);
            latencies.push(began.elapsed());
            if last_checked.as_ref() != Some(&answer) && load.path != FLOOR_PATH {
                assert!(load.is_answered_by(&answer), "a wrong answer to {}", load.name);
                last_checked = Some(answer);
            }
        }
        latencies
    }

    /// The user and system time that the server has used.
    fn cpu_seconds(&self) -> f64 {
        let stat = self.proc_file("stat");
        // The two are the 12th and 13th fields after the program's name, in hundredths of a second.
        let (_, after_name) = stat.rsplit_once(')').unwrap();
        let times = after_name.split_whitespace().skip(11).take(2);
        times.map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
    }

    fn peak_memory_kib(&self) -> f64 {
        let status = self.proc_file("status");
        let (_, after_key) = status.split_once("VmHWM:").unwrap();
        after_key.split_whitespace().next().unwrap().parse().unwrap()
    }

    fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.pid)).unwrap()
    }
}

/// Reads one response, and returns its body. That has a length, or comes in chunks as Go sends a long one.
fn read_body(stream: &mut impl BufRead) -> Vec<u8> {
    let headers = Vec::from_iter(
        stream.by_ref().lines().map(|line| line.unwrap().to_lowercase()).take_while(|line| !line.is_empty()),
    );
    let mut body = Vec::new();
    if let Some(length) = headers.iter().find_map(|header| header.strip_prefix("content-length: ")) {
        stream.take(length.parse().unwrap()).read_to_end(&mut body).unwrap();
        return body;
    }
    loop {
        let length = u64::from_str_radix(&stream.lines().next().unwrap().unwrap(), 16).unwrap();
        stream.take(length).read_to_end(&mut body).unwrap();
        let _end_of_chunk = stream.lines().next();
        if length == 0 {
            return body;
        }
    }
}
