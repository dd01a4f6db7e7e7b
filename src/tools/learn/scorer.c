#include "tools/learn/scorer.h"

#include "time/time_text.h"
#include "value/collection.h"
#include "value/number.h"

/* A field of the key: in the row, where BY gives it the last name of its path, or else in the
 * latest event of a match. False if it has no value. */
static bool find_key_field(Value row, Text path, Arena *arena, Value *value) {
    const char *dot = memrchr(path.bytes, '.', path.length);
    Text name = dot ? text_between(dot + 1, path.bytes + path.length) : path;
    *value = value_at_path(row, path, arena);
    *value = value->kind == VALUE_NULL ? value_member(row, name, arena) : *value;
    for (size_t i = value_item_count(row); i > 0 && value->kind == VALUE_NULL; i -= 2) {
        Value events = value_as_list(&row.items[i - 1]);
        if (events.length > 0) {
            *value = value_at_path(events.items[events.length - 1], path, arena);
        }
    }
    return value->kind != VALUE_NULL;
}

void detector_take_row(void *user, const Stamp *stamp, Value row) {
    Detector *detector = user;
    Context *cx = detector->symbols->arena.cx;
    Arena *arena = &detector->ev->arena;
    const Rule *rule = &detector->ev->program->rules.items[stamp->rule];
    HistoryCell cells[MAX_KEY_FIELDS];
    for (uint32_t i = 0; i < detector->by->count; i++) {
        Text field = detector->by->items[i];
        Value value;
        if (!find_key_field(value_parsed(row, arena), field, arena, &value) &&
            !rule->has_open_columns &&
            names_find_alike(detector->ev->cx, &rule->columns, field) == NOT_FOUND) {
            fail(detector->ev->cx, FAILURE_USAGE,
                 "--by %s: a row of the rule %s has no such field; add it to the rule's BY or "
                 "SELECT",
                 SHOWN(field), SHOWN(rule->name));
        }
        cells[i] = cell_of_value(detector->symbols, value);
    }
    uint32_t key = key_of_cells(cx, detector->keys, cells, detector->by->count);
    ARRAY_PUSH(cx, detector->detections, (Occurrence){stamp->time, key});
}

void scorer_init(Scorer *scorer, Feed *feed) {
    const LearnSettings *settings = feed->settings;
    *scorer = (Scorer){feed, symbols_make(engine_context(feed->engine)),
                       .marks = {.lead = settings->lead, .tolerance = settings->tolerance}};
    scorer->detector = (Detector){engine_evaluator(feed->engine), &settings->by, &scorer->symbols,
                                  .keys = &scorer->keys};
}

void scorer_add_mark(Scorer *scorer, const FedEvent *event) {
    Context *cx = engine_context(scorer->feed->engine);
    const Names *by = scorer->detector.by;
    HistoryCell cells[MAX_KEY_FIELDS];
    for (uint32_t i = 0; i < by->count; i++) {
        cells[i] = cell_of_value(&scorer->symbols,
                                 value_at_path(event->record, by->items[i], &scorer->feed->arena));
    }
    uint32_t key = key_of_cells(cx, &scorer->keys, cells, by->count);
    scorer->keyless_count += key == NO_KEY;
    ARRAY_PUSH(cx, scorer->marks.all, (Occurrence){event->time, key});
}

static Time scored_from(Scorer *scorer) {
    Ensue *engine = scorer->feed->engine;
    const char *given = scorer->feed->settings->given[LEARN_FROM];
    const TimeStyle *style = &engine_evaluator(engine)->time_style;
    Time from = TIME_MIN;
    if (!given) {
        return from;
    }
    Value number = number_from_text(text_of(given), engine_arena(engine));
    if (number.kind != VALUE_NULL
            ? !number_to_time(number, style->unit ? style->unit : SECOND, &from)
            : time_read(text_of(given), &(TimeSpelling){.zone = style->zone, .previous = TIME_MIN},
                        &from) != TIME_READ) {
        fail(engine_context(engine), FAILURE_USAGE,
             "--from takes a number in the input's unit of time, or an ISO 8601 time, not '%s'",
             SHOWN(text_of(given)));
    }
    return from;
}

void check_keyless_marks(Context *cx, const LearnSettings *settings, uint64_t keyless,
                         uint64_t all) {
    if (keyless == all) {
        fail(cx, FAILURE_RUNNING, "--by %s: no mark has that key",
             names_shown(&settings->by).string);
    }
    if (keyless > 0) {
        notify(cx, "warning: --by %s: the key is missing from %llu mark%s, which no rule can find",
               names_shown(&settings->by).string, (unsigned long long)keyless, plural(keyless));
    }
}

LearnScore scorer_finish(Scorer *scorer) {
    Ensue *engine = scorer->feed->engine;
    check_keyless_marks(engine_context(engine), scorer->feed->settings, scorer->keyless_count,
                        scorer->marks.all.count);
    marks_sort(&scorer->marks);
    return marks_score(engine_context(engine), &scorer->marks, &scorer->detector.detections,
                       scored_from(scorer), NULL);
}
