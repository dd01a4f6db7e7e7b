"""Brokers for tests, on free ports of 127.0.0.1, and just enough of a client for each."""

import functools
import json
import os
import shutil
import signal
import socket
import ssl
import struct
import subprocess
import time
from pathlib import Path

import harness

HOST = "127.0.0.1"
HANG_SECONDS = 120


def wait_for(condition, describe=lambda: ""):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + HANG_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain: {describe()}")
        time.sleep(0.005)
    return value


def reserve_port(test):
    """Gives a port that the system hands to nobody else until the test ends, though a server that
    sets SO_REUSEADDR may listen on it. So it stays free while its server is down."""
    holder = socket.socket()
    test.addCleanup(holder.close)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return holder.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Certificates:
    """An authority, with what it signed for a server at `name` and for a client."""

    def __init__(self, folder, name=f"IP:{HOST}"):
        folder.mkdir()
        self.ca, ca_key = self.make(folder, "ca")
        signed = ["-CA", self.ca, "-CAkey", ca_key, "-addext", "basicConstraints=CA:FALSE"]
        self.server, self.server_key = self.make(folder, "server", *signed,
                                                 "-addext", f"subjectAltName={name}")
        self.client, self.client_key = self.make(folder, "client", *signed)

    @staticmethod
    def make(folder, name, *options):
        certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:prime256v1", "-nodes", "-subj", f"/CN={name}",
                        "-out", certificate, "-keyout", key, *options],
                       check=True, capture_output=True)
        return certificate, key

    def wrap(self, connection):
        context = ssl.create_default_context(cafile=self.ca)
        context.check_hostname = False
        context.load_cert_chain(self.client, self.client_key)
        return context.wrap_socket(connection)


class Server:
    """Keeps its data in `folder` from one start to the next. `login` is a user and a password."""

    scheme = program = ""

    def __init__(self, test, folder, login=None, certificates=None):
        folder.mkdir()
        self.folder, self.login, self.certificates = folder, login, certificates
        self.port = reserve_port(test)
        self.process = None
        test.addCleanup(self.kill)

    def address(self, subject):
        return f"{self.scheme}://{HOST}:{self.port}/{subject}"

    def start(self, *more_settings):
        program = shutil.which(self.program, path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, f"{self.program} is not installed"
        config, log = self.folder / "config", self.folder / "log"
        config.write_text("\n".join([*self.settings(), *more_settings, ""]))
        with log.open("w") as output:
            self.process = subprocess.Popen([program, "-c", config], stdout=output, stderr=output)
        wait_for(lambda: is_listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(HANG_SECONDS)

    def hang(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def connect(self):
        connection = socket.create_connection((HOST, self.port), HANG_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection


class Client:
    def __init__(self, connection):
        self.connection, self.input = connection, connection.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.connection.close()


def encoded(message):
    if isinstance(message, dict):
        message = json.dumps(message)
    return message.encode() if isinstance(message, str) else message


class NatsClient(Client):
    def __init__(self, server):
        connection = server.connect()
        while connection.recv(1) not in (b"\n", b""):
            pass
        super().__init__(server.certificates.wrap(connection) if server.certificates
                         else connection)
        hello = dict(zip(("user", "pass"), server.login or ()), verbose=False, headers=True)
        self.connection.sendall(b"CONNECT %s\r\nSUB answers 1\r\n" % encoded(hello))

    def send(self, subject, message, reply="answers", headers=()):
        payload, start = encoded(message), f"PUB {subject} {reply}"
        if headers:
            head = "\r\n".join(["NATS/1.0", *map(": ".join, headers), "", ""]).encode()
            payload, start = head + payload, f"H{start} {len(head)}"
        self.connection.sendall(f"{start} {len(payload)}\r\n".encode() + payload + b"\r\n")

    def receive(self):
        while not (line := self.input.readline()).startswith((b"MSG", b"HMSG")):
            assert line and not line.startswith(b"-ERR"), line
            if line.startswith(b"PING"):
                self.connection.sendall(b"PONG\r\n")
        words = line.split()
        header_length = int(words[-2]) if words[0] == b"HMSG" else 0
        return self.input.read(int(words[-1]) + 2)[header_length:-2].decode()

    def answer(self):
        answer = json.loads(self.receive())
        assert "error" not in answer, answer
        return answer

    def ask(self, what, request=""):
        self.send(f"$JS.API.{what}", request)
        return self.answer()


class Nats(Server):
    scheme, program = "nats", "nats-server"
    has_jetstream, limits = True, ""

    def settings(self):
        yield f"listen: {HOST}:{self.port}"
        if self.has_jetstream:
            yield f'jetstream {{ store_dir: "{self.folder}", limits {{ {self.limits} }} }}'
        if self.login:
            yield 'authorization {{ user: "{}", password: "{}", timeout: 60 }}'.format(*self.login)
        if files := self.certificates:
            yield (f'tls {{ cert_file: "{files.server}", key_file: "{files.server_key}", '
                   f'ca_file: "{files.ca}", verify: true, timeout: 60 }}')

    def ask(self, what, request=""):
        with NatsClient(self) as client:
            return client.ask(what, request)

    def create(self, name, **config):
        """A stream, whose one subject is by default its name."""
        self.ask(f"STREAM.CREATE.{name}", {"name": name, "subjects": [name]} | config)

    def publish(self, subject, messages, headers=()):
        with NatsClient(self) as client:
            for start in range(0, len(messages), 1000):
                for message in (batch := messages[start:start + 1000]):
                    client.send(subject, message, headers=headers)
                for _ in batch:
                    client.answer()

    def count(self, name):
        return self.ask(f"STREAM.INFO.{name}")["state"]["messages"]

    def messages(self, name):
        with NatsClient(self) as client:
            consumer = client.ask(f"CONSUMER.CREATE.{name}",
                                  {"stream_name": name, "config": {"ack_policy": "none"}})
            count = consumer["num_pending"]
            client.send(f"$JS.API.CONSUMER.MSG.NEXT.{name}.{consumer['name']}", {"batch": count})
            return [client.receive() for _ in range(count)]


def counted(text):
    return struct.pack(">H", len(text.encode())) + text.encode()


class MqttClient(Client):
    """Speaks version 3.1.1, or connects with 5. The broker keeps the session of one with a name."""

    CONNECT, PUBLISH, PUBACK, SUBSCRIBE = 0x10, 0x32, 0x40, 0x82

    def __init__(self, server, name="", version=4):
        connection = server.connect()
        super().__init__(server.certificates.wrap(connection) if server.certificates
                         else connection)
        flags = (0 if name else 0x02) | (0xC0 if server.login else 0)
        self.send(self.CONNECT, counted("MQTT") + bytes([version, flags, 0, 0])
                  + b"\0" * (version == 5)
                  + b"".join(map(counted, [name, *(server.login or ())])))
        assert self.receive()[1][1] == 0, "the broker refused the connection"

    def send(self, kind, body):
        head, length = [kind], len(body)
        while length > 127:
            head.append(length & 127 | 128)
            length >>= 7
        self.connection.sendall(bytes([*head, length]) + body)

    def receive(self):
        kind, length, shift = self.input.read(1)[0], 0, 0
        while (byte := self.input.read(1)[0]) > 127:
            length, shift = length | (byte & 127) << shift, shift + 7
        return kind, self.input.read(length | byte << shift)

    def next_message(self):
        _, body = self.receive()
        id_at = 2 + struct.unpack(">H", body[:2])[0]
        self.send(self.PUBACK, body[id_at:id_at + 2])
        return body[id_at + 2:].decode()


class Mosquitto(Server):
    scheme, program = "mqtt", "mosquitto"

    def settings(self):
        # As root it would otherwise become a user that cannot read the folder.
        yield from ["user root", f"listener {self.port} {HOST}", "max_queued_messages 0",
                    "set_tcp_nodelay true", "persistence true", "log_type subscribe",
                    "log_type error", f"persistence_location {self.folder}/"]
        if self.login:
            passwords = self.folder / "passwords"
            subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, *self.login], check=True)
            yield f"password_file {passwords}"
        else:
            yield "allow_anonymous true"
        if files := self.certificates:
            yield from [f"cafile {files.ca}", f"certfile {files.server}",
                        f"keyfile {files.server_key}", "require_certificate true"]

    def subscriptions(self, topic):
        """How many were made since the broker started."""
        return (self.folder / "log").read_text().count(f" 1 {topic}\n")

    def publish(self, topic, messages, retain=False):
        with MqttClient(self) as client:
            for message in messages:
                client.send(client.PUBLISH | retain, counted(topic) + b"\0\1" + encoded(message))
                assert client.receive()[0] == client.PUBACK

    def create(self, topic):
        """Has the broker keep the topic's messages for `messages`."""
        with MqttClient(self, topic) as client:
            client.send(client.SUBSCRIBE, b"\0\1" + counted(topic) + b"\1")
            client.receive()

    def messages(self, topic):
        self.publish(topic, ["end"])
        with MqttClient(self, topic) as client:
            return list(iter(client.next_message, "end"))


class Kafka:
    """The mock cluster of kafka_mock.c, which is built beside the command."""

    scheme = "kafka"

    def __init__(self, test):
        self.process = subprocess.Popen([Path(harness.COMMAND).with_name("kafka_mock")], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        test.addCleanup(self.process.communicate)
        test.addCleanup(self.process.kill)
        self.place = self.process.stdout.readline().strip()
        self.stop = functools.partial(self.tell, "down")
        self.start = functools.partial(self.tell, "up")

    def address(self, topic):
        return f"kafka://{self.place}/{topic}"

    def tell(self, *lines):
        print(*lines, sep="\n", file=self.process.stdin, flush=True)
        answer = []
        while (line := self.process.stdout.readline()) != "done\n":
            assert line, "the mock cluster has ended"
            answer.append(line[:-1])
        return answer

    def library_version(self):
        return int(*self.tell("version"))

    def create(self, topic, partitions=1):
        self.tell(f"create {topic} {partitions}")

    def publish(self, topic, messages, partition=0):
        self.tell(*(f"put {topic} {partition} {encoded(each).decode()}" for each in messages),
                  "flush")

    def messages(self, topic, partition=0):
        return self.tell(f"list {topic} {partition}")
