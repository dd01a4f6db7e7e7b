/* The calls that save and restore an engine, and the frame around what they save:
 *
 *   "ensue checkpoint" | version | checksum of the rest | the host's note | the engine */
#include "base/hash.h"
#include "engine/engine.h"

#define MAGIC "ensue checkpoint"

typedef struct Header {
    char magic[sizeof MAGIC - 1];
    uint64_t version, checksum, note_length;
} Header;

enum { FIRST_CHECKED_BYTE = offsetof(Header, note_length) };

typedef struct HostStore {
    SnapshotStore store;
    EnsueRead *read;
} HostStore;

static uint64_t checksum_of(Text checkpoint, SnapshotPager pager) {
    HashStream hash;
    hash_stream_begin(&hash);
    for (Text rest = text_after(checkpoint, FIRST_CHECKED_BYTE); rest.length > 0;) {
        Text block = {rest.bytes, MIN(rest.length, BYTES_BETWEEN_EVICTIONS)};
        hash_stream_add(&hash, block);
        rest = text_after(rest, block.length);
        if (pager.evict) {
            pager.evict(pager.user);
        }
    }
    return hash_stream_end(&hash);
}

/* The length of a part is filled in after it, so the bytes are final only once all are written. */
static uint64_t checksum_of_store(HostStore *host, Buffer *room) {
    SnapshotStore *store = &host->store;
    HashStream hash;
    hash_stream_begin(&hash);
    for (uint64_t at = FIRST_CHECKED_BYTE; at < store->length && !store->error;) {
        size_t length = MIN(store->length - at, SNAPSHOT_BLOCK_SIZE);
        char *block = buffer_reserve(room, length);
        store->error = host->read(store->user, at, block, length);
        hash_stream_add(&hash, (Text){block, store->error ? 0 : length});
        at += length;
    }
    return hash_stream_end(&hash);
}

EnsueCheckpoint ensue_inspect_mapped(EnsueBytes checkpoint, EnsueBytes *note,
                                     void (*evict)(void *user), void *user) {
    Header header;
    if (checkpoint.length < sizeof header ||
        memcmp(checkpoint.bytes, MAGIC, sizeof header.magic) != 0) {
        return ENSUE_DAMAGED;
    }
    memcpy(&header, checkpoint.bytes, sizeof header);
    uint64_t checksum =
        checksum_of((Text){checkpoint.bytes, checkpoint.length}, (SnapshotPager){evict, user});
    if (header.checksum != (checksum ^ header.version) ||
        header.note_length > checkpoint.length - sizeof header) {
        return ENSUE_DAMAGED;
    }
    *note = (EnsueBytes){checkpoint.bytes + sizeof header, header.note_length};
    return header.version <= CHECKPOINT_VERSION ? ENSUE_SOUND : ENSUE_TOO_NEW;
}

EnsueCheckpoint ensue_inspect(EnsueBytes checkpoint, EnsueBytes *note) {
    return ensue_inspect_mapped(checkpoint, note, NULL, NULL);
}

static void write_frame(Ensue *engine, Snapshot *s, Text note, HostStore *host) {
    Header header = {.version = CHECKPOINT_VERSION, .note_length = note.length};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    Text header_bytes = {(const char *)&header, sizeof header};
    snapshot_append(s, header_bytes);
    snapshot_append(s, note);
    checkpoint_serialize(engine, s, true);
    snapshot_flush(s);
    header.checksum = header.version ^ (host ? checksum_of_store(host, &s->out)
                                             : checksum_of(buffer_text(&s->out), s->pager));
    snapshot_overwrite(s, 0, header_bytes);
}

static void save(Ensue *engine, const Arguments *arguments) {
    Context *cx = &engine->cx;
    HostStore *host = arguments->place;
    if (!engine->options.is_resumable || engine->task) {
        fail(cx, FAILURE_USAGE, "only a run with the option 'resumable' can be saved");
    }
    engine_set_up_inputs(engine);
    buffer_destroy(&engine->replies.checkpoint);
    /* What it takes is gone again before the rules go on, so it does not count against them. */
    size_t limit = cx->limit;
    size_t peak = cx->peak;
    cx->limit = SIZE_MAX;
    Snapshot s = snapshot_for_saving(cx);
    s.store = host ? &host->store : NULL;
    write_frame(engine, &s, (Text){arguments->text, arguments->length}, host);
    if (!host) {
        Buffer whole = s.out;
        s.out = engine->replies.checkpoint;
        engine->replies.checkpoint = whole;
        *arguments->result = (EnsueBytes){whole.bytes, whole.length};
    }
    snapshot_destroy(&s);
    cx->limit = limit;
    cx->peak = peak;
}

EnsueStatus ensue_save(Ensue *engine, EnsueBytes note, EnsueBytes *checkpoint) {
    *checkpoint = (EnsueBytes){0};
    return engine_call(
        engine, save, (Arguments){.text = note.bytes, .length = note.length, .result = checkpoint});
}

EnsueStatus ensue_save_to(Ensue *engine, EnsueBytes note, EnsueWrite *write, EnsueRead *read,
                          void *user, int *error) {
    HostStore host = {{.write = write, .user = user}, read};
    EnsueStatus status = engine_call(
        engine, save, (Arguments){.text = note.bytes, .length = note.length, .place = &host});
    *error = host.store.error;
    return status;
}

static void restore(Ensue *engine, const Arguments *arguments) {
    Context *cx = &engine->cx;
    SnapshotPager pager = *(const SnapshotPager *)arguments->given;
    Text checkpoint = {arguments->text, arguments->length};
    engine_require(engine, !engine->bindings.are_made && !engine->task);
    engine_set_up_inputs(engine);
    /* Nothing is written if it fails half way. */
    engine->outputs.are_muted = true;
    EnsueBytes note;
    EnsueCheckpoint verdict = ensue_inspect_mapped(
        (EnsueBytes){checkpoint.bytes, checkpoint.length}, &note, pager.evict, pager.user);
    if (verdict != ENSUE_SOUND) {
        fail(cx, FAILURE_RUNNING, "the saved state is %s",
             verdict == ENSUE_DAMAGED ? "damaged" : "from a later version of ensue");
    }
    /* A state that was saved just under the limit must load, though its tables grow on the way. */
    cx->headroom = cx->limit / 4;
    Snapshot s = snapshot_for_loading(cx, text_after(checkpoint, sizeof(Header) + note.length));
    s.version = (uint32_t)load_64(checkpoint.bytes + offsetof(Header, version));
    s.pager = pager;
    checkpoint_serialize(engine, &s, arguments->flag);
    snapshot_destroy(&s);
    cx->headroom = 0;
    if (engine->runtime) {
        runtime_check_memory(engine->runtime);
    }
    engine->outputs.are_muted = false;
}

EnsueStatus ensue_restore_mapped(Ensue *engine, EnsueBytes checkpoint, bool continues_output,
                                 void (*evict)(void *user), void *user) {
    return engine_call(engine, restore,
                       (Arguments){.text = checkpoint.bytes,
                                   .length = checkpoint.length,
                                   .flag = continues_output,
                                   .given = &(SnapshotPager){evict, user}});
}

EnsueStatus ensue_restore(Ensue *engine, EnsueBytes checkpoint, bool continues_output) {
    return ensue_restore_mapped(engine, checkpoint, continues_output, NULL, NULL);
}

void ensue_replace(Ensue *engine, Ensue **old) {
    engine->changes.predecessor = old;
}
