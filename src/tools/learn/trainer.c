/* Learns under each likely key, and without the streams that look like effects. */
#include "tools/learn/trainer.h"
#include "tools/learn/scorer.h"

enum { MIN_MARKS = 5, MAX_SUSPECTS = 8 };

static const double good_enough = 0.97;

static const double highest_base_rate = 0.9;

/* An effect has most of the marks' instants, and most of its own events are at them. */
static const double most = 0.5;
static const double nearly_all = 0.9;

/* A stream that may be an effect of the situation, and so would give the answer away. */
typedef struct Suspect {
    uint32_t stream;
    double share; /* of its events that are at a mark's instant */
} Suspect;

typedef struct Suspects {
    Suspect items[MAX_SUSPECTS];
    uint32_t count;
} Suspects;

static int most_suspect_first(const void *left, const void *right) {
    const Suspect *a = left;
    const Suspect *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->stream, b->stream);
}

static Suspects find_suspects(const Trainer *trainer, const TrainingSet *training) {
    const Occurrences *marks = &training->marks.all;
    Suspects suspects = {0};
    for (uint32_t stream = 0; stream < trainer->history->stream_infos.count; stream++) {
        const StreamIndex *stream_index = &training->stream_indexes[stream];
        double events = 0;
        double instants = 0;
        uint32_t last_mark = UINT32_MAX;
        EACH (end_event, stream_index->right) {
            if (marks->items[end_event->marks.first].time ==
                training_set_time(training, end_event->position)) {
                events++;
                instants += end_event->marks.first != last_mark;
                last_mark = end_event->marks.first;
            }
        }
        if (instants > most * marks->count && events > most * stream_index->positions.count &&
            trainer->history->stream_infos.items[stream].mark_count == 0 &&
            trainer->settings->streams.count == 0 && suspects.count < MAX_SUSPECTS) {
            suspects.items[suspects.count++] =
                (Suspect){stream, events / stream_index->positions.count};
        }
    }
    sort_items(suspects.items, suspects.count, sizeof(Suspect), most_suspect_first);
    return suspects;
}

static void search_rules(const Trainer *trainer, Model *model) {
    RuleSearch search;
    search_init(&search, &model->training, trainer->settings);
    search.engine = trainer->engine;
    model->base_rate = search.base_rate;
    if (search.base_rate < highest_base_rate && model->training.count > 0) {
        double by_chance = 2 * search.base_rate / (1 + search.base_rate);
        double quality = learn_rule_set(&search, &model->ranking, &model->rule_set);
        model->quality = model->rule_set.count > 0
                             ? MAX((quality - by_chance) / (1 - by_chance), quality / 100)
                             : 0;
    }
    search_destroy(&search);
    training_set_free_layout(&model->training);
}

static Model model_without(const Trainer *trainer, const Names *key, const Suspects *suspects,
                           uint32_t left_out) {
    History *history = trainer->history;
    Model model = {0};
    for (uint32_t i = 0; i < suspects->count; i++) {
        history->stream_infos.items[suspects->items[i].stream].is_usable = i >= left_out;
        if (i < left_out) {
            ARRAY_PUSH(history->cx, model.effects, suspects->items[i].stream);
        } else if (suspects->items[i].share >= nearly_all) {
            ARRAY_PUSH(history->cx, model.used_effects, suspects->items[i].stream);
        }
    }
    training_set_make(&model.training, history, trainer->settings, key, trainer->held_out_from);
    search_rules(trainer, &model);
    for (uint32_t i = 0; i < left_out; i++) {
        history->stream_infos.items[suspects->items[i].stream].is_usable = true;
    }
    return model;
}

/* The last step of the true rule can look like an effect too, so suspects are let back in, the
 * least suspect first, for as long as little can be learned without them. */
static Model model_with_key(const Trainer *trainer, const Names *key) {
    Model model = {0};
    training_set_make(&model.training, trainer->history, trainer->settings, key,
                      trainer->held_out_from);
    Suspects suspects = find_suspects(trainer, &model.training);
    if (suspects.count == 0) {
        search_rules(trainer, &model);
        return model;
    }
    training_set_free_layout(&model.training);
    model = model_without(trainer, key, &suspects, suspects.count);
    for (uint32_t left_out = suspects.count; left_out-- > 0 && model.quality < most;) {
        Model other = model_without(trainer, key, &suspects, left_out);
        model = other.quality > model.quality ? other : model;
    }
    return model;
}

static bool ties_events(const History *history, const CandidateRule *rule) {
    bool has_mean = false;
    for (uint32_t i = 0; i < rule->steps->test_count; i++) {
        has_mean |= history->columns.items[rule->steps->tests[i].column].mean_of != NO_COLUMN;
    }
    return has_mean || candidate_needs_window(rule);
}

/* Whether no other key need be tried. A key that a target has, and that ties events to good effect,
 * is the key. One that ties none may be needless, and joins may be a key in disguise. */
static bool settles_key(const Trainer *trainer, const Model *model) {
    bool has_joins = false;
    bool uses_key = false;
    for (uint32_t i = 0; i < model->rule_set.count; i++) {
        has_joins |= model->rule_set.rules[i].join_count > 0;
        uses_key |= ties_events(trainer->history, &model->rule_set.rules[i]);
    }
    if (model->training.key_fields->count == 0) {
        return model->quality >= good_enough && !has_joins;
    }
    bool is_of_target = trainer->settings->given[LEARN_TARGET] && model->training.marks_have_key;
    return uses_key && model->quality >= (is_of_target ? most : good_enough);
}

static Model model_with_best_key(const Trainer *trainer) {
    History *history = trainer->history;
    if (trainer->settings->by.count > 0 || trainer->settings->is_without[FEATURE_JOINS]) {
        return model_with_key(trainer, &trainer->settings->by);
    }
    KeyChoices choices = choose_key_fields(history, trainer->settings->given[LEARN_LABEL]);
    Model best = {0};
    /* Having no key takes its turn after the likely fields, and wins a tie. */
    for (uint32_t turn = 0; turn <= choices.fields.count; turn++) {
        Names *key = NEW(history->cx, Names);
        if (turn != choices.likely_count) {
            uint32_t field = choices.fields.items[turn - (turn > choices.likely_count)];
            names_add(history->cx, key, history->fields.items[field]);
        }
        Model model = model_with_key(trainer, key);
        if (turn == 0 || model.quality > best.quality ||
            (model.quality == best.quality && key->count == 0)) {
            best = model;
        }
        if (settles_key(trainer, &best)) {
            break;
        }
    }
    return best;
}

static void check_marks(const Trainer *trainer) {
    const History *history = trainer->history;
    uint32_t count = 0;
    uint64_t keyless = 0;
    EACH (mark, history->marks) {
        HistoryEvent event = history->events.items[*mark];
        bool has_key = true;
        EACH (field, trainer->settings->by) {
            uint32_t column = history_column(history, event.stream, *field);
            has_key &= column != NO_COLUMN && history_cell(history, column, event.row) != NULL_CELL;
        }
        keyless += !has_key;
        count += event.time < trainer->held_out_from;
    }
    check_keyless_marks(history->cx, trainer->settings, keyless, history->marks.count);
    if (count < MIN_MARKS) {
        fail(history->cx, FAILURE_RUNNING,
             "there are too few marks to learn from: %u in the first three quarters of the "
             "history, and it takes at least %d",
             count, MIN_MARKS);
    }
    if (time_plus(history->events.items->time, trainer->settings->tolerance) >=
        trainer->held_out_from) {
        fail(history->cx, FAILURE_RUNNING,
             "--tolerance is longer than the part of the history that is learned from");
    }
    bool has_usable = false;
    EACH (stream_info, history->stream_infos) {
        has_usable |= stream_info->is_usable;
    }
    if (!has_usable) {
        fail(history->cx, FAILURE_RUNNING, "there are only marks, and no events to learn from");
    }
}

__attribute__((noreturn)) static void fail_without_rule(const Trainer *trainer) {
    const Model *model = &trainer->model;
    Context *cx = trainer->history->cx;
    if (model->base_rate >= highest_base_rate) {
        fail(cx, FAILURE_RUNNING,
             "no rule can be better than chance, since a mark follows nearly every event; give a "
             "shorter --tolerance, or a key with --by");
    }
    if (model->ranking.ends[true].count == 0) {
        fail(cx, FAILURE_RUNNING,
             "no rule can be right, since no event comes %s; give a longer --tolerance",
             trainer->settings->tolerance == 0 ? "at the instant of a mark"
                                               : "between --lead and --tolerance before a mark");
    }
    fail(cx, FAILURE_RUNNING, "no rule was found that is better than chance");
}

void train_model(Trainer *trainer) {
    const History *history = trainer->history;
    trainer->held_out_from = history->events.items[(uint64_t)history->events.count * 3 / 4].time;
    check_marks(trainer);
    say_stage(trainer, "looking at the events before the marks");
    trainer->model = model_with_best_key(trainer);
    if (trainer->model.rule_set.count == 0) {
        fail_without_rule(trainer);
    }
    EACH (stream, trainer->model.effects) {
        notify(history->cx,
               "warning: the stream '%s' shares most marks' instants, so it is probably an effect, "
               "and was left out; name it in --streams to use it",
               SHOWN(history->streams.items[*stream]));
    }
    EACH (stream, trainer->model.used_effects) {
        notify(history->cx,
               "warning: the stream '%s' shares most marks' instants, so it is probably an effect, "
               "but little could be learned without it; --lead and --tolerance ask for a rule that "
               "predicts",
               SHOWN(history->streams.items[*stream]));
    }
}
