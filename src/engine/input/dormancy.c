/* Many files in little memory: only those whose turn it is have a reader.
 *
 *   unopened ─▶ probing ─▶ dormant ─▶ reading ─▶ closed
 *
 * A probe reads up to the first event, and says nothing of what it finds. The file is then rewound,
 * and waits in the merge under that event's time. Each reader lives in a scope of its own, and
 * leaves behind only the names of its fields. A file that is sorted loses its reader as soon as the
 * sorter has all its events. */
#include "engine/input/backlog.h"

#include <assert.h>

/* Files that overlap in time are all read at once, and past this many their readers are frugal. */
enum { MAX_ROOMY_INPUTS = 16 };

bool input_can_sleep(const Input *input) {
    return input->rewinder.rewind && input->engine->inputs.count > MAX_ROOMY_INPUTS;
}

void input_go_back(Input *input, uint64_t length) {
    int error = input->rewinder.rewind(input->rewinder.user, input->number, length);
    if (error) {
        fail(&input->engine->cx, FAILURE_RUNNING, "cannot read %s again: %s",
             SHOWN(text_of(input->reader.name)), strerror(error));
    }
}

void input_rewind(Input *input) {
    Reader *reader = &input->reader;
    reader->buffer.length = reader->supplied = 0;
    reader->has_ended = input->awaits_next_file = input->survey.must_rewind = false;
    if (reader->kind == &typed_reader) {
        typed_reader_supply(reader, NULL);
    }
    backlog_clear(input);
    input_go_back(input, UINT64_MAX);
}

void input_wake(Input *input, bool is_frugal) {
    Ensue *engine = input->engine;
    is_frugal |= engine->readers.roomy_count >= MAX_ROOMY_INPUTS;
    engine->readers.roomy_count += !is_frugal;
    input->cx = scope_create(engine->pass_cx);
    input->dormancy.stage = input->dormancy.stage == INPUT_UNOPENED ? INPUT_PROBING : INPUT_READING;
    input->cx->notice = input->dormancy.stage == INPUT_PROBING ? NULL : input->cx->notice;
    input->dormancy.first_time = TIME_NEVER;
    ARRAY_FREE(&engine->cx, input->reader.wanted);
    input_open_reader(input, is_frugal);
}

static bool are_same_names(const Names *a, const Names *b) {
    bool are_same = a->count == b->count;
    for (uint32_t i = 0; are_same && i < a->count; i++) {
        are_same = text_equal(a->items[i], b->items[i]);
    }
    return are_same;
}

/* Most files have the fields of the one before, and then share its copy of them. */
static Names kept_names(Ensue *engine, const Names *names) {
    if (!are_same_names(names, &engine->readers.closed_fields)) {
        engine->readers.closed_fields = (Names){0};
        EACH (name, *names) {
            names_add(&engine->cx, &engine->readers.closed_fields, *name);
        }
    }
    return engine->readers.closed_fields;
}

static Text kept_name(Ensue *engine, const Reader *reader, Text name) {
    uint32_t place = names_find(&engine->cx, &reader->seen, name);
    return place != NOT_FOUND ? reader->seen.items[place] : arena_copy(&engine->arena, name);
}

/* What outlasts a reader. It has no context. */
static Reader remains_of_reader(const Input *input) {
    Ensue *engine = input->engine;
    const Reader *reader = &input->reader;
    Reader rest = {.name = reader->name,
                   .options = reader->options,
                   .seen = kept_names(engine, &reader->seen),
                   .time_hint = reader->time_hint,
                   .wants_record = reader->wants_record,
                   .offers_record = reader->offers_record,
                   .has_header = reader->has_header,
                   .has_fixed_fields = reader->has_fixed_fields,
                   .first_extra = reader->first_extra,
                   .is_frugal = reader->is_frugal,
                   .has_ended = reader->has_ended};
    rest.time_field = kept_name(engine, &rest, reader->time_field);
    EACH (wanted, reader->wanted) {
        ARRAY_PUSH(&engine->cx, rest.wanted, *wanted);
        if (wanted->column >= reader->first_extra) {
            ARRAY_LAST(rest.wanted).name = kept_name(engine, &rest, wanted->name);
        }
    }
    return rest;
}

void input_keep_only_sorter(Input *input) {
    assert(input->order.sorter->is_finished && input->order.sorter->cx != input->cx);
    input->reader = remains_of_reader(input);
    scope_destroy(input->cx);
    input->cx = input->order.sorter->cx;
}

static void drop_reader(Input *input, InputStage stage) {
    Ensue *engine = input->engine;
    assert(input->cx != engine->pass_cx &&
           (!input->order.sorter || input->order.sorter->cx == input->cx));
    engine->readers.roomy_count -= !input->reader.is_frugal;
    if (input->reader.cx) {
        input->reader = remains_of_reader(input);
    }
    scope_destroy(input->cx);
    input->cx = engine->pass_cx;
    input->dormancy.stage = stage;
    input->cursor.batch = NULL;
    input->order.reorder = input->resumed.events = NULL;
    input->order.sorter = NULL;
    input->order.is_chosen = false;
    input->binding.checked_format = NULL;
}

void input_sleep(Input *input) {
    drop_reader(input, INPUT_DORMANT);
    input->admission.record_count = input->admission.untyped_count = 0;
    input_rewind(input);
}

/* A file may have grown by the next run, which goes on from where this one was. */
void input_close(Input *input) {
    Ensue *engine = input->engine;
    if (engine->options.is_resumable) {
        input->cursor.is_ready = false;
        Snapshot s = snapshot_for_saving(input->cx);
        checkpoint_input(input, &s);
        input->dormancy.saved = buffer_make(&engine->cx);
        buffer_append(&input->dormancy.saved, buffer_text(&s.out));
    }
    drop_reader(input, INPUT_CLOSED);
}
