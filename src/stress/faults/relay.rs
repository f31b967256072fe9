//! A TCP relay on loopback, whose connections can all be cut at once.

use std::sync::Arc;

use anyhow::Result;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use crate::system::ports::LOOPBACK;

/// It stops when it is dropped.
pub struct Relay {
    pub port: u16,
    cut: Arc<Notify>,
    _task: JoinSet<()>,
}

impl Relay {
    pub async fn to(destination: u16) -> Result<Self> {
        let listener = TcpListener::bind((LOOPBACK, 0)).await?;
        let (port, cut, mut task) = (listener.local_addr()?.port(), Arc::default(), JoinSet::new());
        task.spawn(serve(listener, destination, Arc::clone(&cut)));
        Ok(Self { port, cut, _task: task })
    }

    pub fn cut(&self) {
        self.cut.notify_one();
    }
}

async fn serve(listener: TcpListener, destination: u16, cut: Arc<Notify>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Ok((client, _)) = listener.accept() => drop(connections.spawn(carry(client, destination))),
            Some(_) = connections.join_next() => {}
            () = cut.notified() => connections.shutdown().await,
        }
    }
}

async fn carry(mut client: TcpStream, destination: u16) -> std::io::Result<()> {
    let mut server = TcpStream::connect((LOOPBACK, destination)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}
