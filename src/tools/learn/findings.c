/* The figures of a result, and the last check that its rules are more than luck. */
#include "tools/learn/trainer.h"

/* With fewer held-out marks than this, a true rule could miss them all. */
enum { MIN_MARKS_TO_REFUTE = 5 };

static const double least_deviations = 3; /* by which hits must exceed those of chance */
static const double poor_f1 = 0.5;

typedef ARRAY(LearnOutcome) Outcomes;

/* The precision of the held-out detections if marks fell on events at random. A rule that only
 * finds busy times does no better. */
static double precision_by_chance(Trainer *trainer, const Occurrences *detections,
                                  LearnScore score) {
    Marks events = training_set_events_as_marks(&trainer->model.training, trainer->held_out_from);
    double unmarked = 1 - (double)score.marks / (double)MAX(events.all.count, score.marks + 1);
    double right = 0;
    EACH (detection, *detections) {
        MarkRange range = marks_following(&events, *detection);
        right += detection->time >= trainer->held_out_from
                     ? 1 - pow(unmarked, range.end - range.first)
                     : 0;
    }
    ARRAY_FREE(trainer->history->cx, events.all);
    return MAX(right / (double)MAX(score.detections, 1), trainer->model.base_rate);
}

static void check_held_out(const Trainer *trainer, LearnScore score, double rate) {
    Context *cx = trainer->history->cx;

    /* Several detections of one mark are one piece of evidence. */
    double hits = (double)MIN(score.right, score.found);
    double tries = hits > 0 ? hits / score.precision : 0;
    if (score.marks < MIN_MARKS_TO_REFUTE) {
        notify(cx, "warning: the held-out part has %llu mark%s, too few to check the rule by",
               (unsigned long long)score.marks, plural(score.marks));
    } else if (hits <= tries * rate + least_deviations * sqrt(tries * rate * (1 - rate))) {
        fail(cx, FAILURE_RUNNING,
             "no rule was found that is better than chance: on the held-out history the best had a "
             "precision of %.3f, and chance gives %.3f",
             score.precision, rate);
    } else if (score.f1 < poor_f1) {
        notify(cx, "warning: the rule is better than chance, but its held-out F1 is only %.2f",
               score.f1);
    }
}

static const char *key_shown(const Trainer *trainer, uint32_t key) {
    const TrainingSet *training = &trainer->model.training;
    if (!training->marks_have_key || key == NO_KEY) {
        return "";
    }
    Buffer out = buffer_make(trainer->history->cx);
    Text cells = training->keys.items[key];
    for (size_t at = 0; at < cells.length; at += sizeof(HistoryCell)) {
        buffer_repeat(&out, ',', at > 0);
        print_plain(&out, cell_value(&trainer->history->symbols, load_64(cells.bytes + at)),
                    &trainer->time_style);
    }
    const char *shown = arena_copy(engine_arena(trainer->engine), buffer_text(&out)).bytes;
    buffer_destroy(&out);
    return shown;
}

static void add_outcome(const Trainer *trainer, Outcomes *outcomes, Occurrence occurrence,
                        LearnVerdict verdict) {
    if (occurrence.time >= trainer->held_out_from) {
        LearnOutcome outcome = {occurrence.time, key_shown(trainer, occurrence.key), verdict};
        ARRAY_PUSH(trainer->history->cx, *outcomes, outcome);
    }
}

static int earliest_first(const void *left, const void *right) {
    const LearnOutcome *a = left;
    const LearnOutcome *b = right;
    return a->time != b->time         ? COMPARE(a->time, b->time)
           : a->verdict != b->verdict ? COMPARE(a->verdict, b->verdict)
                                      : strcmp(a->key, b->key);
}

static void score_rules(Trainer *trainer, LearnResult *result) {
    Context *cx = trainer->history->cx;
    const Marks *marks = &trainer->model.training.marks_to_score;
    Occurrences detections;
    const char *fault = replay_history(trainer, &trainer->model.rule_set, TIME_MIN, &detections);
    if (fault) {
        fail(cx, FAILURE_RUNNING, "%s", fault);
    }
    bool *is_found = NEW_ARRAY(cx, bool, marks->all.count);
    result->whole = marks_score(cx, marks, &detections, TIME_MIN, NULL);
    result->held_out = marks_score(cx, marks, &detections, trainer->held_out_from, is_found);
    check_held_out(trainer, result->held_out,
                   precision_by_chance(trainer, &detections, result->held_out));
    Outcomes outcomes = {0};
    for (uint32_t i = 0; i < marks->all.count; i++) {
        add_outcome(trainer, &outcomes, marks->all.items[i],
                    is_found[i] ? VERDICT_HIT : VERDICT_MISS);
    }
    EACH (detection, detections) {
        MarkRange range = marks_following(marks, *detection);
        if (range.first == range.end) {
            add_outcome(trainer, &outcomes, *detection, VERDICT_FALSE_ALARM);
        }
    }
    ARRAY_SORT(outcomes, earliest_first);
    result->outcomes = outcomes.items;
    result->outcome_count = outcomes.count;
    FREE_ARRAY(cx, is_found, marks->all.count);
    ARRAY_FREE(cx, detections);
}

static void report_ranking(const Trainer *trainer, LearnResult *result) {
    static const char *const summaries[] = {"presence", "last", "least", "greatest", "mean"};
    const History *history = trainer->history;
    const Ranking *ranking = &trainer->model.ranking;
    LearnGain *gains = NEW_ARRAY(history->cx, LearnGain, ranking->variables.count);
    EACH (variable, ranking->variables) {
        gains[result->gain_count++] = (LearnGain){
            history->streams.items[variable->stream].bytes,
            variable->column == NO_COLUMN ? NULL : column_name(history, variable->column).bytes,
            summaries[variable->summary], variable->gain_ratio};
    }
    result->gains = gains;
    result->windows = ranking->curve.items;
    result->window_count = ranking->curve.count;
}

void gather_findings(Trainer *trainer, LearnResult *result) {
    *result =
        (LearnResult){.held_out_from = trainer->held_out_from, .time_style = &trainer->time_style};
    say_stage(trainer, "running the rules over the history");
    score_rules(trainer, result);

    say_stage(trainer, "measuring each part of the rules");
    measure_ablations(trainer, result);
    report_ranking(trainer, result);
}
