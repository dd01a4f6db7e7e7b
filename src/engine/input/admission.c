#include "engine/engine.h"
#include "expr/convert.h"

/* A field that the look-ahead could make nothing of is like any other, unless a time is needed. */
static bool has_time_field(const Input *input) {
    const TimeFindings *findings = &input->survey.findings;
    bool is_void = input->reader.has_implied_time && !findings->has_time && input_needs_time(input);
    return input->reader.time_field.length > 0 && !is_void &&
           (!findings->is_unreadable || input_needs_time(input));
}

static bool is_time_optional(const Input *input) {
    const TimeFindings *findings = &input->survey.findings;
    return !input_needs_time(input) &&
           (input->reader.has_implied_time || findings->may_hold_no_time ||
            (findings->may_be_measure && input->engine->bindings.is_stateless));
}

void input_choose_timing(Input *input) {
    const InputOptions *options = &input->options;
    const Ensue *engine = input->engine;
    bool has_field = has_time_field(input);
    bool is_named =
        has_field && options->time_word && text_is(input->reader.time_field, options->time_word);
    bool is_roster = options->time_is_start || options->lacking_time_is_start;
    input->admission.timing = is_named || (has_field && !is_time_optional(input)) ? TIMING_OWN
                              : options->time_is_row                              ? TIMING_ROW
                              : is_roster && !(has_field && input->survey.findings.has_time)
                                  ? TIMING_ROSTER
                              : options->time_is_arrival || input->is_live ? TIMING_ARRIVAL
                              : engine->program.rows_are_documents         ? TIMING_ROW
                                                                           : TIMING_OPTIONAL;
    /* With a state, an event that has no time is given the clock's, so there must be one. */
    bool shows_times =
        has_field && (engine->bindings.is_stateless ? input->survey.findings.has_time
                                                    : input->survey.findings.starts_with_time);
    input->admission.is_timeless = input->admission.timing == TIMING_OPTIONAL && !shows_times;
}

uint32_t input_stream_of_type(Input *input, Value type) {
    Ensue *engine = input->engine;
    if (type.kind == VALUE_NULL) {
        input->admission.untyped_count++;
        return NO_STREAM;
    }
    ArenaMark mark = arena_mark(&engine->ev.arena);
    Text name = as_text(&engine->ev, type);
    uint32_t stream = names_find(&engine->cx, &engine->program.stream_names, name);
    if (stream == NOT_FOUND || engine->program.streams.items[stream].rule != NO_RULE) {
        stream = NO_STREAM;
        if (engine->bindings.other_streams.count < MAX_NAMES_SEEN && name.length < sizeof(Shown)) {
            names_add(&engine->cx, &engine->bindings.other_streams, name);
        }
    }
    arena_rewind(&engine->ev.arena, mark);
    return stream;
}

/* The usual case, in one tight loop: whole numbers that are in order. Returns how many rows are. */
static uint32_t admit_plain_times(Input *input) {
    Batch *batch = &input->reader.batch;
    const Value *counts = reader_extra(&input->reader, COLUMN_TIME);
    Time unit = input->admission.times.unit;
    Time newest = MAX(input->admission.newest, input->admission.released);
    uint32_t stream = input->binding.stream;
    uint32_t source = input->number;
    uint32_t row = 0;
    for (uint32_t count = batch->count; row < count; row++) {
        Time time;
        if (counts[row].kind != VALUE_INTEGER ||
            __builtin_mul_overflow(counts[row].integer, unit, &time) || time < newest ||
            time == TIME_NEVER) {
            break;
        }
        batch->heads[row].time = newest = time;
        batch->heads[row].stream = stream;
        batch->heads[row].source = source;
    }
    input->admission.newest = input->admission.released = input->admission.times.previous = newest;
    input->admission.record_count += row;
    return row;
}

static const char *lateness_fault(Input *input, Time time) {
    Ensue *engine = input->engine;
    Time needed;
    if (__builtin_sub_overflow(MAX(input->admission.newest, input->admission.released), time,
                               &needed)) {
        needed = TIME_NEVER;
    }
    if (!input_is_muted(input)) {
        engine->rejects.late_count++;
        engine->rejects.needed_lateness = MAX(engine->rejects.needed_lateness, needed);
    }
    return arena_format(&input->reader.arena,
                        !input->is_live
                            ? "it is older than a record before it; use --sort, or --lateness %s"
                        : time < input->admission.newest
                            ? "it is older than a record before it; use --lateness %s"
                            : "the clock has passed it while this input was silent; use a "
                              "longer --idle, or --lateness %s",
                        duration_shown(needed).string);
}

static bool has_usable_time(Input *input, uint32_t row, Time *time) {
    ArenaMark mark = arena_mark(&input->reader.arena);
    bool has_time = has_time_field(input) &&
                    !event_time_read(&input->admission.times, &input->reader, row, time);
    arena_rewind(&input->reader.arena, mark);
    return has_time;
}

/* Rules with a state need events in order, so one that is late comes at the clock's time. */
static Time optional_time(Input *input, uint32_t row) {
    Time time;
    if (!has_usable_time(input, row, &time)) {
        time = TIME_MIN;
    }
    return input->engine->bindings.is_stateless ? time : MAX(time, MAX(0, input->admission.newest));
}

static void warn_of_arrival(Input *input, uint64_t line) {
    if (!input->admission.has_warned_of_arrival && input_needs_time(input)) {
        notify(&input->engine->cx,
               "%s:%llu: warning: the first records had no time, and the clock has since passed "
               "this one's, so it too is timed by its arrival; say --time %s to go by that alone",
               SHOWN(text_of(input->reader.name)), (unsigned long long)line,
               SHOWN(input->reader.time_field));
    }
    input->admission.has_warned_of_arrival = true;
}

static Time arrival_time(Input *input, uint32_t row) {
    const Ensue *engine = input->engine;
    Time earliest = MAX(input->admission.released, input->admission.newest);
    Time arrival =
        input->admission.first_arrival ? input->admission.first_arrival : engine->clock.wall;
    Time own;
    input->admission.first_arrival = 0;
    if (has_usable_time(input, row, &own)) {
        if (own >= earliest || (engine->bindings.is_stateless && !input_needs_time(input))) {
            return MIN(own, MAX(earliest, arrival));
        }
        warn_of_arrival(input, input->reader.batch.heads[row].line);
    }
    return MAX(earliest, arrival);
}

static Time given_time(Input *input, uint32_t row) {
    const Ensue *engine = input->engine;
    switch (input->admission.timing) {
    case TIMING_ROSTER:
        return input->admission.newest = input->admission.released =
                   MAX(engine->clock.start, engine->clock.floor);
    case TIMING_ROW:
        return MAX(input->admission.released, (Time)(input->admission.record_count + 1) * SECOND);
    case TIMING_ARRIVAL:
        return arrival_time(input, row);
    default:
        input->admission.newest = MAX(input->admission.newest, input->admission.released);
        return optional_time(input, row);
    }
}

/* Returns why the row cannot have its own time, or null. */
static const char *take_own_time(Input *input, uint32_t row, Time *time) {
    const char *fault = event_time_read(&input->admission.times, &input->reader, row, time);
    fault = !fault && input->is_live ? live_check_time(input, *time) : fault;
    if (fault) {
        return fault;
    }
    bool is_early = input->is_live && *time > input->engine->clock.wall;
    /* A late event ends the silence too, so that a source which has fallen behind can catch up. */
    input->live.silent_since = is_early ? input->live.silent_since : TIME_NEVER;
    if (*time < input->admission.released) {
        return lateness_fault(input, *time);
    }
    if (is_early) {
        live_hold_early(input, *time);
    } else {
        input->admission.newest = MAX(input->admission.newest, *time);
    }
    return NULL;
}

/* Gives the row its time, or sets it aside. */
static bool admit_row(Input *input, uint32_t row) {
    Reader *reader = &input->reader;
    EventHead *head = &reader->batch.heads[row];
    const char *fault =
        input->admission.timing == TIMING_OWN ? take_own_time(input, row, &head->time) : NULL;
    if (fault) {
        set_aside(input, head->line, fault, reader->kind->written(reader, row));
        return false;
    }
    if (input->admission.timing != TIMING_OWN) {
        head->time = given_time(input, row);
        input->admission.newest = MAX(input->admission.newest, head->time);
        input->live.silent_since = TIME_NEVER;
    }
    input->admission.record_count++;
    head->source = input->number;
    head->stream = input->binding.stream;
    return true;
}

/* Rows may begin before any time has shown how they are spelled: with none, or with one of 0. */
static void follow_style(Input *input, bool had_read, Time old_unit) {
    Ensue *engine = input->engine;
    bool may_change = had_read ? engine->ev.time_style.unit == old_unit : !engine->writer.has_times;
    if (engine->runtime && input->admission.times.style_unit != old_unit && may_change) {
        engine->ev.time_style.unit = style_unit_of_inputs(engine);
    }
}

void input_admit(Input *input) {
    Batch *batch = &input->reader.batch;
    Reorder *reorder = input->order.reorder;
    /* Other inputs, or silence, may have moved the clock on. What is sorted is read before all
     * that. */
    input->admission.released = input_is_reread(input)
                                    ? input->admission.released
                                    : MAX(input->admission.released, input->engine->clock.floor);
    if (input->is_live || input->admission.timing == TIMING_ARRIVAL) {
        live_read_clocks(input->engine);
    }
    Text time_fields[MAX_TIME_FIELDS];
    bool has_plain_times = input->admission.timing == TIMING_OWN && input->admission.times.unit &&
                           input->admission.times.is_settled && input->admission.times.has_read &&
                           !reorder && !input->options.sorts &&
                           reader_time_fields(&input->reader, time_fields) == 1;
    bool has_read = input->admission.times.has_read;
    Time style_unit = input->admission.times.style_unit;
    uint32_t kept = has_plain_times ? admit_plain_times(input) : 0;
    const Value *types = reader_extra(&input->reader, COLUMN_TYPE);
    for (uint32_t row = 0; !batch->is_one_stream && row < kept; row++) {
        batch->heads[row].stream = input_stream_of_type(input, types[row]);
    }
    for (uint32_t row = kept; row < batch->count && !input->rejects.strict_fault; row++) {
        if (!admit_row(input, row)) {
            continue;
        }
        if (!batch->is_one_stream) {
            batch->heads[row].stream = input_stream_of_type(input, types[row]);
        }
        if (input->order.sorter) {
            sorter_add(input->order.sorter, batch, row);
            continue;
        }
        if (input->options.sorts && input->order.is_chosen) {
            input->dormancy.first_time = MIN(input->dormancy.first_time, batch->heads[row].time);
            continue;
        }
        if (reorder) {
            reorder_add(reorder, batch, row);
            reorder_release(reorder, time_back(input->admission.newest, reorder->lateness),
                            &input->admission.released);
            continue;
        }
        input->admission.released = input->admission.newest;
        if (kept++ < row) {
            batch_copy_row(batch, kept - 1, batch, row);
        }
    }
    batch->count = kept;
    follow_style(input, has_read, style_unit);
}
