/* A reader in a checkpoint: what it has found out about its input, and the bytes that it holds.
 * Which fields are wanted is worked out anew, since the rules may have changed. */
#include "formats/recognise.h"

void reader_serialize(Reader *reader, Snapshot *s) {
    serialize_reader_kind(reader, s);
    SNAPSHOT(s, reader->is_started);
    SNAPSHOT(s, reader->line);
    SNAPSHOT(s, reader->newline);
    SNAPSHOT(s, reader->is_skipping_line);
    SNAPSHOT(s, reader->decoder.knows_encoding);
    SNAPSHOT(s, reader->is_transcoded);
    SNAPSHOT(s, reader->is_at_seam);
    decoder_serialize(reader, s);
    if (reader->kind) {
        reader->kind->serialize(reader, s);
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
