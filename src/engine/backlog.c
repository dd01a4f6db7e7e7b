#include "engine/backlog.h"

static void release_arrow(Parcel *parcel) {
    if (parcel->array.release) {
        parcel->array.release(&parcel->array);
    }
    if (parcel->schema.release) {
        parcel->schema.release(&parcel->schema);
    }
}

static void release_all(void *object) {
    const Backlog *backlog = object;
    for (uint32_t i = 0; i < QUEUE_COUNT(backlog->parcels); i++) {
        release_arrow(QUEUE_AT(backlog->parcels, i));
    }
}

Backlog *backlog_of(Input *input) {
    Context *cx = &input->engine->cx;
    if (!input->backlog) {
        Backlog *backlog = NEW(cx, Backlog);
        *context_on_destroy(cx, release_all) = backlog;
        input->backlog = backlog;
    }
    return input->backlog;
}

Parcel *backlog_add(Input *input, ParcelKind kind) {
    Context *cx = &input->engine->cx;
    Backlog *backlog = backlog_of(input);
    Parcel *parcel = NEW(cx, Parcel);
    *parcel = (Parcel){kind, .arena = arena_make(cx)};
    QUEUE_PUSH(cx, backlog->parcels, parcel);
    backlog->has_bytes |= kind == PARCEL_BYTES;
    backlog->has_events |= kind == PARCEL_EVENTS;
    return parcel;
}

static void drop_first(Context *cx, Backlog *backlog) {
    Parcel *parcel = backlog->parcels.items[backlog->parcels.begin++];
    release_arrow(parcel);
    arena_destroy(&parcel->arena);
    memory_free(cx, parcel, sizeof *parcel);
}

void backlog_clear(Input *input) {
    Backlog *backlog = input->backlog;
    while (backlog && QUEUE_COUNT(backlog->parcels) > 0) {
        drop_first(&input->engine->cx, backlog);
    }
    if (backlog) {
        backlog->has_ended = false;
    }
}

static void supply_bytes(Input *input, Parcel *parcel) {
    const Backlog *backlog = input->backlog;
    size_t size;
    char *room = reader_room(&input->reader, &size);
    size = MIN(size, parcel->bytes.length);
    memcpy(room, parcel->bytes.bytes, size);
    reader_supply(&input->reader, size);
    parcel->bytes = text_after(parcel->bytes, size);
    parcel->is_supplied = parcel->bytes.length == 0;
    /* The caller expects the rows of what it has fed, so the reader must not wait to see more. */
    input->reader.is_dry =
        parcel->is_supplied &&
        (QUEUE_COUNT(backlog->parcels) == 1 || QUEUE_AT(backlog->parcels, 1)->kind == PARCEL_TIME);
}

static bool has_any_event(const Ensue *engine) {
    bool has_any = engine->runtime;
    EACH (input, engine->inputs) {
        const Backlog *backlog = (*input)->backlog;
        has_any |=
            (*input)->record_count > 0 || (backlog && QUEUE_COUNT(backlog->parcels) > 0 &&
                                           QUEUE_FRONT(backlog->parcels)->kind != PARCEL_TIME);
    }
    return has_any;
}

/* After the events that were held for lateness comes one of no stream, and with no line. Before
 * any real one it would start the output, which does not yet know how times are spelled. */
static void supply_time(Input *input, Parcel *parcel) {
    Reorder *reorder = input->reorder;
    /* What waits for more bytes came before this time. */
    if (!input->reader.is_silent && !input->must_rewind) {
        input->reader.is_silent = input->reader.is_dry = true;
        return;
    }
    if (reorder && reorder->waiting.count > 0 && reorder->waiting.items->time <= parcel->time) {
        reorder_release(reorder, parcel->time, &input->released);
        return;
    }
    parcel->is_supplied = true;
    if (parcel->time < MAX(input->released, input->engine->floor)) {
        return;
    }
    input->released = parcel->time;
    input->newest = MAX(input->newest, parcel->time);
    if (has_any_event(input->engine)) {
        Batch *batch = &input->reader.batch;
        for (uint32_t field = 0; field < batch->width; field++) {
            *batch_column(batch, field) = value_null();
        }
        *batch->heads = (EventHead){parcel->time, 0, NO_STREAM, input->number};
        input_take_back(input, false);
    }
}

bool backlog_serve(Input *input) {
    Backlog *backlog = input->backlog;
    if (!backlog) {
        return false;
    }
    /* An input asks for more only when nothing points into what it had. */
    if (QUEUE_COUNT(backlog->parcels) > 0 && QUEUE_FRONT(backlog->parcels)->is_supplied) {
        drop_first(&input->engine->cx, backlog);
    }
    if (QUEUE_COUNT(backlog->parcels) == 0) {
        if (backlog->has_ended) {
            reader_supply(&input->reader, 0);
        }
        return backlog->has_ended;
    }
    Parcel *parcel = QUEUE_FRONT(backlog->parcels);
    if (parcel->kind == PARCEL_BYTES) {
        supply_bytes(input, parcel);
    } else if (parcel->kind == PARCEL_TIME) {
        supply_time(input, parcel);
    } else if (parcel->kind == PARCEL_END_OF_FILE) {
        input_end_file(input);
        parcel->is_supplied = true;
    } else {
        typed_reader_supply(&input->reader, &parcel->events);
        parcel->is_supplied = true;
    }
    return true;
}

static void transfer_events(Parcel *parcel, Snapshot *s) {
    TypedEvents *events = &parcel->events;
    uint32_t count = snapshot_count(s, events->count - events->next);
    Value *records = s->is_loading ? ARENA_ARRAY(&parcel->arena, Value, count) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        Value record = records ? value_null() : typed_event(events, events->next + i, &s->arena);
        snapshot_value(s, &record);
        if (record.kind != VALUE_RECORD) {
            snapshot_fail(s);
        }
        if (records) {
            records[i] = value_copy_to_arena(record, &parcel->arena);
        }
        arena_reset(&s->arena);
    }
    if (s->is_loading) {
        *events = (TypedEvents){records, .count = count};
    }
}

static void transfer_parcel(Parcel *parcel, Snapshot *s) {
    if (parcel->kind == PARCEL_EVENTS) {
        transfer_events(parcel, s);
    } else if (parcel->kind == PARCEL_TIME) {
        SNAPSHOT(s, parcel->time);
    } else if (parcel->kind == PARCEL_BYTES) {
        snapshot_text(s, &parcel->bytes);
        parcel->bytes = s->is_loading ? arena_copy(&parcel->arena, parcel->bytes) : parcel->bytes;
    }
}

static bool has_more(const Parcel *parcel) {
    return parcel->kind == PARCEL_EVENTS ? parcel->events.next < parcel->events.count
                                         : !parcel->is_supplied;
}

/* Each parcel follows the number of its input. Where nothing was pushed, nothing is written. */
static void save_backlogs(const Ensue *engine, Snapshot *s) {
    EACH (each, engine->inputs) {
        const Backlog *backlog = input_is_reread(*each) ? NULL : (*each)->backlog;
        for (uint32_t i = 0; backlog && i < QUEUE_COUNT(backlog->parcels); i++) {
            Parcel *parcel = QUEUE_AT(backlog->parcels, i);
            if (has_more(parcel)) {
                snapshot_number(s, (*each)->number);
                snapshot_number(s, parcel->kind);
                size_t mark = snapshot_begin_part(s);
                transfer_parcel(parcel, s);
                snapshot_end_part(s, mark);
            }
        }
    }
}

static void load_backlogs(const Ensue *engine, Snapshot *s) {
    while (s->rest.length > 0) {
        uint64_t saved = (uint64_t)snapshot_number(s, 0);
        uint64_t kind = (uint64_t)snapshot_number(s, 0);
        if (saved >= s->sources.count || kind > PARCEL_END_OF_FILE) {
            snapshot_fail(s);
        }
        size_t mark = snapshot_begin_part(s);
        uint32_t number = s->sources.items[saved];
        if (number != NO_SOURCE) {
            transfer_parcel(backlog_add(engine->inputs.items[number], (ParcelKind)kind), s);
        }
        snapshot_end_part(s, mark);
    }
}

void backlogs_transfer(const Ensue *engine, Snapshot *s) {
    (s->is_loading ? load_backlogs : save_backlogs)(engine, s);
}
