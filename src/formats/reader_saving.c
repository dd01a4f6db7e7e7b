/* A reader in a checkpoint: what it has found out about its input, and the bytes that it holds.
 * Which fields are wanted is worked out anew, since the rules may have changed. */
#include "formats/recognise.h"

static void transfer_transcoder(Reader *reader, Snapshot *s) {
    Text encoding = text_of(reader->transcoder ? reader->transcoder->encoding : "");
    Text raw = reader->transcoder ? buffer_text(&reader->transcoder->raw) : text_of("");
    snapshot_text(s, &encoding);
    snapshot_text(s, &raw);
    snapshot_words(s, reader->signature, 1);
    if (!s->is_loading || encoding.length == 0) {
        return;
    }
    Names *names = NEW(s->cx, Names);
    names_add(s->cx, names, encoding);
    Transcoder *transcoder = reader->transcoder = transcoder_create(s->cx, names->items->bytes);
    /* The converter learns the order of bytes from the mark that the input began with. */
    const char *mark = reader->signature;
    size_t length = load_32(mark) == 0xFEFF || load_32(mark) == 0xFFFE0000                 ? 4
                    : memcmp(mark, "\xFF\xFE", 2) == 0 || memcmp(mark, "\xFE\xFF", 2) == 0 ? 2
                                                                                           : 0;
    buffer_reserve(&transcoder->raw, 1);
    buffer_append(&transcoder->raw, (Text){mark, length});
    transcoder_convert(transcoder, &reader->buffer, false);
    reader->buffer.length = 0;
    buffer_append(&transcoder->raw, raw);
}

void reader_transfer_time(Reader *reader, Snapshot *s) {
    Names chosen = {0};
    for (uint32_t i = 0, count = 0; i < reader->wanted.count; i++) {
        const Wanted *wanted = &reader->wanted.items[i];
        if (wanted->column == reader->first_extra + COLUMN_TIME + count && count < COLUMN_TYPE) {
            names_add(s->cx, &chosen, wanted->name);
            count++;
        }
    }
    snapshot_names(s, &chosen);
    if (s->is_loading) {
        reader_choose_time_among(reader, &chosen);
    }
    names_destroy(s->cx, &chosen);
}

void reader_transfer(Reader *reader, Snapshot *s) {
    transfer_reader_kind(reader, s);
    SNAPSHOT(s, reader->is_started);
    SNAPSHOT(s, reader->line);
    SNAPSHOT(s, reader->newline);
    SNAPSHOT(s, reader->is_skipping_line);
    SNAPSHOT(s, reader->knows_encoding);
    SNAPSHOT(s, reader->is_transcoded);
    SNAPSHOT(s, reader->is_at_seam);
    transfer_transcoder(reader, s);
    buffer_reserve(&reader->buffer, 1);
    Text unread = reader_unread(reader);
    snapshot_text(s, &unread);
    if (s->is_loading) {
        buffer_append(&reader->buffer, unread);
        reader->is_fresh = true;
    }
    if (reader->kind) {
        reader->kind->transfer(reader, s);
    }
    if (reader->has_fixed_fields || !reader->is_started) {
        return;
    }
    snapshot_names(s, &reader->seen);
    EACH (wanted, reader->wanted) {
        wanted->is_found |=
            s->is_loading && names_find_alike(s->cx, &reader->seen, wanted->name) != NOT_FOUND;
    }
}
