"""Certificates, and a relay that puts TLS in front of a Redis server, whose bundled build has none."""

import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress


def certificate(folder, name):
    """A server's context and its self-signed certificate, for a name such as `IP:127.0.0.1`."""
    key, signed = folder / "key.pem", folder / "certificate.pem"
    command = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    command += ["-subj", "/CN=test", "-addext", f"subjectAltName={name}", "-keyout", key, "-out", signed]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(signed, key)
    return context, signed


@contextmanager
def relay(context, path):
    """Gives its port on loopback, and a list of all that clients send to the Unix socket at `path`."""
    received = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as client,
                socket.socket(socket.AF_UNIX) as server,
            ):
                server.connect(str(path))
                while True:
                    [source, *_], _, _ = select.select([client, server], [], [])
                    if not (data := source.recv(65536)):
                        return
                    if source is client:
                        received.append(data)
                    (server if source is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield listener.server_address[1], received
        finally:
            listener.shutdown()
