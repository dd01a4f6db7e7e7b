"""What a source makes of messages, and that it loses none and invents no silence."""

import json
import random
import resource
import time
from datetime import datetime

from background import COPY, PAIRS, SECRET, STEADY, Case, Run, events, numbers
from kafka_server import GROUP_FORBIDDEN, KafkaServer, Partition
from servers import Kafka, Mosquitto, MqttClient, Nats, counted, wait_for
from trials.rounds import seeds

DAY = 86_400_000
START = 1_700_000_000_000
CONFLUENT = b"\0\0\0\0\n"
QUIET = "quiet = PATTERN SEQ(e(n = 0) a, NOT e(n = 1) b) WITHIN 2 s SELECT a.n AS n;"


def seconds_of(shown):
    return datetime.fromisoformat(shown).timestamp() if isinstance(shown, str) else shown


class Reading(Case):
    def read(self, *options, rules=COPY, subject="in", env=None):
        return Run(self, rules, self.broker.address(subject), *options, env=env)


class EverySource:
    def test_the_records_of_a_message(self):
        def line(n, **more):
            return json.dumps(events(n, n + 1)[0] | {"s": '}],\n{"\\'}, **more)

        run = self.read(*STEADY)
        self.broker.publish("in", [
            f"[{line(0)}, {line(1)}]", f"{line(2)}\r\n\n{line(3)}\n", CONFLUENT + line(4).encode(),
            CONFLUENT + f" [{line(5)}]".encode(), f"{line(6, indent=0)}\n{line(7, indent=2)}",
            json.dumps(events(8, 10, list=[{"a": 1}, {"b": []}]), indent=0)])
        result = run.printed(10).stop()
        self.assert_numbers(result, range(10))
        self.assertEqual(result.stderr, "")

    def test_a_broker_that_hangs_is_not_silent(self):
        run = self.read("--idle", "0", "--lateness", "0", rules=COPY + QUIET)
        self.broker.publish("in", [{"ts": 100, "n": 2}])
        run.printed(1)
        self.broker.publish("in", [{"ts": 200, "n": 0}])
        run.printed(2)
        self.broker.hang()
        time.sleep(3)
        self.assertEqual(len(run.lines), 2)
        self.broker.resume()
        self.assertEqual(run.printed(3).stop().succeeded().rows[2],
                         {"_rule": "quiet", "_time": 202, "n": 0})

    def test_payloads_with_and_without_a_time(self):
        rules = "x = FROM e SELECT n, _time = _timestamp AS is_stamped;"
        for first, order in [(0, [0, 1, 2, 3]), (4, [1, 1, 0, 2])]:
            run = self.read(*STEADY, rules=rules, subject=f"in{first}")
            for count, kind in enumerate(order, 1):
                now = time.time() + 0.2
                own = [{"ts": now}, {}, {"timestamp": round(now * 1000)}, {"time": 0.25}][kind]
                self.publish_now(f"in{first}", {"n": kind} | own)
                row = json.loads(run.printed(count).lines[-1])
                self.assertEqual(row["is_stamped"], kind in (1, 3), row)
                if kind in (0, 2):
                    self.assertAlmostEqual(seconds_of(row["_time"]), now, delta=0.002)
            self.assertEqual(run.stop().succeeded().stderr, "")

    def publish_now(self, subject, message):
        self.broker.publish(subject, [message])


class JetStream(EverySource, Reading):
    def setUp(self):
        super().setUp()
        self.broker = Nats(self, self.folder / "nats").start()
        self.broker.create("in", subjects=["in", "in.>", "in0", "in4"])

    def test_the_subject_and_headers_are_fields(self):
        self.broker.publish("in.a", [{"n": 0}], headers=[("Id", "7"), ("to", "x"), ("to", "y")])
        self.broker.publish("in.b", [{"n": 1}, {"n": 2, "_subject": "own"}])
        run = self.read(subject="in.*", rules="x = FROM e SELECT _subject, _headers, _headers.id "
                        "AS id; whole = FROM e WHERE n = 0;")
        self.assertEqual(run.printed(4).stop().succeeded().fields, [
            {"_subject": "in.a", "_headers": {"Id": "7", "to": ["x", "y"]}, "id": "7"}, {"n": 0},
            {"_subject": "in.b", "_headers": None, "id": None},
            {"_subject": "own", "_headers": None, "id": None}])

    def test_a_backlog_has_the_times_at_which_it_was_stored(self):
        for n in range(2):
            self.broker.publish("in", [{"n": n}])
            time.sleep(0.3)
        stored = self.broker.ask("STREAM.INFO.in")["state"]
        run = self.read("--idle", "1h", rules=COPY + "p = PATTERN SEQ(e a, e b) WITHIN 200 ms;")
        rows = run.printed(2).stop().succeeded().rows
        self.assertEqual([row["_rule"] for row in rows], ["copy", "copy"])
        for row, name in zip(rows, ["first_ts", "last_ts"]):
            self.assertAlmostEqual(seconds_of(row["_time"]), seconds_of(stored[name]), delta=1e-5)

    def test_a_limit_on_the_size_of_a_pull(self):
        self.broker.stop()
        self.broker.limits = "max_request_batch: 10"
        self.broker.start()
        self.broker.publish("in", events(0, 100))
        result = self.read(*STEADY).printed(100).stop()
        self.assert_numbers(result, range(100))
        self.assertEqual(result.stderr, "")


class Mqtt(EverySource, Reading):
    def setUp(self):
        super().setUp()
        self.broker = Mosquitto(self, self.folder / "mosquitto").start()
        self.state = self.folder / "state"

    def read(self, *options, subject="in", **more):
        before = self.broker.subscriptions(subject)
        run = super().read(*options, subject=subject, **more)
        run.until(lambda: self.broker.subscriptions(subject) > before)
        return run

    def segments(self):
        return sorted(self.state.glob("mqtt-*"))

    def journal_size(self):
        return sum(path.stat().st_size for path in self.segments())

    def leave_in_the_journal(self, count):
        """Has a run acknowledge that many messages and crash, and then the broker go."""
        run = self.read(*STEADY, "--state", "state", "--checkpoint", "1h")
        self.broker.publish("in", events(0, count))
        run.printed(count).kill()
        self.broker.kill()

    def read_the_journal(self):
        return super().read(*STEADY, "--state", "state")

    def test_a_hundred_kills_lose_no_message(self):
        output = self.folder / "rows.jsonl"
        options = ("--state", "state", "-o", output)
        self.read(*options).stop().succeeded()
        rng, sent, duration = random.Random(1), 0, 0
        for kill in range(100):
            version = {"ENSUE_MQTT_VERSION": rng.choice(["5", "3.1.1"])}
            self.broker.publish("in", [{"n": n} for n in range(sent, sent + 30)])
            began = time.monotonic()
            run = super().read(*options, "--checkpoint", rng.choice(["0", "1h"]), env=version)
            self.broker.publish("in", [{"n": n} for n in range(sent + 30, sent + 50)])
            sent += 50
            if kill % 4 == 0:
                run.until(lambda: f'"n":{sent - 1}}}' in output.read_text())
                duration = time.monotonic() - began
            else:
                time.sleep(rng.uniform(0, duration))
            run.kill()
            self.assertEqual(run.process.returncode, -9, run.stderr)
        self.broker.publish("in", [{"n": sent}])
        run = super().read(*options)
        run.until(lambda: f'"n":{sent}}}' in output.read_text())
        self.assertEqual(run.stop().succeeded().stderr, "")
        found = numbers(output.read_text().splitlines())
        self.assertEqual(list(dict.fromkeys(found)), list(range(sent + 1)))

    def test_the_journal_is_read_without_the_broker(self):
        self.leave_in_the_journal(500)
        with self.segments()[-1].open("ab") as segment:
            segment.write(b"cut short")
        result = self.read_the_journal().printed(500).stop()
        self.assert_numbers(result, range(500))
        self.assertNotIn("journal", result.stderr)
        self.assertEqual(self.segments()[-1].stat().st_mode & 0o777, 0o600)

    def test_damage_to_the_journal_costs_only_its_messages(self):
        self.leave_in_the_journal(100)
        data = bytearray(self.segments()[0].read_bytes())
        data[data.index(b'"n": 20}')] ^= 1
        data[data.index(b'{"ts": 1700000060') - 20] ^= 1
        self.segments()[0].write_bytes(data)
        run = self.read_the_journal()
        run.said("bytes of its journal in the state folder are damaged")
        self.assert_numbers(run.printed(98).stop(), [n for n in range(100) if n not in (20, 60)])

    def test_a_message_that_the_journal_cannot_take_is_not_acknowledged(self):
        run = self.read(*STEADY, "--state", "state")
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (50_000, 50_000))
        self.broker.publish("in", events(0, 1, padding="x" * 100_000))
        self.assert_fault(run, 1, "cannot use its journal in the state folder: File too large")
        self.assert_numbers(self.read(*STEADY, "--state", "state").printed(1).stop(), [0])

    def test_the_journal_is_trimmed_to_the_checkpoint_before_the_last(self):
        for start in (0, 30, 60):
            run = self.read(*STEADY, "--state", "state", "--checkpoint", "1h")
            self.broker.publish("in", events(start, start + 30, padding="x" * 100_000))
            run.printed(30).stop().succeeded()
        self.assertLess(self.journal_size(), 3_100_000)
        (self.state / "checkpoint").write_text("damaged")
        self.assert_numbers(self.read_the_journal().printed(30).stop(), range(60, 90))

    def test_slow_rules_leave_their_backlog_in_the_journal(self):
        self.broker.kill()
        self.broker.start("max_queued_messages 200")
        run = self.read("a=-", *STEADY, "--state", "state", rules=COPY + "y = FROM a SELECT n;")
        for start in range(0, 2000, 100):
            self.broker.publish("in", events(start, start + 100, padding="x" * 1000))
            run.until(lambda: self.journal_size() > (start + 100) * 1000)
        run.process.stdin.close()
        self.assert_numbers(run.printed(2000).stop(), range(2000))

    def test_the_topic_and_user_properties_are_fields_in_any_format(self):
        run = self.read(*STEADY, "--format", "csv", "--columns", "n", "--state", "state",
                        subject="in/#", rules="x = FROM e SELECT n, _subject, _headers;")
        with MqttClient(self.broker, version=5) as client:
            properties = b"".join(b"\x26" + counted(name) + counted("é") for name in "ab")
            client.send(client.PUBLISH,
                        counted("in/1") + bytes([0, 1, len(properties)]) + properties + b"1\n2")
            client.receive()
        self.assertEqual(run.printed(2).stop().succeeded().fields, [
            {"n": n, "_subject": "in/1", "_headers": {"a": "é", "b": "é"}} for n in (1, 2)])


class KafkaProtocol(EverySource, Reading):
    def setUp(self):
        super().setUp()
        self.broker = KafkaServer(self)
        for topic in ("in", "in0", "in4"):
            self.broker.create(topic)

    def publish_now(self, subject, message):
        self.broker.publish(subject, [message], timestamp=round(time.time() * 1000) + 1)

    def test_records_a_day_apart(self):
        for n, offset in [(0, 0), (19, DAY), (0, 2 * DAY), (19, 2 * DAY + 1000)]:
            self.broker.publish("in", [{"n": n}], timestamp=START + offset)
        rows = self.read("--idle", "0", rules=PAIRS).printed(1).stop().succeeded().rows
        self.assertEqual(rows, [{"_rule": "pair", "_time": "2023-11-16T22:13:21Z", "n": 19}])
        for options, is_stamped in [((), True), (("--time", "arrival"), False)]:
            rows = self.read(*options).printed(4).stop().succeeded().rows
            self.assertEqual(rows[1]["_time"] == "2023-11-15T22:13:20Z", is_stamped)

    def test_timestamps_out_of_order_are_held_for_the_lateness(self):
        for n in (1, 0, 2):
            self.broker.publish("in", [{"n": n}], timestamp=START + 500 * n)
        self.broker.publish("in", [{"n": 3}], timestamp=START + DAY // 48)
        run = self.read("--idle", "1h", rules="x = FROM e SELECT n, _time AS t;")
        self.assert_numbers(run.printed(3).stop(), range(4))

    def test_naming_the_time(self):
        self.broker.publish("in", events(0, 2), timestamp=START + DAY)
        for field, words in [("_timestamp", ""), ("typo", "no message so far has had 'typo'")]:
            result = self.read(*STEADY, "--time", field).printed(2).stop().succeeded()
            self.assertEqual({row["_time"] for row in result.rows}, {"2023-11-15T22:13:20Z"})
            self.assertEqual(result.stderr.count("warning"), bool(words))
            self.assertIn(words, result.stderr)

    def test_keys_and_headers(self):
        for key in ("pump", b"\0\0\0\7", b"\xff", "", None):
            self.broker.publish("in", [{}], key=key, headers=[("a-b", key)])
        run = self.read(*STEADY, rules="x = FROM e SELECT _key, _headers['a-b'] AS h, _subject;")
        self.assertEqual(run.printed(5).stop().succeeded().fields, [
            {"_key": key, "h": key, "_subject": "in"}
            for key in ("pump", "0x00000007", "0xff", "", None)])

    def test_each_record_finds_its_message(self):
        """In any format, among junk, and over stops that leave messages in the reader."""
        formats = {"jsonl": '{"n":%d}', "csv": "%d,x", "logfmt": "n=%d",
                   "xml": "<a>\n<n>%d</n></a>"}
        for seed in seeds(4):
            rng, topic = random.Random(seed), f"t{seed}"
            name, form = list(formats.items())[seed % 4]
            junk = ["", "\n", " \r\n"] + [b"\0" * 9, b"\xff\r\1", "{\n{"] * (name == "jsonl")
            options = ("--format", name, *["--columns", "n,x"] * (name == "csv"))
            self.broker.create(topic, 2)
            expected, found = [], []
            for _ in range(2):
                for _ in range(800):
                    own = range(len(expected), len(expected) + rng.randint(1, 4))
                    expected += [{"n": n, "_key": f"k{own[0]}"} for n in own]
                    self.broker.publish(topic, ["\n".join(form % n for n in own), rng.choice(junk)],
                                        rng.randrange(2), f"k{own[0]}", timestamp=START + own[0])
                for is_whole in (False, True):
                    run = self.read(*options, "--state", topic, subject=topic,
                                    rules="x = FROM e SELECT n, _key;")
                    run.printed(len(expected) - len(found) if is_whole else 1)
                    found += run.stop().fields
                    if len(found) == len(expected):
                        break
            self.assertEqual(sorted(found, key=lambda row: row["n"]), expected, name)

    def test_a_stray_first_message_decides_nothing(self):
        for number, first in enumerate([
                "hello, world", "a;b|c\td", "<b>hello</b>", "ts,n", "one\rtwo", b"\xff\xfe\0a",
                b"\x1f\x8b\x08\0", "<13>Jan  5 10:00:00 host app: hello", b"\0\0\0\0\1\2"]):
            with self.subTest(first):
                self.broker.create(f"t{number}")
                self.broker.publish(f"t{number}", [first, *events(0, 3)])
                result = self.read(*STEADY, subject=f"t{number}").printed(3).stop()
                self.assertEqual([row["n"] for row in result.rows], [0, 1, 2])
                self.assertIn("1 record was set aside", result.stderr)

    def test_a_stray_first_message_that_stands_alone(self):
        self.broker.publish("in", ["hello, world"])
        run = self.read(*STEADY, "--time", "_arrival")
        run.said("set aside")
        self.broker.publish("in", events(0, 3))
        self.assertEqual(numbers(run.printed(3).lines), [0, 1, 2])

    def test_a_log_is_refused_though_it_has_one_message(self):
        self.broker.publish("in", ["<13>Jan  5 10:00:00 host app: hello"])
        self.assert_fault(self.read(*STEADY), 2, "say --format syslog")

    def test_a_table_or_xml_is_still_recognised(self):
        self.broker.publish("in0", ["ts,n", "1,0", "2,1"])
        self.broker.publish("in4", ["<a><n>0</n></a>", "<a><n>1</n></a>"])
        for topic in ("in0", "in4"):
            self.assert_numbers(self.read(*STEADY, subject=topic).printed(2).stop(), [0, 1])

    def test_a_damaged_line_spoils_no_other(self):
        first, second, third = map(json.dumps, events(0, 3))
        self.broker.publish("in", ["[ ]", f'{first}\n{{"n":"cut\n{{"n":1\njunk\n{second}',
                                   f'[{third}, 7, "a,b"]', f"[{third}"] + events(3, 4))
        result = self.read(*STEADY).printed(4).stop()
        self.assertEqual([row["n"] for row in result.rows], [0, 1, 2, 3])
        self.assertIn("5 records were set aside", result.stderr)

    def test_an_open_transaction_is_not_silence(self):
        partition = self.broker.topics["in"][0]
        for is_open_at_first in (True, False):
            start = len(partition.batches)
            self.broker.publish("in", [{"ts": 100 * start, "n": 0}])
            options = ("--idle", "0", "--lateness", "0", "--state", "state")
            run = None if is_open_at_first else self.read(*options, rules=COPY + QUIET).printed(1)
            partition.open_from = start + 1
            self.broker.publish("in", [{"ts": 100 * start + 1.9, "n": 1}])
            run = run or self.read(*options, rules=COPY + QUIET).printed(1)
            time.sleep(2.5)
            partition.open_from = None
            self.assert_numbers(run.printed(2).stop(), [0, 1])

    def make_anew(self, messages):
        self.broker.create("new")
        self.broker.publish("new", messages)
        self.broker.topics["in"] = self.broker.topics.pop("new")

    def test_a_topic_that_was_made_anew(self):
        self.broker.publish("in", events(0, 5))
        self.read(*STEADY, "--state", "state").printed(5).stop().succeeded()
        for start, stop in [(5, 15), (15, 25), (25, 34), (34, 36)]:
            self.make_anew(events(start, stop))
            result = self.read(*STEADY, "--state", "state").printed(stop - start).stop()
            self.assert_numbers(result, range(start, stop))
            self.assertEqual(result.stderr.count("made anew"), 1)

    def test_a_topic_that_is_made_anew_during_a_run(self):
        self.broker.create("in", 2)
        self.broker.publish("in", events(0, 4))
        run = self.read("--time", "arrival").printed(4)
        self.broker.publish("in", events(4, 5), 1)
        run.printed(5)
        del self.broker.topics["in"]
        run.said("connection is lost")
        self.make_anew(events(5, 15))
        result = run.printed(15).stop()
        self.assert_numbers(result, range(15))
        self.assertIn("made anew", result.stderr)

    def test_the_last_message_that_was_read_has_expired(self):
        self.broker.publish("in", events(0, 5))
        self.read(*STEADY, "--state", "state").printed(5).stop().succeeded()
        self.broker.publish("in", events(5, 8))
        self.broker.topics["in"][0].start = 5
        result = self.read(*STEADY, "--state", "state").printed(3).stop()
        self.assert_numbers(result, range(5, 8))
        self.assertEqual(result.stderr, "")

    def test_new_partitions_are_read_and_resumed(self):
        rules = "x = PATTERN SEQ(e(n = 0) a, e(n > 0) b) BY k WITHIN 1 h MATCH ALL " \
                "SELECT b.n AS n, b._source AS source;"
        options = ("--state", "state", "--time", "arrival", "--threads", "2")
        self.broker.publish("in", events(0, 2, k=1))
        run = self.read(*options, rules=rules).printed(1)
        self.broker.topics["in"] += [Partition() for _ in range(9)]
        self.broker.publish("in", events(2, 3, k=1), 9)
        result = run.printed(2).stop()
        self.assert_numbers(result, [1, 2])
        self.assertEqual(result.rows[1]["source"], self.broker.address("in[9]"))
        self.assertIn("the topic now has 10 partitions", result.stderr)
        self.broker.publish("in", events(3, 4, k=1), 9)
        result = self.read(*options, rules=rules).printed(1).stop()
        self.assert_numbers(result, [3])
        self.assertEqual(result.stderr, "")

    def test_fetching_goes_on_once_a_full_queue_is_empty(self):
        """A pause of a second at each of these would outlast the test's patience."""
        self.broker.batches_in_a_fetch = 10
        self.broker.publish("in", events(0, 3000))
        run = self.read(*STEADY, *self.settings("kafka.client.queued.min.messages = 8"))
        self.assert_numbers(run.printed(3000).stop(), range(3000))

    def test_offsets_are_committed_as_far_as_a_checkpoint_has_them(self):
        options = ("--time", "arrival", "--state", "state", *self.settings("kafka.group = watch"))
        self.broker.create("in", 2)
        self.broker.publish("in", events(0, 3), 1)
        run = self.read(*options, "--checkpoint", "0")
        wait_for(lambda: self.broker.commits == {("watch", "in", 0): 0, ("watch", "in", 1): 3})
        run.stop().succeeded()
        self.broker.publish("in", events(3, 5), 1)
        run = self.read(*options, "--checkpoint", "1h").printed(2)
        time.sleep(0.6)
        self.assertEqual(self.broker.commits["watch", "in", 1], 3)
        self.assertEqual(run.stop().succeeded().stderr, "")
        self.assertEqual(self.broker.commits["watch", "in", 1], 5)

    def test_a_commit_that_is_refused_stops_nothing(self):
        self.broker.commit_error = GROUP_FORBIDDEN
        self.broker.publish("in", events(0, 1))
        run = self.read(*STEADY, "--state", "state", "--checkpoint", "0",
                        env={"ENSUE_KAFKA_GROUP": "watch"})
        run.said("cannot commit the offsets for kafka.group")
        self.broker.commit_error = 0
        run.until(lambda: self.broker.commits.get(("watch", "in", 0)) == 1)
        self.assertEqual(run.stop().succeeded().stderr.count("cannot commit"), 1)

    def test_no_topic_is_asked_to_be_created(self):
        self.assert_fault(Run(self, COPY, "-", "-o", self.broker.address("typo")), 1, "no such")
        self.assert_fault(self.read(subject="typo"), 1, "no such")
        self.assertEqual(self.broker.asked_to_create, set())

    def test_scram_with_an_old_library(self):
        self.broker = Kafka(self)
        login = {"ENSUE_KAFKA_USER": "ada", "ENSUE_KAFKA_PASSWORD": SECRET}
        for mechanism in ("SCRAM-SHA-512", "PLAIN"):
            run = self.read(env=login | {"ENSUE_KAFKA_MECHANISM": mechanism})
            self.assert_fault(run, 1, "refused the credentials")
            self.assertEqual("librdkafka before 2.6.1" in run.stderr,
                             mechanism != "PLAIN" and self.broker.library_version() < 0x02060100)
