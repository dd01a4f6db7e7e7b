#include "tools/learn/feed.h"

#include "value/collection.h"

#include <assert.h>

/* What the user wrote stands on a line of its own, so that an error shows just that. */
static void compile_label(Feed *feed, const char *label) {
    Ensue *engine = feed->engine;
    Context *cx = engine_context(engine);
    const Program *program = &feed->label_program;
    feed->label_source = (SourceText){
        cx, "--label", text_of(arena_format(engine_arena(engine), "FROM marks WHERE\n%s", label))};
    feed->label_ev = evaluator_make(cx, program);
    engine_compile_aside(engine, &feed->label_source, &feed->label_program, &feed->label_ev);
    if (program->rules.count != 1 || program->rules.items->stages.count > 0) {
        fail(cx, FAILURE_USAGE,
             "--label takes a condition on one event's fields, such as \"status = 'failed'\"");
    }
    feed->label_cells = NEW_ARRAY(cx, Value, program->projection.fields.count);
    feed->has_label_field = NEW_ARRAY(cx, bool, program->projection.fields.count);
}

void feed_open(Feed *feed, Ensue *engine, const LearnSettings *settings) {
    *feed = (Feed){engine, settings, .arena = arena_make(engine_context(engine))};
    if (settings->given[LEARN_LABEL]) {
        compile_label(feed, settings->given[LEARN_LABEL]);
    }
}

/* Empty if the record names none. */
static Text stream_of(Feed *feed, const EventHead *head, Value record) {
    Evaluator *ev = engine_evaluator(feed->engine);
    Text type_field = engine_type_field(feed->engine, head->source);
    if (type_field.length == 0) {
        assert(head->stream != NO_STREAM);
        return ev->program->stream_names.items[head->stream];
    }
    Value type = value_at_path(record, type_field, &feed->arena);
    if (type.kind == VALUE_TEXT) {
        return text_in(type);
    }
    Buffer *spelling = &ev->scratch;
    spelling->length = 0;
    print_plain(spelling, type, &ev->time_style);
    return spelling->length > 0 ? arena_copy(&feed->arena, buffer_text(spelling)) : text_of("");
}

static bool is_labelled(Feed *feed, const FedEvent *fed, EventHead head) {
    const Evaluator *run = engine_evaluator(feed->engine);
    feed->label_ev.source_names = run->source_names;
    feed->label_ev.time_style = run->time_style;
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

FedEvent feed_event(Feed *feed, const Batch *batch, uint32_t row) {
    const EventHead *head = &batch->heads[row];
    arena_reset(&feed->arena);
    FedEvent event = {feed->engine, head->source, .time = head->time};
    event.record = value_parsed(batch_column(batch, FIELD_RECORD)[row], &feed->arena);
    event.stream = stream_of(feed, head, event.record);
    const char *target = feed->settings->given[LEARN_TARGET];
    event.is_mark = target ? text_is(event.stream, target) : is_labelled(feed, &event, *head);
    feed->mark_count += event.is_mark;
    if (feed->mark_count == 0 && feed->streams.count < MAX_NAMES_SEEN) {
        names_add(engine_context(feed->engine), &feed->streams, event.stream);
    }
    return event;
}

bool fed_event_is_placed_by(const FedEvent *event, Text path) {
    return engine_takes_time_from(event->engine, event->source, path) ||
           names_alike(path, engine_type_field(event->engine, event->source));
}

/* Says which of the label's fields never had a value, or nothing. */
static const char *absent_label_field(Feed *feed) {
    for (uint32_t field = 1; field < feed->label_program.projection.fields.count; field++) {
        if (!feed->has_label_field[field]) {
            Suggestion suggestion = {.wrong = feed->label_program.projection.fields.items[field]};
            engine_offer_fields(feed->engine, &suggestion);
            return arena_format(&feed->arena, "no event has a value for '%s'%s",
                                SHOWN(suggestion.wrong), SUGGESTED(&suggestion));
        }
    }
    return NULL;
}

void feed_check_marks(Feed *feed) {
    Context *cx = engine_context(feed->engine);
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
