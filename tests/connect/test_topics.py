"""Topics, subjects and keys that are filled from the row."""

import json
import random
import re
import struct

import harness
from background import Case, Run, numbers
from servers import HOST, Kafka, Mosquitto, MqttClient, Nats, NatsClient, reserve_port

RULE = "alert = FROM e SELECT n, v"
KNOWN = ["web-1", "break_in", "a.b/c", "+", "#", "*", ">", "$SYS", "a b\r\n", "100%", "é😀", "",
         None, 7]


def values():
    """All different."""
    rng = random.Random(1)
    pieces = [*"./+#*>$%_- \t\0\x7f\x85\ufffe\ufdd0éa5", "__", "2E", "5F", "null", "empty", "x"]
    drawn = ("".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(400))
    long = [piece * count + end for piece in "a.é" for count in (60, 199, 70000) for end in "12"]
    return list(dict.fromkeys([*KNOWN, "%null", "__null", "%empty", "__empty", *long, *drawn]))


class Topics(Case):
    def send(self, all_values, address, *options, rules=RULE):
        (self.folder / "in.jsonl").write_text(harness.jsonl_text(
            {"ts": n, "n": n, "v": value} for n, value in enumerate(all_values)))
        return Run(self, rules, "in.jsonl", "-o", address, *options).wait()

    @property
    def rejects(self):
        return [json.loads(line) for line in (self.folder / "rejects").read_text().split("\n")[:-1]]

    def assert_levels(self, topics, form, known):
        levels = [re.fullmatch(form, topic)[1] for topic in topics]
        self.assertEqual(levels[:len(KNOWN)], known)
        self.assertEqual(len(set(levels)), len(values()))
        self.assertLessEqual(max(len(level.encode()) for level in levels), 200)

    def subjects_in(self, server, stream):
        count = server.count(stream)
        with NatsClient(server) as client:
            return [client.ask(f"STREAM.MSG.GET.{stream}", {"seq": n + 1})["message"]["subject"]
                    for n in range(count)]

    def test_nats(self):
        server = Nats(self, self.folder / "nats").start()
        server.create("out", subjects=["out.*.*.end"])
        result = self.send(values(), server.address("out.{_rule}.{v}.end")).succeeded()
        self.assertEqual(result.stderr, "")
        self.assertEqual(numbers(server.messages("out")), list(range(len(values()))))
        self.assert_levels(self.subjects_in(server, "out"), r"out\.alert\.([^.*> ]+)\.end", [
            "web-1", "break_in", "a%2Eb/c", "+", "#", "%2A", "%3E", "%24SYS", "a%20b%0D%0A",
            "100%25", "é😀", "%empty", "%null", "7"])

    def test_a_subject_that_no_stream_holds(self):
        server = Nats(self, self.folder / "nats").start()
        for name in "ab":
            server.create(name, subjects=[f"out.to-{name}"])
        result = self.send("abcab", server.address("out.to-{v}"), "--rejects", "rejects")
        self.assertEqual(result.status, 3)
        self.assertEqual([numbers(server.messages(name)) for name in "ab"], [[0, 3], [1, 4]])
        self.assertEqual([each["cause"] for each in self.rejects],
                         ["no stream holds the subject out.to-c"])
        self.assertIn("no JetStream stream", self.send("a", server.address("other.{v}")).stderr)

    def received(self, server, name, count):
        with MqttClient(server, name) as client:
            for _ in range(count):
                body = client.receive()[1]
                end = 2 + struct.unpack(">H", body[:2])[0]
                client.send(client.PUBACK, body[end:end + 2])
                yield body[2:end].decode()

    def test_mqtt(self):
        server = Mosquitto(self, self.folder / "mqtt").start()
        server.create("{out}/+/end")
        self.assertEqual(self.send(values(), server.address("{{out}/{v}/end")).succeeded().stderr,
                         "")
        topics = self.received(server, "{out}/+/end", len(values()))
        self.assert_levels(topics, "{out}/([^/+#]+)/end", [
            "web-1", "break_in", "a.b%2Fc", "%2B", "%23", "*", ">", "%24SYS", "a%20b%0D%0A",
            "100%25", "é😀", "%empty", "%null", "7"])

    def test_a_topic_that_the_broker_does_not_allow(self):
        (self.folder / "acl").write_text("topic readwrite out/a\n")
        server = Mosquitto(self, self.folder / "mqtt").start(f"acl_file {self.folder}/acl")
        server.create("out/a")
        result = self.send("aba", server.address("out/{v}"), "--rejects", "rejects")
        self.assertEqual((result.status, numbers(server.messages("out/a"))), (3, [0, 2]))
        self.assertEqual(numbers(each["text"] for each in self.rejects), [1])

    def test_kafka(self):
        cluster = Kafka(self)
        present = ["web-1", "break_in", "a__2Eb__2Fc"]
        for level in present:
            cluster.create(f"out.{level}")
        result = self.send(values(), cluster.address("out.{v}"), "--rejects", "rejects")
        self.assertEqual(result.status, 3, result.stderr)
        self.assertEqual([numbers(cluster.messages(f"out.{level}")) for level in present],
                         [[0], [1], [2]])
        topics = [f"out.{level}" for level in present] + [
            each["cause"].removeprefix("there is no topic ") for each in self.rejects]
        self.assert_levels(topics, r"(?a)out\.([\w-]+)", [
            *present, "__2B", "__23", "__2A", "__3E", "__24SYS", "a__20b__0D__0A", "100__25",
            "__C3__A9__F0__9F__98__80", "__empty", "__null", "7"])

    def test_kafka_keys(self):
        cluster = Kafka(self)
        cluster.create("out", 4)
        keys = ["a.b c", "é", 7, "", None, *"uvwxyz"] * 5
        self.send(keys, cluster.address("out?key={v}")).succeeded()
        homes = {}
        for partition in range(4):
            rows = [json.loads(line) for line in cluster.messages("out", partition)]
            self.assertEqual(cluster.tell(f"keys out {partition}"),
                             ["none" if row["v"] is None else f"key {row['v']}" for row in rows])
            for row in rows:
                homes.setdefault(row["v"], []).append(partition)
        self.assertEqual([len(each) for each in homes.values()], [5] * 11)
        del homes[None]
        self.assertEqual({len(set(each)) for each in homes.values()}, {1})
        self.assertGreater(len({each[0] for each in homes.values()}), 1)

    def test_a_field_that_an_open_rule_lacks_draws_one_warning(self):
        server = Mosquitto(self, self.folder / "mqtt").start()
        result = self.send("ab", server.address("out/{host}"), rules="FROM e").succeeded()
        self.assertEqual(result.stderr.count("warning: a row of rule1 has no 'host'"), 1)

    def test_refusals(self):
        place = f"{HOST}:{reserve_port(self)}"
        for address, options, words in [
                (f"nats://{place}/a.{{host}}", [], "has the field 'host'"),
                (f"kafka://{place}/a?key={{host}}", [], "has the field 'host'"),
                (f"mqtt://{place}/a/{{v", [], "a field is written {name}"),
                (f"mqtt://{place}/a/{{}}", [], "a field is written {name}"),
                (f"mqtt://{place}/+/{{v}}", [], "with a wildcard"),
                (f"mqtt://{place}/a?key={{v}}", [], "takes no credentials or settings"),
                (f"kafka://{place}/{'a' * 240}{{v}}", [], "too little room"),
                (f"nats://{place}/a.{{v}}", ["--to", "csv"], "in JSON or XML")]:
            with self.subTest(address):
                result = self.send("a", address, *options)
                self.assertIn(words, result.stderr)
                self.assertEqual(result.status, 2)
