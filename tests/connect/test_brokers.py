"""NATS JetStream, MQTT and Kafka as sources and sinks."""

import itertools
import json
import random
import re
import time

import every_rule
import harness
from background import COPY, PAIRS, SECRET, STEADY, Case, Run, events, get, numbers
from servers import HOST, Certificates, Kafka, Mosquitto, Nats, is_listening, reserve_port


class EveryBroker:
    """What holds for all three. `self.broker` is running, and has the subject "in" and "out"."""

    source_may_double = sink_may_double = False

    def read(self, *options, rules=COPY, subject="in", env=None):
        return Run(self, rules, self.broker.address(subject), *STEADY, *options, env=env)

    def write(self, *options, subject="out", env=None):
        return Run(self, COPY, "-", "--live", *STEADY, "-o", self.broker.address(subject), *options,
                   env=env)

    def write_one(self, *options, subject="out", env=None, n=0):
        (self.folder / "one.jsonl").write_text(json.dumps({"ts": 1, "n": n}))
        return Run(self, COPY, "one.jsonl", "-o", self.broker.address(subject), *options, env=env)

    def ready(self, run):
        """Gives the run once what is published will reach it."""
        return run

    def assert_delivered(self, found, expected, may_double):
        self.assertEqual(list(dict.fromkeys(found)) if may_double else found, list(expected))

    def assert_large_rows_are_set_aside(self, *options, subject="out"):
        """The limit is 1000 bytes, and the rows have every length around it."""
        lengths = [2000, 1, 2000, 2000, *range(800, 1020), 1]
        (self.folder / "in.jsonl").write_text(harness.jsonl_text(
            {"ts": n, "n": n, "x": "x" * length} for n, length in enumerate(lengths)))
        self.assert_fault(Run(self, "FROM e SELECT n, x", "in.jsonl", "--rejects", "rejects", "-o",
                              self.broker.address(subject), *options), 3, "it is larger than")
        rejects = (self.folder / "rejects").read_text().splitlines()
        refused = numbers(json.loads(line)["text"] for line in rejects)
        self.assertEqual(refused, [0, 2, 3, *range(refused[3], len(lengths) - 1)])
        self.assertGreater(refused[3], 10)
        self.assertEqual(numbers(self.broker.messages(subject)),
                         [n for n in range(len(lengths)) if n not in refused])

    def test_source(self):
        run = self.ready(self.read())
        self.broker.publish("in", events(0, 3000))
        result = run.printed(3000).stop()
        self.assert_numbers(result, range(3000))
        self.assertEqual(result.stderr, "")

    def test_a_message_is_one_record_or_none(self):
        run = self.ready(self.read())
        first, large, last = events(0, 3)
        self.broker.publish("in", [json.dumps(first, indent="\r").replace("\n", ""), "", " ",
                                   large | {"padding": "x" * 900_000}, last])
        self.assert_numbers(run.printed(3).stop(), range(3))

    def test_sink(self):
        run = self.write()
        run.feed(events(0, 10_000))
        self.assertEqual(run.end().succeeded().stderr, "")
        self.assertEqual(numbers(self.broker.messages("out")), list(range(10_000)))

    def test_source_over_a_restart(self):
        run = self.ready(self.read())
        self.broker.publish("in", events(0, 2000))
        run.printed(1)
        self.broker.stop()
        run.said("connection is lost")
        self.broker.start()
        self.broker.publish("in", events(2000, 3000))
        run.said("connected again")
        run.until(lambda: 2999 in numbers(run.lines[-1:]))
        result = run.stop()
        self.assert_delivered([row["n"] for row in result.rows], range(3000),
                              self.source_may_double)
        self.assert_one_outage(result)

    def test_sink_over_a_restart(self):
        run = self.write()
        run.feed(events(0, 10_000))
        self.broker.stop()
        run.feed(events(10_000, 11_000))
        run.said("connection is lost")
        self.broker.start()
        run.feed(events(11_000, 12_000))
        self.assert_one_outage(run.end().succeeded())
        self.assert_delivered(numbers(self.broker.messages("out")), range(12_000),
                              self.sink_may_double)

    def test_a_sink_that_is_down_is_not_waited_for_when_stopping(self):
        run = self.write()
        run.feed(events(0, 10_000))
        self.broker.stop()
        run.said("connection is lost")
        run.feed(events(10_000, 20_000))
        run.process.terminate()
        self.assert_fault(run, 1, "stopped before the broker had taken all rows")

    def test_rows_for_a_sink_that_is_down_are_kept_in_the_state(self):
        options = "--state", "state", "-o", "-"
        run = self.write(*options)
        run.feed(events(0, 1))
        run.printed(1)
        self.broker.stop()
        run.said("connection is lost")
        run.feed(events(1, 100))
        run.printed(100).process.terminate()
        self.assert_fault(run, 1, "stopped before the broker had taken all rows")
        self.broker.start()
        self.write(*options).end().succeeded()
        self.assert_delivered(numbers(self.broker.messages("out")), range(100), may_double=True)

    def test_a_source_that_is_down_can_be_stopped(self):
        run = self.ready(self.read("--state", "state"))
        self.broker.publish("in", events(0, 1))
        run.printed(1)
        self.broker.stop()
        run.said("connection is lost")
        self.assert_numbers(run.stop(), [0])

    def test_resuming(self):
        options = ("--state", "state", "--emit", "copy,pair")
        run = self.ready(self.read(*options, rules=COPY + PAIRS))
        self.broker.publish("in", events(0, 10))
        self.assert_numbers(run.printed(10).stop(), range(10))
        self.broker.publish("in", events(10, 21))
        result = self.read(*options, rules=COPY + PAIRS).printed(12).stop()
        self.assert_numbers(result, [*range(10, 20), 19, 20])

    def test_a_broker_that_is_down_at_the_start(self):
        self.broker.stop()
        run = self.read()
        run.said("cannot connect")
        self.broker.start()
        self.ready(run)
        self.broker.publish("in", events(0, 3))
        result = run.printed(3).stop()
        self.assert_numbers(result, range(3))
        self.assertEqual(result.stderr.count("cannot connect"), 1)

    def test_the_next_host_is_tried(self):
        address = self.broker.address("in").replace("//", f"//{HOST}:{reserve_port(self)},")
        run = self.ready(Run(self, COPY, address, *STEADY))
        self.broker.publish("in", events(0, 3))
        self.assert_numbers(run.printed(3).stop(), range(3))

    def test_silence_moves_the_clock(self):
        rules = "quiet = PATTERN SEQ(e(n = 0) a, NOT e(n = 1) b) WITHIN 200 ms SELECT a.n AS n;"
        run = self.ready(self.read("--idle", "0", rules=rules))
        self.broker.publish("in", events(0, 1))
        self.assert_numbers(run.printed(1).stop(), [0])


class WithSecurity:
    """For the brokers whose real servers can be run."""

    def secure(self, name=f"IP:{HOST}"):
        """Starts a broker that wants a password and a certificate, and gives the settings."""
        files = Certificates(self.folder / "keys", name)
        self.broker = type(self.broker)(self, self.folder / "secure", ("ada", SECRET), files)
        self.broker.start()
        return {"user": "ada", "password": SECRET, "ca_file": files.ca, "cert_file": files.client,
                "key_file": files.client_key}

    def file_of(self, settings):
        return self.settings("# For the test.\n\n" + "".join(
            f"{self.broker.scheme}.{name} = {value}\n" for name, value in settings.items()))

    def test_credentials_and_tls(self):
        settings = self.secure()
        self.broker.create("in")
        reader = self.ready(self.read("--state", "state", *self.file_of(settings)))
        writer = self.write(subject="in", env={
            f"ENSUE_{self.broker.scheme}_{name}".upper(): str(value)
            for name, value in settings.items()})
        writer.feed(events(0, 5))
        self.assertEqual(writer.end().succeeded().stderr, "")
        result = reader.printed(5).stop()
        self.assert_numbers(result, range(5))
        self.assertEqual(result.stderr, "")
        saved = b"".join(path.read_bytes() for path in (self.folder / "state").iterdir())
        self.assertTrue(saved)
        self.assertNotIn(SECRET.encode(), saved)

    def test_refusals(self):
        settings = self.secure()
        other = Certificates(self.folder / "other")
        for change, words in [
                ({"password": SECRET + "?"}, "refused the credentials"),
                ({"user": "", "password": ""}, "refused the credentials"),
                ({"ca_file": other.ca}, "TLS failed"),
                ({"ca_file": ""}, "TLS failed"),
                ({"cert_file": other.client, "key_file": other.client_key}, "TLS failed")]:
            with self.subTest(change):
                self.assert_fault(self.read(*self.file_of(settings | change)), 1, words)
                self.assert_fault(self.write_one(*self.file_of(settings | change)), 1, words)

    def test_a_certificate_for_another_host(self):
        self.assert_fault(self.read(*self.file_of(self.secure("DNS:other.invalid"))), 1,
                          "TLS failed")


class JetStream(EveryBroker, WithSecurity, Case):
    def setUp(self):
        super().setUp()
        self.broker = Nats(self, self.folder / "nats").start()
        self.broker.create("in")
        self.broker.create("out")

    def read_and_stop(self, count, subject="in"):
        return self.read("--state", "state", subject=subject).printed(count).stop()

    def test_a_stray_first_message_does_not_decide_the_format(self):
        self.broker.publish("in", [b"hello", *events(0, 3)])
        result = self.read().printed(3).stop()
        self.assertEqual([row["n"] for row in result.rows], [0, 1, 2])
        self.assertIn("1 record was set aside", result.stderr)

    def test_a_hundred_kills(self):
        kills, step = 100, 200
        lines = every_rule.events(kills * step)
        lines.append(json.dumps({"ts": json.loads(lines[-1])["ts"] + 3_600_000, "type": "end"}))
        rules = every_rule.RULES + "the_end = FROM end;"

        def start(subject, name):
            (self.folder / name).touch()
            return self.read(*every_rule.OPTIONS, "-o", name, "--state", f"{name}.state",
                             "--checkpoint", "0", rules=rules, subject=subject)

        def finish(subject, name):
            run = start(subject, name)
            run.until(lambda: b"the_end" in (self.folder / name).read_bytes())
            self.assertEqual(run.stop().succeeded().stderr, "")
            return (self.folder / name).read_bytes()

        self.broker.publish("out", lines)
        whole = finish("out", "whole")
        rows = [(json.loads(row), len(row)) for row in whole.splitlines(keepends=True)]
        self.assertGreater(len({row["_rule"] for row, _ in rows}), 10)

        # Some runs are killed once they have written all they can, which shows how long that takes.
        rng = random.Random(1)
        for kill in range(kills):
            part = lines[kill * step:(kill + 1) * step]
            self.broker.publish("in", part)
            run, began = start("in", "killed"), time.monotonic()
            if kill % 4 == 0:
                now = json.loads(part[-1])["ts"]
                size = sum(length for row, length in rows if row["_time"] < now)
                run.until(lambda: (self.folder / "killed").stat().st_size >= size)
                duration = time.monotonic() - began
            else:
                time.sleep(rng.uniform(0, 1.2 * duration))
            run.kill()
            self.assertEqual(run.process.returncode, -9, run.stderr)
        self.broker.publish("in", lines[-1:])
        self.assertTrue(finish("in", "killed") == whole)

    def test_a_first_message_that_is_no_record(self):
        for number, first in enumerate(["[1, 2]", '[{"ts": 1, "n": 7}]', "junk"]):
            with self.subTest(first):
                self.broker.create(f"odd{number}")
                self.broker.publish(f"odd{number}", [first, *events(0, 3)])
                run = self.read("--format", "jsonl", subject=f"odd{number}")
                run.until(lambda: numbers(run.lines[-3:]) == [0, 1, 2])

    def test_indented_json_and_csv(self):
        self.broker.publish("in", [json.dumps(event, indent=2) for event in events(0, 3)])
        self.assert_numbers(self.read().printed(3).stop(), range(3))
        self.broker.publish("out", ["1,0\n2,1\n", "3,2"])
        run = self.read("--format", "csv", "--columns", "ts,n", subject="out")
        self.assert_numbers(run.printed(3).stop(), range(3))

    def test_one_subject_among_others(self):
        self.broker.create("plant", subjects=["plant.>"])
        for n, subject in enumerate(["a.heat", "a.flow", "b.heat", "b.flow", "c.heat"]):
            self.broker.publish(f"plant.{subject}", events(n, n + 1))
        result = self.read_and_stop(3, "plant.*.heat")
        self.assert_numbers(result, [0, 2, 4])
        self.assertEqual(result.stderr, "")

    def test_messages_that_expired_unread(self):
        self.broker.publish("in", events(0, 5))
        self.read_and_stop(5).succeeded()
        self.broker.publish("in", events(5, 12))
        self.broker.ask("STREAM.PURGE.in", {"keep": 4})
        self.broker.ask("STREAM.MSG.DELETE.in", {"seq": 10})
        run = self.read("--state", "state")
        run.said("3 messages expired or were removed unread, from sequence 6 on")
        run.said("1 message expired or was removed unread, from sequence 10 on")
        self.assert_numbers(run.printed(3).stop(), [8, 10, 11])

    def test_a_stream_that_was_made_anew(self):
        self.broker.publish("in", events(0, 5))
        self.read_and_stop(5).succeeded()
        self.broker.ask("STREAM.DELETE.in")
        self.broker.create("in")
        self.broker.publish("in", events(5, 12))
        result = self.read_and_stop(7)
        self.assert_numbers(result, range(5, 12))
        self.assertIn("the stream was made anew", result.stderr)

    def test_a_stream_that_was_only_changed(self):
        self.broker.publish("in", events(0, 5))
        self.read_and_stop(5).succeeded()
        for limit in (1000, 2000):
            self.broker.stop()
            self.broker.start()
            self.broker.ask("STREAM.UPDATE.in", {"name": "in", "subjects": ["in"],
                                                 "max_msgs": limit})
        self.broker.publish("in", events(5, 7))
        result = self.read_and_stop(2)
        self.assert_numbers(result, range(5, 7))
        self.assertEqual(result.stderr, "")

    def test_an_outage_is_not_silence(self):
        rules = "x = FROM a SELECT n; y = FROM b SELECT n;"
        self.broker.publish("in", events(0, 1))
        self.broker.stop()
        port = reserve_port(self)
        run = Run(self, rules, "a=-", f"b={self.broker.address('in')}", "--lateness", "0",
                  "--idle", "0", "--metrics", port)
        run.feed(events(1, 2))
        run.said("cannot connect")
        run.until(lambda: is_listening(port) and '"stdin"} 1\n' in get(port, "/metrics")[1])
        self.broker.start()
        self.assert_numbers(run.printed(2).stop(), range(2))

    def test_rows_that_are_too_large(self):
        self.broker.create("small", max_msg_size=1000)
        self.assert_large_rows_are_set_aside(subject="small")
        self.broker.stop()
        self.broker.start("max_payload: 1000")
        self.assert_large_rows_are_set_aside()

    def test_faults(self):
        self.broker.create("jobs", retention="workqueue")
        self.assert_fault(self.read(subject="none"), 1, "no JetStream stream holds this subject")
        self.assert_fault(self.write(subject="none"), 1, "no JetStream stream holds this subject")
        self.assert_fault(self.read(subject="*"), 1, "spans 3 streams")
        self.assert_fault(self.read(subject="jobs"), 1, "use one with limits retention")
        self.assert_fault(self.read(env={"ENSUE_NATS_TLS": "true"}), 1, "does not offer TLS")
        self.broker.stop()
        self.broker.has_jetstream = False
        self.broker.start()
        self.assert_fault(self.read(), 1, "has no JetStream")

    def test_a_token_and_a_missing_permission(self):
        self.broker.stop()
        self.broker.start(f'authorization {{ token: "{SECRET}" }}')
        self.write_one(env={"ENSUE_NATS_TOKEN": SECRET}).wait().succeeded()
        self.broker.stop()
        self.broker.start('authorization { users: [{ user: "ada", password: "x", permissions: '
                          '{ publish: { deny: "$JS.API.CONSUMER.MSG.>" } } }] }')
        self.assert_fault(self.read(*self.file_of({"user": "ada", "password": "x"})), 1,
                          "lacks a permission")


class Mqtt(EveryBroker, WithSecurity, Case):
    source_may_double = sink_may_double = True

    def setUp(self):
        super().setUp()
        self.broker = Mosquitto(self, self.folder / "mosquitto").start()
        self.broker.create("out")
        self.subscribed = {}

    def read(self, *options, subject="in", **more):
        before = self.broker.subscriptions(subject)
        run = super().read(*options, subject=subject, **more)
        self.subscribed[run] = lambda: self.broker.subscriptions(subject) > before
        return run

    def ready(self, run):
        run.until(self.subscribed.get(run, lambda: self.broker.subscriptions("in")))
        return run

    def test_records_of_payloads(self):
        cases = [('{\n "value": 1\n}', 1), ("{ }", None), ("21.5", 21.5), (" -3e2\n", -300),
                 ("true", True), ('"on"', "on"), ("[1,\n2]", [1, 2]), ("on", "on"), ("007", "007"),
                 ('a "b"\\\n\0é', 'a "b"\\\n\0é'), ('1,"x":2', '1,"x":2'), ('{"a":', '{"a":'),
                 ("1}", "1}"), ('{"value":{"topic":1}}', {"topic": 1}),
                 (json.dumps(list(range(500))), list(range(500)))]
        run = self.ready(self.read(rules="copy = FROM e SELECT topic, value;", subject="p/+/t/#"))
        self.broker.publish("p/1/other", ["1"])
        self.broker.publish('p/"1"/t/x', [payload for payload, _ in cases])
        self.broker.publish("p/2/t", ['{"value":2,"topic":"own"}'])
        fields = run.printed(len(cases) + 1).stop().succeeded().fields
        self.assertEqual([(row["topic"], row.get("value")) for row in fields],
                         [('p/"1"/t/x', value) for _, value in cases] + [("own", 2)])

    def test_a_payload_that_is_not_text_is_mended(self):
        run = self.ready(self.read(rules="copy = FROM e SELECT value;"))
        self.broker.publish("in", ["on", b"\xff\xfe", "off"])
        result = run.printed(3).stop().succeeded()
        self.assertEqual([row["value"] for row in result.rows], ["on", "\ufffd" * 2, "off"])
        self.assertIn("not valid text", result.stderr)

    def test_another_format_is_passed_through(self):
        run = self.ready(self.read("--format", "csv", "--columns", "ts,n"))
        self.broker.publish("in", ["1,0\n2,1\n", "3,2"])
        self.assert_numbers(run.printed(3).stop(), range(3))

    def test_a_retained_message_comes_once(self):
        self.broker.publish("in", events(0, 1), retain=True)
        self.assert_numbers(self.read("--state", "state").printed(1).stop(), [0])
        run = self.ready(self.read("--state", "state"))
        self.broker.publish("in", events(1, 2))
        self.assert_numbers(run.printed(1).stop(), [1])

    def test_stopping_in_a_backlog_loses_nothing(self):
        options = ("--state", "state", "--time", "arrival")
        self.ready(self.read(*options)).stop().succeeded()
        self.broker.publish("in", events(0, 5000))
        found = []
        for stops in itertools.count():
            # The broker sends much again each time, so later runs wait for something new.
            run = self.read(*options).printed(1)
            if stops >= 100:
                newest = max(found)
                run.until(lambda: json.loads(run.lines[-1])["n"] > newest)
            found += [row["n"] for row in run.stop().succeeded().rows]
            if 4999 in found:
                break
        self.assert_delivered(found, range(5000), may_double=True)

    def test_a_session_that_the_broker_forgot(self):
        run = self.ready(self.read())
        self.broker.publish("in", events(0, 1))
        run.printed(1)
        self.broker.kill()
        self.broker.start()
        run.said("has not kept the session")
        self.ready(run)
        self.broker.publish("in", events(1, 2))
        self.assert_numbers(run.printed(2).stop(), range(2))

    def test_two_inputs_from_one_topic(self):
        address = self.broker.address("in")
        run = Run(self, "x = FROM a SELECT n; y = FROM b SELECT n;", f"a={address}", f"b={address}",
                  "--state", "state", "--time", "arrival", *STEADY)
        run.until(lambda: self.broker.subscriptions("in") == 2)
        self.broker.publish("in", events(0, 1))
        result = run.printed(2).stop()
        self.assertEqual((sorted(row["_rule"] for row in result.rows), result.stderr),
                         (["x", "y"], ""))

    def test_version_3(self):
        old = {"ENSUE_MQTT_VERSION": "3.1.1"}
        self.ready(self.read("--state", "state", env=old)).stop().succeeded()
        writer = self.write(subject="in", env=old)
        writer.feed(events(0, 50))
        writer.end().succeeded()
        self.assert_numbers(self.read("--state", "state", env=old).printed(50).stop(), range(50))

    def test_rows_that_are_too_large(self):
        self.broker.stop()
        self.broker.start("max_packet_size 1000")
        self.assert_large_rows_are_set_aside()

    def test_a_row_over_a_limit_that_the_broker_does_not_announce(self):
        self.broker.stop()
        self.broker.start("message_size_limit 100")
        run = self.write()
        run.feed([{"ts": n, "n": "x" * 200 if n == 1 else n} for n in range(200)])
        result = run.end()
        self.assertEqual((result.status, result.stderr.count("it is larger than")), (3, 1))
        self.assert_delivered(numbers(self.broker.messages("out")), [0, *range(2, 200)], True)

    def test_rows_that_the_broker_refuses(self):
        rights = self.folder / "rights"
        rights.write_text("topic read out\n")
        for setting, words in [(f"acl_file {rights}", "refused a row: Not authorized"),
                               ("max_qos 0", "does not offer QoS 1")]:
            with self.subTest(setting):
                self.broker.stop()
                self.broker.start(setting)
                self.assert_fault(self.write_one(n="x" * 200), 1, words)


class MockKafka(EveryBroker, Case):
    # Unlike a real broker, the mock stores a batch that an idempotent producer sends again.
    sink_may_double = True

    def setUp(self):
        super().setUp()
        self.broker = Kafka(self)
        self.broker.create("in")
        self.broker.create("out")

    def test_partitions_are_merged_by_time_and_resumed(self):
        self.broker.create("three", 3)
        for start, stop in [(0, 3000), (3000, 6000)]:
            for partition in range(3):
                self.broker.publish("three", events(start + partition, stop, 3), partition)
            # The last two wait for what the first partition will say next.
            expected = range(max(start - 2, 0), stop - 2)
            run = self.read("--state", "state", subject="three")
            self.assert_numbers(run.printed(len(expected)).stop(), expected)

    def test_an_empty_partition_is_silent(self):
        self.broker.create("two", 2)
        self.broker.publish("two", events(0, 3), 1)
        run = self.read("--idle", "50ms", subject="two")
        self.assert_numbers(run.printed(3).stop(), range(3))

    def test_messages_that_expired_unread(self):
        self.broker.publish("in", events(0, 5))
        self.read("--state", "state").printed(5).stop().succeeded()
        self.broker.publish("in", events(5, 105, padding="x" * 100_000))
        run = self.read("--state", "state")
        run.until(lambda: 104 in numbers(run.lines))
        result = run.stop()
        lost = re.search(r"\[0\]: (\d+) messages expired unread, from offset 5 on", result.stderr)
        self.assertTrue(lost, result.stderr)
        self.assert_numbers(result, range(5 + int(lost[1]), 105))

    def test_faults(self):
        self.broker.tell("hide none")
        self.broker.tell("forbid private")
        login = {"ENSUE_KAFKA_USER": "ada", "ENSUE_KAFKA_PASSWORD": SECRET}
        for start in (self.read, self.write):
            self.assert_fault(start(subject="none"), 1, "there is no such topic")
            self.assert_fault(start(subject="private"), 1, "lacks a permission")
            self.assert_fault(start(env=login), 1, "refused the credentials")
            self.assert_fault(start(*self.settings(f"\nkafka.client.linger.ms = {SECRET}")), 2,
                              "the property on line 2")

    def test_rows_that_are_too_large(self):
        self.assert_large_rows_are_set_aside(
            *self.settings("kafka.client.message.max.bytes = 1000"))


class Refusals(Case):
    def setUp(self):
        super().setUp()
        self.place = f"{HOST}:{reserve_port(self)}"

    def test_addresses(self):
        place = self.place
        for address, words in [
                (f"nats://ada:{SECRET}@{place}/a", f"nats://{place}/a: an address takes no cred"),
                (f"mqtt://ada:x/{SECRET}@{place}/a", f"mqtt://{place}/a: an address takes no cred"),
                (f"kafka://{place}/a?password={SECRET}", "an address takes no cred"),
                (f"mqtts://ada:{SECRET}@{place}/a", "an address takes no cred"),
                (f"mqtts://{place}/a", "starts with nats://, mqtt:// or kafka://"),
                (f"nats://{place}", "nats://HOST[:PORT]/SUBJECT"),
                (f"mqtt://{HOST}:65536/a", "mqtt://HOST[:PORT]/TOPIC"),
                (f"nats://{place}/a..b", "words with dots between"),
                (f"mqtt://{place}/a/#/b", "# can only be the last"),
                (f"kafka://{place}/a/b", "up to 249 letters")]:
            with self.subTest(address):
                self.assert_fault(Run(self, COPY, address), 2, words)
                self.assert_fault(Run(self, COPY, "-o", address), 2, words)
        for address in (f"nats://{place}/a.*", f"mqtt://{place}/a/+"):
            self.assert_fault(Run(self, COPY, "-o", address), 2, "with a wildcard")

    def test_settings(self):
        address = f"mqtt://{self.place}/a"
        for text, words in [
                (f"\n{SECRET}", "brokers.conf:2: there is no such setting"),
                (f"mqtt.token = {SECRET}", "brokers.conf:1: there is no such setting"),
                ("mqtt.user ada", "brokers.conf:1: a setting has the form name = value"),
                (f"mqtt.password = {SECRET}", "mqtt.password needs mqtt.user"),
                (f"mqtt.tls = {SECRET}", "mqtt.tls must be one of true, false"),
                (f"mqtt.ca_file = {SECRET}", "cannot read the file that mqtt.ca_file names"),
                ("mqtt.cert_file = brokers.conf", "go together"),
                ("mqtt.tls = false\nmqtt.ca_file = brokers.conf", "a certificate is given")]:
            with self.subTest(text):
                self.assert_fault(Run(self, COPY, address, *self.settings(text)), 2, words)
        self.assert_fault(Run(self, COPY, address, "--broker-config", "none"), 2,
                          "cannot read none")
