"""A Kafka broker for readers, with what librdkafka's mock lacks: open transactions, topics that
change, keys, headers and timestamps at will, and a record of what clients ask. It speaks one old
version of each request."""

import io
import socket
import socketserver
import struct
import threading
from dataclasses import dataclass, field

from servers import HOST, encoded

PRODUCE, FETCH, LIST_OFFSETS, METADATA, COMMIT, COORDINATOR, VERSIONS, PRODUCER_ID = (
    0, 1, 2, 3, 8, 10, 18, 22)
LATEST_VERSIONS = {PRODUCE: 3, FETCH: 4, LIST_OFFSETS: 2, METADATA: 4, COMMIT: 2, COORDINATOR: 0,
                   VERSIONS: 0, PRODUCER_ID: 0}
OUT_OF_RANGE, UNKNOWN_TOPIC, GROUP_FORBIDDEN, UNSUPPORTED_VERSION = 1, 3, 30, 35
NODE = 1


def pack(form, *values):
    return struct.pack(">" + form, *values)


def string(text):
    return pack("h", len(text)) + text.encode()


def array(items):
    items = list(items)
    return pack("i", len(items)) + b"".join(items)


def varint(number):
    number, out = number << 1 ^ number >> 63, []
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def sized(data):
    return varint(-1) if data is None else varint(len(encoded(data))) + encoded(data)


def batch_of(offset, value, key, headers, timestamp):
    """One record in the format of version 2. Clients do not check the CRC by default."""
    record = (b"\0\0\0" + sized(key) + sized(value) + varint(len(headers))
              + b"".join(sized(name) + sized(each) for name, each in headers))
    body = pack("ibIhiqqqhii", 0, 2, 0, 0, 0, timestamp, timestamp, -1, -1, -1, 1) + sized(record)
    return pack("qi", offset, len(body)) + body


class Request(io.BytesIO):
    def take(self, form):
        return struct.unpack(">" + form, self.read(struct.calcsize(">" + form)))

    def string(self):
        return self.read(max(*self.take("h"), 0)).decode()

    def each(self):
        return range(*self.take("i"))

    def topics(self, take_partition):
        return [(self.string(), [take_partition() for _ in self.each()]) for _ in self.each()]


@dataclass
class Partition:
    batches: list = field(default_factory=list)
    start: int = 0  # those before it have expired
    open_from: int | None = None  # where a transaction has begun

    @property
    def stable_end(self):
        return len(self.batches) if self.open_from is None else self.open_from


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        try:
            while len(size := self.rfile.read(4)) == 4:
                request = Request(self.rfile.read(*struct.unpack(">i", size)))
                kind, version, number = request.take("hhi")
                request.string()
                answer = pack("i", number) + self.server.owner.answer(kind, version, request)
                self.wfile.write(pack("i", len(answer)) + answer)
        except ConnectionError:
            pass


class KafkaServer:
    scheme = "kafka"

    def __init__(self, test):
        self.topics, self.commits, self.asked_to_create = {}, {}, set()
        self.batches_in_a_fetch, self.commit_error, self.is_hung = 1000, 0, False
        self.changed = threading.Condition()
        server = socketserver.ThreadingTCPServer((HOST, 0), Connection)
        server.daemon_threads, server.owner, self.port = True, self, server.server_address[1]
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        test.addCleanup(server.server_close)
        test.addCleanup(server.shutdown)
        test.addCleanup(server.socket.shutdown, socket.SHUT_RDWR)
        test.addCleanup(self.resume)

    def address(self, topic):
        return f"kafka://{HOST}:{self.port}/{topic}"

    def create(self, topic, partitions=1):
        self.topics[topic] = [Partition() for _ in range(partitions)]

    def publish(self, topic, messages, partition=0, key=None, headers=(), timestamp=1 << 40):
        with self.changed:
            batches = self.topics[topic][partition].batches
            for message in messages:
                batches.append(batch_of(len(batches), message, key, headers, timestamp))
            self.changed.notify_all()

    def hang(self):
        self.is_hung = True

    def resume(self):
        with self.changed:
            self.is_hung = False
            self.changed.notify_all()

    def answer(self, kind, version, request):
        with self.changed:
            self.changed.wait_for(lambda: not self.is_hung)
            if kind == VERSIONS:
                return pack("h", UNSUPPORTED_VERSION if version else 0) + array(
                    pack("hhh", each, 0, latest) for each, latest in LATEST_VERSIONS.items())
            assert version == LATEST_VERSIONS[kind], (kind, version)
            return {FETCH: self.fetch, LIST_OFFSETS: self.list_offsets, METADATA: self.metadata,
                    COMMIT: self.commit, COORDINATOR: lambda _: pack("h", 0) + self.node(),
                    PRODUCER_ID: lambda _: pack("ihqh", 0, 0, 1, 0)}[kind](request)

    def node(self):
        return pack("i", NODE) + string(HOST) + pack("i", self.port)

    def find(self, topic, number):
        partitions = self.topics.get(topic, [])
        return partitions[number] if number < len(partitions) else None

    def metadata(self, request):
        names = [request.string() for _ in request.each()]
        if request.take("?")[0]:
            self.asked_to_create.update(names)
        nodes = array([pack("i", NODE)])
        return (pack("i", 0) + array([self.node() + pack("h", -1)]) + string("test")
                + pack("i", NODE) + array(
                    pack("h", 0 if name in self.topics else UNKNOWN_TOPIC) + string(name) + b"\0"
                    + array(pack("hii", 0, number, NODE) + nodes + nodes
                            for number in range(len(self.topics.get(name, []))))
                    for name in names))

    @staticmethod
    def for_each(topics, answer):
        return array(string(name) + array(answer(name, *each) for each in partitions)
                     for name, partitions in topics)

    def list_offsets(self, request):
        _, is_committed = request.take("i?")

        def answer(topic, number, time):
            if not (partition := self.find(topic, number)):
                return pack("ihqq", number, UNKNOWN_TOPIC, -1, -1)
            end = partition.stable_end if is_committed else len(partition.batches)
            return pack("ihqq", number, 0, -1, end if time == -1 else partition.start)

        return pack("i", 0) + self.for_each(request.topics(lambda: request.take("iq")), answer)

    def fetch(self, request):
        _, wait, *_ = request.take("iiii?")
        topics = request.topics(lambda: request.take("iqi")[:2])
        self.changed.wait_for(lambda: any(
            not (partition := self.find(name, number)) or partition.stable_end != offset
            for name, partitions in topics for number, offset in partitions), wait / 1000)

        def answer(topic, number, offset):
            partition = self.find(topic, number)
            if not partition or not partition.start <= offset <= len(partition.batches):
                return pack("ihqqii", number, OUT_OF_RANGE if partition else UNKNOWN_TOPIC,
                            -1, -1, 0, 0)
            end = partition.stable_end
            data = b"".join(partition.batches[offset:min(end, offset + self.batches_in_a_fetch)])
            return pack("ihqqii", number, 0, len(partition.batches), end, 0, len(data)) + data

        return pack("i", 0) + self.for_each(topics, answer)

    def commit(self, request):
        group, _, _, _ = request.string(), request.take("i"), request.string(), request.take("q")

        def answer(topic, number, offset, _):
            if not self.commit_error:
                self.commits[group, topic, number] = offset
            return pack("ih", number, self.commit_error)

        return self.for_each(request.topics(lambda: (*request.take("iq"), request.string())),
                             answer)
