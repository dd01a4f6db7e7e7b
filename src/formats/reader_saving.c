/* A reader in a checkpoint: what it has found out about its input, and the bytes that it holds.
 * Which fields are wanted is worked out anew, since the rules may have changed. */
#include "formats/recognise.h"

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
    SNAPSHOT(s, reader->decoder.knows_encoding);
    SNAPSHOT(s, reader->is_transcoded);
    SNAPSHOT(s, reader->is_at_seam);
    decoder_transfer(reader, s);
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
