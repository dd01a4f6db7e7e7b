"""A receiver of webhooks, on a free port of 127.0.0.1."""

import json
import socket
import ssl
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from servers import HANG_SECONDS, HOST, reserve_port

HANG, DROP = "hang", "drop"


@dataclass
class Request:
    path: str
    headers: Message
    body: bytes
    time: float

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        receiver = self.server.receiver
        length = int(self.headers["Content-Length"])
        request = Request(self.path, self.headers, self.rfile.read(length), time.monotonic())
        if len(request.body) < length:
            return
        with receiver.lock:
            receiver.requests.append(request)
            answer = receiver.answer(request)
            status, headers = answer if isinstance(answer, tuple) else (answer, {})
            if status in range(200, 300):
                receiver.taken.append(request)
        if status in (HANG, DROP):
            self.close_connection = True
            if status == HANG:
                self.rfile.read(1)
            return
        # As many servers do, it quotes the request.
        text = f"{self.path} {self.headers}".encode() if status != 204 else b""
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(text)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, receiver):
        super().__init__((HOST, receiver.port), Handler)
        self.receiver, self.connections = receiver, []

    def process_request(self, request, client_address):
        self.connections.append(request)
        super().process_request(request, client_address)

    def handle_error(self, *_):
        pass


class Receiver:
    """`answer(request)` gives a status, perhaps with headers, or HANG or DROP. `requests` are all
    that came, and `taken` those that succeeded."""

    def __init__(self, test, answer=lambda request: 200, certificates=None, wants_client=False):
        self.port, self.answer, self.lock = reserve_port(test), answer, threading.Lock()
        self.requests, self.taken, self.server, self.tls = [], [], None, None
        if certificates:
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(certificates.server, certificates.server_key)
            self.tls.load_verify_locations(certificates.ca)
            self.tls.verify_mode = ssl.CERT_REQUIRED if wants_client else ssl.CERT_NONE
        self.place = f"http{'s' if certificates else ''}://{HOST}:{self.port}"
        test.addCleanup(self.stop)

    def start(self):
        self.server = Server(self)
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        self.thread = threading.Thread(target=self.server.serve_forever, args=[0.01])
        self.thread.start()
        return self

    def stop(self):
        if not self.server:
            return
        self.server.shutdown()
        self.thread.join(HANG_SECONDS)
        self.server.server_close()
        for connection in self.server.connections:
            try:
                connection.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass
        self.server = None

    @property
    def numbers(self):
        with self.lock:
            return [request.json["n"] for request in self.taken]
