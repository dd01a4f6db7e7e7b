#include "engine/order/sorter.h"

#include "value/copy.h"
#include "value/packed.h"

#include <assert.h>

enum { FRUGAL_READ_SIZE = 4 << 10, MIN_READ_SIZE = 8 << 10, MAX_BATCH_BYTES = 128 << 10 };

Sorter *sorter_create(Context *cx, const Indexes *fields, Batch batch, Spill *spill,
                      size_t budget) {
    Sorter *sorter = NEW(cx, Sorter);
    *sorter = (Sorter){cx,
                       fields,
                       spill,
                       spill->write && spill->read ? budget : SIZE_MAX,
                       .records = buffer_make(cx),
                       .pending = buffer_make(cx),
                       .batch = batch,
                       .arena = arena_make(cx)};
    return sorter;
}

static void sort_keys(Sorter *sorter) {
    if (!sort_keys_are_in_order(sorter->keys.items, sorter->keys.count)) {
        ARRAY_RESERVE(sorter->cx, sorter->spare_keys, sorter->keys.count);
        sort_keys_by_time(sorter->keys.items, sorter->spare_keys.items, sorter->keys.count);
    }
}

static SpilledRun end_run(Sorter *sorter, uint64_t begin) {
    spill_flush(sorter->spill, &sorter->pending);
    return (SpilledRun){begin, sorter->spill->size};
}

static void spill_run(Sorter *sorter) {
    uint64_t begin = sorter->spill->size;
    sort_keys(sorter);
    EACH (key, sorter->keys) {
        spill_add(sorter->spill, &sorter->pending, record_at(sorter->records.bytes + key->offset));
    }
    ARRAY_PUSH(sorter->cx, sorter->runs, end_run(sorter, begin));
    sorter->records.length = sorter->keys.count = 0;
}

static bool has_names_of(Value record, Value model) {
    bool has = record.kind == VALUE_RECORD && record.tag == model.tag;
    for (size_t i = 0; has && i < value_item_count(record); i += 2) {
        has = record.items[i].tag == model.items[i].tag &&
              text_equal(text_in(record.items[i]), text_in(model.items[i]));
    }
    return has;
}

static void pack_whole_record(Sorter *sorter, Value record) {
    if (UNLIKELY(sorter->model.kind == VALUE_NULL) && record.kind == VALUE_RECORD) {
        sorter->model = value_own(sorter->cx, record);
    }
    bool is_like_model = has_names_of(record, sorter->model);
    buffer_put(&sorter->records, (char)is_like_model);
    if (is_like_model) {
        value_pack_all(&sorter->records, record.items + 1, record.length, 2);
    } else {
        value_pack(&sorter->records, record);
    }
}

static Value unpack_whole_record(Sorter *sorter, const char **at) {
    if (!*(*at)++) {
        return value_unpack(at, &sorter->arena);
    }
    Value record = sorter->model;
    size_t size = value_item_count(record) * sizeof(Value);
    Value *pairs = arena_allocate(&sorter->arena, size);
    if (size > 0) {
        memcpy(pairs, record.items, size);
        value_unpack_all(at, &sorter->arena, pairs + 1, record.length, 2);
    }
    record.items = pairs;
    return record;
}

void sorter_add(Sorter *sorter, const Batch *batch, uint32_t row) {
    const EventHead *head = &batch->heads[row];
    Buffer *records = &sorter->records;
    size_t offset = records->length;
    char *at = buffer_reserve(records, RECORD_HEAD_SIZE + 2 * LONGEST_PACKED_NUMBER);
    at = mempcpy(at + sizeof(uint32_t), &head->time, sizeof head->time);
    at = number_pack(number_pack(at, head->line), (uint32_t)(head->stream + 1));
    records->length = (size_t)(at - records->bytes);
    ArenaMark mark = arena_mark(&sorter->arena);
    EACH (field, *sorter->fields) {
        Value value = value_parsed(batch_column(batch, *field)[row], &sorter->arena);
        if (*field == FIELD_RECORD) {
            pack_whole_record(sorter, value);
        } else {
            value_pack(records, value);
        }
    }
    arena_rewind(&sorter->arena, mark);
    if (records->length - offset > UINT32_MAX) {
        fail(sorter->cx, FAILURE_RUNNING, "an event of more than 4 GB cannot be sorted");
    }
    uint32_t size = (uint32_t)(records->length - offset);
    memcpy(records->bytes + offset, &size, sizeof size);
    sorter->source = head->source;
    ARRAY_PUSH(sorter->cx, sorter->keys, (SortKey){head->time, offset});
    if (records->length + 2 * sizeof(SortKey) * sorter->keys.count >= sorter->budget) {
        spill_run(sorter);
    }
}

/* Makes one run of every `group` neighbours. */
static void merge_round(Sorter *sorter, uint32_t group) {
    uint32_t kept = 0;
    for (uint32_t first = 0; first < sorter->runs.count; first += group) {
        uint64_t begin = sorter->spill->size;
        SpillMerge *merge =
            spill_merge_create(sorter->cx, sorter->spill, sorter->runs.items + first,
                               MIN(group, sorter->runs.count - first), sorter->budget);
        for (Text record; (record = spill_merge_next(merge, false)).length > 0;) {
            spill_add(sorter->spill, &sorter->pending, record);
        }
        spill_merge_destroy(merge);
        sorter->runs.items[kept++] = end_run(sorter, begin);
    }
    sorter->runs.count = kept;
}

void sorter_finish(Sorter *sorter, bool is_frugal) {
    assert(!sorter->is_finished);
    sorter->is_finished = true;
    is_frugal &= sorter->budget != SIZE_MAX &&
                 (sorter->runs.count > 0 || sorter->records.length > FRUGAL_READ_SIZE);
    if (sorter->runs.count == 0 && !is_frugal) {
        sort_keys(sorter);
        ARRAY_FREE(sorter->cx, sorter->spare_keys);
        return;
    }
    spill_run(sorter);
    ARRAY_FREE(sorter->cx, sorter->keys);
    ARRAY_FREE(sorter->cx, sorter->spare_keys);
    buffer_destroy(&sorter->records);
    sorter->records = (Buffer){0};
    uint32_t group = (uint32_t)MAX(2, sorter->budget / MIN_READ_SIZE);
    while (sorter->runs.count > (is_frugal ? 1 : group)) {
        merge_round(sorter, group);
    }
    buffer_destroy(&sorter->pending);
    sorter->merge =
        spill_merge_create(sorter->cx, sorter->spill, sorter->runs.items, sorter->runs.count,
                           is_frugal ? FRUGAL_READ_SIZE : sorter->budget);
}

/* It lasts as long as the batch. */
static Text next_record(Sorter *sorter) {
    if (sorter->merge) {
        return spill_merge_next(sorter->merge, sorter->batch.count > 0);
    }
    if (sorter->next_key == sorter->keys.count) {
        return (Text){0};
    }
    return record_at(sorter->records.bytes + sorter->keys.items[sorter->next_key++].offset);
}

bool sorter_next(Sorter *sorter) {
    Batch *batch = &sorter->batch;
    assert(sorter->is_finished);
    arena_reset(&sorter->arena);
    batch->count = 0;
    Text record;
    for (size_t size = 0; batch->count < batch->capacity && size < MAX_BATCH_BYTES &&
                          (record = next_record(sorter)).length > 0;
         size += record.length, batch->count++) {
        const char *at = record.bytes + RECORD_HEAD_SIZE;
        EventHead *head = &batch->heads[batch->count];
        head->time = record_time(record.bytes);
        head->line = number_unpack(&at);
        head->stream = (uint32_t)number_unpack(&at) - 1;
        head->source = sorter->source;
        EACH (field, *sorter->fields) {
            batch_column(batch, *field)[batch->count] = *field == FIELD_RECORD
                                                            ? unpack_whole_record(sorter, &at)
                                                            : value_unpack(&at, &sorter->arena);
        }
    }
    return batch->count > 0;
}
