//! Stands where kube-proxy would: it picks a replica for each new connection, and leaves open ones where they are.

use std::io::copy;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::free_port;

pub struct Balancer {
    pub port: u16,
    backends: Arc<Mutex<Vec<u16>>>,
    /// The client's end of each connection so far.
    connections: Arc<Mutex<Vec<TcpStream>>>,
}

impl Balancer {
    /// Leads connections to the ports `backends` in turn. It has threads of its own, so a test may block while it
    /// works.
    pub fn start(backends: &[u16]) -> Self {
        let balancer =
            Self { port: free_port(), backends: Arc::new(Mutex::new(backends.into())), connections: Arc::default() };
        let listener = TcpListener::bind(("127.0.0.1", balancer.port)).unwrap();
        let backends = Arc::clone(&balancer.backends);
        let connections = Arc::clone(&balancer.connections);
        std::thread::spawn(move || {
            for (turn, client) in listener.incoming().flatten().enumerate() {
                let backend = backends.lock().unwrap().iter().copied().cycle().nth(turn);
                let Some(port) = backend else { continue };
                let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { continue };
                connections.lock().unwrap().push(client.try_clone().unwrap());
                forward(client.try_clone().unwrap(), server.try_clone().unwrap());
                forward(server, client);
            }
        });
        balancer
    }

    pub fn route_to(&self, backends: &[u16]) {
        *self.backends.lock().unwrap() = backends.into();
    }

    /// Makes the client shake hands again.
    pub fn drop_connections(&self) {
        for client in self.connections.lock().unwrap().drain(..) {
            _ = client.shutdown(Shutdown::Both);
        }
    }
}

fn forward(mut from: TcpStream, mut to: TcpStream) {
    _ = to.set_nodelay(true);
    std::thread::spawn(move || {
        _ = copy(&mut from, &mut to);
        _ = to.shutdown(Shutdown::Write);
    });
}
