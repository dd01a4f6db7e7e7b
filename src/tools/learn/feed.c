#include "tools/learn/feed.h"

#include "value/collection.h"

/* What the user wrote stands on a line of its own, so that an error shows just that. */
static void compile_label(Feed *feed, const char *label) {
    Ensue *engine = feed->engine;
    Context *cx = &engine->cx;
    const Program *program = &feed->label_program;
    feed->label_source = (SourceText){
        cx, "--label", text_of(arena_format(&engine->arena, "FROM marks WHERE\n%s", label))};
    feed->label_ev = evaluator_make(cx, program);
    CompileOptions options = {.only_counts = true, .load = load_file, .loader = engine};
    compile_rules(&feed->label_program, &feed->label_source, &options, &feed->label_ev);
    if (program->rules.count != 1 || program->rules.items->stages.count > 0) {
        fail(cx, FAILURE_USAGE,
             "--label takes a condition on one event's fields, such as \"status = 'failed'\"");
    }
    feed->label_cells = NEW_ARRAY(cx, Value, program->projection.fields.count);
    feed->has_label_field = NEW_ARRAY(cx, bool, program->projection.fields.count);
}

/* Readers decode only what the plan reads, and marks may be anywhere. */
static void want_all_records(Ensue *engine) {
    Program *program = &engine->program;
    EACH (input, engine->inputs) {
        Text name = (*input)->given_name;
        if (name.length > 0 &&
            names_add(&engine->cx, &program->stream_names, name) == program->streams.count) {
            ARRAY_PUSH(&engine->cx, program->streams, (Stream){.rule = NO_RULE});
        }
    }
    EACH (stream, program->streams) {
        if (stream->rule == NO_RULE) {
            indexes_add_once(&engine->cx, &stream->fields, FIELD_RECORD);
        }
    }
    program->uses_time = true;
}

void feed_open(Feed *feed, Ensue *engine, const LearnSettings *settings) {
    *feed = (Feed){engine, settings, .arena = arena_make(&engine->cx)};
    if (settings->given[LEARN_LABEL]) {
        compile_label(feed, settings->given[LEARN_LABEL]);
    }
    want_all_records(engine);
    engine->bindings.are_made = true;
    bind_inputs(engine);
    feed->label_ev.source_names.items = engine->ev.source_names.items;
    feed->label_ev.source_names.count = engine->ev.source_names.count;
}

static void start_clock(Feed *feed) {
    Time start = TIME_NEVER;
    EACH (turn, feed->turns) {
        start = turn->is_roster ? start : MIN(start, turn->time);
    }
    feed->engine->clock.start = start == TIME_NEVER ? 0 : start;
    date_rosters(feed->engine, &feed->turns);
    feed->has_started = true;
}

/* Returns false if an input needs bytes. */
static bool refill(Feed *feed) {
    Ensue *engine = feed->engine;
    while (feed->drained || feed->started_count < engine->inputs.count) {
        feed->drained = feed->drained ? feed->drained : engine->inputs.items[feed->started_count++];
        Readiness readiness = input_advance(feed->drained);
        if (readiness == INPUT_NEEDS_BYTES) {
            engine->merge.waited_for = feed->drained;
            return false;
        }
        if (readiness == INPUT_READY) {
            enter_merge(&feed->turns, feed->drained);
        }
        feed->drained = NULL;
        feed->label_ev.time_style = feed_time_style(feed);
    }
    return true;
}

/* Empty if the record names none. */
static Text stream_of(Feed *feed, const Input *input, Value record) {
    if (input->options.type_field.length == 0) {
        return feed->engine->program.stream_names.items[input->binding.stream];
    }
    Value type = value_at_path(record, input->options.type_field, &feed->arena);
    if (type.kind == VALUE_TEXT) {
        return text_in(type);
    }
    Buffer *spelling = &feed->engine->ev.scratch;
    spelling->length = 0;
    print_plain(spelling, type, &feed->engine->ev.time_style);
    return spelling->length > 0 ? arena_copy(&feed->arena, buffer_text(spelling)) : text_of("");
}

static bool is_labelled(Feed *feed, const FedEvent *fed) {
    Program *program = &feed->label_program;
    feed->label_cells[FIELD_RECORD] = fed->record;
    for (uint32_t field = 1; field < program->projection.fields.count; field++) {
        Value value =
            value_at_path(fed->record, program->projection.fields.items[field], &feed->arena);
        value.field = value.kind == VALUE_TEXT ? (uint16_t)field : value.field;
        feed->label_cells[field] = value;
        feed->has_label_field[field] |= value.kind != VALUE_NULL;
    }
    /* The label's one stream stands for that of each event in turn, which _stream then gives. */
    EventHead head = fed->input->cursor.batch->heads[fed->row];
    head.stream = program->rules.items->sources.items[0];
    program->stream_names.items[head.stream] = fed->stream;
    Event event = {.cells = feed->label_cells, .head = &head, .stride = 1};
    feed->label_ev.event = &event;
    bool holds = true;
    EACH (filter, program->rules.items->filters) {
        holds = holds && evaluate_condition(&feed->label_ev, *filter);
    }
    feed->label_ev.event = NULL;
    return holds;
}

Readiness feed_next(Feed *feed, FedEvent *event) {
    Input *input = NULL;
    while (!input || input->dormancy.stage == INPUT_DORMANT) {
        feed->drained = input ? input : feed->drained;
        if (!refill(feed)) {
            return INPUT_NEEDS_BYTES;
        }
        if (!feed->has_started) {
            start_clock(feed);
        }
        if (feed->turns.count == 0) {
            return INPUT_ENDED;
        }
        input = feed->engine->inputs.items[merge_heap_pop(&feed->turns).input];
    }
    uint32_t row = input->cursor.next_row++;
    arena_reset(&feed->arena);
    *event = (FedEvent){input, row, input->cursor.batch->heads[row].time,
                        .ends_batch = input->cursor.next_row == input->cursor.batch->count};
    event->record =
        value_parsed(batch_column(input->cursor.batch, FIELD_RECORD)[row], &feed->arena);
    event->stream = stream_of(feed, input, event->record);
    const char *target = feed->settings->given[LEARN_TARGET];
    event->is_mark = target ? text_is(event->stream, target) : is_labelled(feed, event);
    feed->mark_count += event->is_mark;
    if (feed->mark_count == 0 && feed->streams.count < MAX_NAMES_SEEN) {
        names_add(&feed->engine->cx, &feed->streams, event->stream);
    }
    if (event->ends_batch) {
        feed->drained = input;
    } else {
        enter_merge(&feed->turns, input);
    }
    return INPUT_READY;
}

/* Says which of the label's fields never had a value, or nothing. */
static const char *absent_label_field(Feed *feed) {
    for (uint32_t field = 1; field < feed->label_program.projection.fields.count; field++) {
        if (!feed->has_label_field[field]) {
            Suggestion suggestion = {.wrong = feed->label_program.projection.fields.items[field]};
            EACH (input, feed->engine->inputs) {
                suggestion_offer_all(&suggestion, &(*input)->reader.seen);
            }
            return arena_format(&feed->arena, "no event has a value for '%s'%s",
                                SHOWN(suggestion.wrong), SUGGESTED(&suggestion));
        }
    }
    return NULL;
}

void feed_check_marks(Feed *feed) {
    Context *cx = &feed->engine->cx;
    const char *target = feed->settings->given[LEARN_TARGET];
    const char *absent = target ? NULL : absent_label_field(feed);
    if (feed->mark_count > 0) {
        if (absent) {
            notify(cx, "warning: --label: %s", absent);
        }
        return;
    }
    if (feed->streams.count == 0) {
        fail(cx, FAILURE_RUNNING, "there are no marks, since the history has no events");
    }
    if (!target) {
        fail(cx, FAILURE_RUNNING, "there are no marks: --label is true of no event%s%s",
             absent ? ", and " : "", absent ? absent : "");
    }
    Suggestion suggestion = {.wrong = text_of(target)};
    suggestion_offer_all(&suggestion, &feed->streams);
    fail(cx, FAILURE_RUNNING, "there are no marks: no event is of the stream '%s', only of %s%s",
         SHOWN(suggestion.wrong), names_shown(&feed->streams).string,
         feed->streams.count == 1 && !suggestion.best.bytes
             ? "; name the field that tells streams apart with --type, or an input as NAME=FILE"
             : SUGGESTED(&suggestion));
}

bool feed_label_reads(const Feed *feed, Text path) {
    for (uint32_t field = 1; field < feed->label_program.projection.fields.count; field++) {
        Text read = feed->label_program.projection.fields.items[field];
        bool is_inside = path.length > read.length && path.bytes[read.length] == '.';
        if (names_alike(is_inside ? (Text){path.bytes, read.length} : path, read)) {
            return true;
        }
    }
    return false;
}

TimeStyle feed_time_style(const Feed *feed) {
    TimeStyle style = feed->engine->ev.time_style;
    style.unit = style_unit_of_inputs(feed->engine);
    return style;
}
