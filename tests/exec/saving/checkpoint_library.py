"""The sample of a checkpoint that a host takes through ensue.h, with any build's library.

Of three inputs, two are fed far ahead of the third, so that typed events, bytes and the end of a
file all wait in the checkpoint.
"""

import ctypes
import json
from ctypes import CFUNCTYPE, POINTER, Structure, c_double, c_int, c_int64, c_size_t, c_void_p

NULL, BOOLEAN, INTEGER, REAL, TIME, DIGITS, TEXT, LIST, MAP, RECORD = range(10)


class Contents(ctypes.Union):
    _fields_ = [("integer", c_int64), ("real", c_double), ("text", ctypes.c_char_p),
                ("items", c_void_p)]


class Value(Structure):
    _fields_ = [("kind", c_int), ("length", c_size_t), ("contents", Contents)]


class Bytes(Structure):
    _fields_ = [("bytes", c_void_p), ("length", c_size_t)]


Write = CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)


class Host(Structure):
    _fields_ = [("user", c_void_p), ("write_rows", Write), ("unused", c_void_p * 6)]


@CFUNCTYPE(c_int, c_void_p, POINTER(Value), c_size_t, POINTER(Value))
def exclusive_or(_user, arguments, _count, result):
    bits = arguments[0].contents.integer ^ arguments[1].contents.integer
    result[0] = Value(INTEGER, 0, Contents(integer=bits))
    return 0


class Engine:
    def __init__(self, library, release):
        self.library = ctypes.CDLL(str(library))
        self.library.ensue_create.restype = c_void_p
        self.library.ensue_message.restype = ctypes.c_char_p
        self.library.ensue_rule_changes.restype = ctypes.c_char_p
        self.rows, self.arrays = b"", []
        self.host = Host(write_rows=Write(self.take_rows))
        self.handle = c_void_p(self.library.ensue_create(ctypes.byref(self.host)))
        events = map(json.loads, (release / "given/events.jsonl").read_text().splitlines())
        self.events = {"a": [], "b": [], "c": []}
        for event in events:
            self.events[event.pop("type")].append(event)
        rules = (release / "given/library.ensue").read_bytes()
        self.call("option", b"resumable", None)
        self.call("define_function", b"flip", c_size_t(2), c_size_t(2), exclusive_or, None)
        self.call("define_aggregate", b"parity", None, exclusive_or, None, None)
        self.call("compile", b"library.ensue", rules, c_size_t(len(rules)))
        for stream in b"a", b"b", b"c":
            self.call("add_input", stream, stream)

    def call(self, name, *arguments):
        if getattr(self.library, f"ensue_{name}")(self.handle, *arguments) != 0:
            raise AssertionError(f"ensue_{name}: {self.library.ensue_message(self.handle)}")

    def take_rows(self, _user, address, length):
        self.rows += ctypes.string_at(address, length)
        return 0

    def array(self, items):
        self.arrays.append((Value * len(items))(*map(self.value, items)))
        return self.arrays[-1]

    def value(self, item):
        if isinstance(item, (dict, list)):
            is_list = isinstance(item, list)
            items = self.array(item if is_list else [x for pair in item.items() for x in pair])
            return Value(LIST if is_list else RECORD, len(item),
                         Contents(items=ctypes.addressof(items)))
        if isinstance(item, str):
            return Value(TEXT, len(item.encode()), Contents(text=item.encode()))
        if isinstance(item, float):
            return Value(REAL, 0, Contents(real=item))
        kinds = {type(None): NULL, bool: BOOLEAN, int: INTEGER}
        return item if isinstance(item, Value) else Value(kinds[type(item)], 0, Contents(item or 0))

    def feed_events(self, stream, start, end):
        events = [event | {"ts": Value(TIME, 0, Contents(event["ts"] * 10 ** 9)),
                           "more": {"odd": event["v"] % 2 == 1, "pair": [event["w"], None]}}
                  for event in self.events[stream][start:end]]
        self.call("feed_events", c_size_t("abc".index(stream)), self.array(events),
                  c_size_t(len(events)))

    def feed_csv(self, text):
        self.call("feed", c_size_t(1), text.encode(), c_size_t(len(text)))

    def csv_file(self, columns, start, end):
        rows = ([event[name] for name in columns] for event in self.events["b"][start:end])
        return "".join(",".join(map(str, row)) + "\n" for row in [columns, *rows])

    @property
    def second_file(self):
        return self.csv_file(["v", "k", "ts"], 28, None)

    def feed_first_part(self):
        self.feed_events("a", 0, 25)
        self.feed_events("a", 25, 35)
        self.feed_csv(self.csv_file(["ts", "k", "v"], 0, 20))
        self.feed_events("c", 0, 12)
        self.feed_csv(self.csv_file(["ts", "k", "v"], 20, 28).partition("\n")[2])
        self.call("end_file", c_size_t(1))
        self.feed_csv(self.second_file[:50])

    def feed_the_rest(self):
        """Returns all the rows that this engine gave, and frees it."""
        self.feed_events("c", 12, None)
        self.feed_csv(self.second_file[50:])
        self.feed_events("a", 35, None)
        self.call("finish")
        self.library.ensue_destroy(self.handle)
        return self.rows

    def save(self):
        state = Bytes()
        self.call("save", Bytes(), ctypes.byref(state))
        return ctypes.string_at(state.bytes, state.length)

    def restore(self, state):
        """Returns what became of the rules, unless all were kept."""
        self.call("restore", Bytes(ctypes.cast(state, c_void_p), len(state)), ctypes.c_bool(True))
        has_changes = ctypes.c_bool()
        changes = self.library.ensue_rule_changes(self.handle, ctypes.byref(has_changes))
        return changes.decode() if has_changes else None
