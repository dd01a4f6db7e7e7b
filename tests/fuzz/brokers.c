#include "brokers.h"

#include "connect/broker/message.h"
#include "connect/broker/payload.h"
#include "connect/mqtt/journal_entry.h"

#include <stdio.h>
#include <stdlib.h>

enum { BETWEEN_PAYLOADS = 0x1D };

static void require(bool is_well, const char *fault) {
    if (!is_well) {
        fprintf(stderr, "%s\n", fault);
        abort();
    }
}

/* A message's timestamp is its first line in seconds, and its key is the line after its last. */
static int check_row(void *user, const EnsueRow *row) {
    (void)user;
    const EnsueValue *key = ensue_field(&row->fields, "k");
    const EnsueValue *first = ensue_field(&row->fields, "t");
    int64_t line = ensue_field(&row->fields, "l")->as.integer;
    char digits[32] = "";
    if (key->kind == ENSUE_TEXT && key->length < sizeof digits && first->kind == ENSUE_TIME) {
        memcpy(digits, key->as.text, key->length);
    }
    require(first->as.integer / 1000000000 <= line && line < strtoll(digits, NULL, 10),
            "a row has the envelope of another message");
    return 0;
}

static void supply(Ensue *engine, Text payload, int64_t *line) {
    ByteQueue lines = {0};
    PayloadSplit split = payload_split(payload);
    for (Text record; payload_next(&split, &record);) {
        require(text_trimmed(record).length > 0, "a record is blank");
        payload_append_line(&lines, record);
    }
    EnsueMessage message = {.payload = message_part(byte_queue_text(&lines)),
                            .timestamp = *line * 1000000000,
                            .timestamp_kind = ENSUE_CREATED};
    for (size_t i = 0; i < message.payload.length; i++) {
        *line += message.payload.bytes[i] == '\n';
    }
    char key[32];
    message.key = (EnsueBytes){key, (size_t)snprintf(key, sizeof key, "%lld", (long long)*line)};
    EnsueBytes headers[] = {message_part(payload), message.key, message_part(payload), {0}};
    message.headers = headers;
    message.header_count = 2;
    ensue_supply_message(engine, &message);
    byte_queue_free(&lines);
}

void fuzz_messages(Text input, uint8_t choice) {
    static const char rules[] = "FROM e SELECT _key AS k, _timestamp AS t, _line AS l, _headers, n";
    static const char *const formats[] = {NULL, "jsonl", "xml", "logfmt", "syslog", "text"};
    const char *format = formats[choice % COUNT_OF(formats)];
    /* A payload's own field would win. */
    if (text_find(input, text_of("_")) || text_find(input, text_of("\\u"))) {
        return;
    }
    Ensue *engine = ensue_create(NULL);
    if (format) {
        ensue_option(engine, "format", format);
    }
    ensue_on_row(engine, check_row, NULL);
    ensue_compile(engine, "rules", rules, strlen(rules));
    ensue_add_live_input(engine, NULL, "topic");
    EnsueRequest request;
    int64_t line = 1;
    while (ensue_run(engine, &request) == ENSUE_NEEDS_INPUT) {
        if (!input.bytes) {
            ensue_supply(engine, 0);
        }
        Text payload;
        for (int count = 0; count <= choice / 64 && text_split(&input, BETWEEN_PAYLOADS, &payload);
             count++) {
            supply(engine, payload, &line);
        }
    }
    ensue_destroy(engine);
}

static void unpack_and_pack(Text input) {
    ByteQueue headers = {0};
    ByteQueue packed = {0};
    EnsueMessage message;
    if (message_unpack(input, &message, &headers)) {
        message_pack(&packed, &message);
        require(text_equal(byte_queue_text(&packed), input), "a message is packed otherwise");
    }
    byte_queue_free(&headers);
    byte_queue_free(&packed);
}

void fuzz_journal(Text input, uint8_t choice) {
    unpack_and_pack(input);
    ByteQueue journal = {0};
    journal_entry_append(&journal, input, choice);
    byte_queue_append(&journal, input);
    journal_entry_append(&journal, input, choice + (int64_t)journal.end);
    size_t cut = MIN((size_t)choice % 2 * choice, input.length);
    JournalScan scan = {{journal.bytes, journal.end - cut}, .offset = choice};
    size_t count = 0;
    for (Text body; journal_scan_next(&scan, &body); count++) {
        require(text_equal(body, input), "an entry has changed");
    }
    require(count == 2 - (cut > 0) && scan.damaged == (int64_t)input.length &&
                scan.offset == choice + (int64_t)(journal.end - cut),
            "an entry or some damage was missed");
    byte_queue_free(&journal);
}
