/* The learner of events and attributes: the gain ratio of each summary of a trace, which is the
 * window before a mark or before some other event. */
#include "base/hash.h"
#include "tools/learn/search.h"

enum { MAX_TRACES = 400, MIN_UNMARKED_TRACES = 200, MAX_SUMMARISED = 64 };

const double least_relevant_gain = 0.01;

/* In all the traces together. A smaller gain is luck, however large its ratio. */
static const double least_evidence_bits = 10;

void survey_choose_traces(Search *search, Survey *survey) {
    const Timeline *timeline = search->timeline;
    uint32_t mark_count = timeline->marks.all.count;
    uint32_t *after_last = NEW_ARRAY(search->cx, uint32_t, mark_count);
    uint32_t reachable = 0;
    for (uint32_t stream = 0; stream < search->history->tracks.count; stream++) {
        EACH (ending, timeline->lanes[stream].right) {
            for (uint32_t mark = ending->marks.first; mark < ending->marks.end; mark++) {
                if (search->is_open[mark]) {
                    reachable += after_last[mark] == 0;
                    after_last[mark] = MAX(after_last[mark], ending->place + 1);
                }
            }
        }
    }
    uint32_t stride = reachable / MAX_TRACES + 1;
    for (uint32_t mark = 0, seen = 0; mark < mark_count; mark++) {
        if (after_last[mark] > 0 && seen++ % stride == 0) {
            ARRAY_PUSH(search->cx, survey->ends[true], after_last[mark] - 1);
        }
    }
    FREE_ARRAY(search->cx, after_last, mark_count);
    uint32_t wanted = timeline->count > 0 ? MAX(survey->ends[true].count, MIN_UNMARKED_TRACES) : 0;
    for (uint32_t draw = 1; survey->ends[false].count < wanted && draw < 20 * wanted; draw++) {
        uint32_t place = (uint32_t)(hash_word(hash_word(draw, 0), 0) % timeline->count);
        if (!timeline_is_right(timeline, place) &&
            timeline->lanes[timeline->moments[place].stream].places.count > 0) {
            ARRAY_PUSH(search->cx, survey->ends[false], place);
        }
    }
}

LookBack survey_trace(const Search *search, const Survey *survey, uint32_t stream, uint32_t end) {
    const Timeline *timeline = search->timeline;
    return look_back(timeline, stream, timeline_key_start(timeline, end), end + 1,
                     time_back(timeline_time(timeline, end), survey->window));
}

/* NaN if the trace has no value. A symbol's value is its number. */
static double summary_of_trace(const Search *search, Variable variable, LookBack trace) {
    uint32_t place;
    if (variable.summary == SUMMARY_PRESENCE) {
        return look_further(&trace, &place);
    }
    bool has_numbers = search->history->columns.items[variable.column].has_numbers;
    double summary = NAN;
    for (uint32_t seen = 0, count = 0; seen < MAX_SUMMARISED && look_further(&trace, &place);
         seen++) {
        Cell cell = timeline_cell(search->timeline, variable.column, place);
        double value =
            has_numbers || cell == NULL_CELL ? cell_number(cell) : (double)(cell - NULL_CELL);
        if (isnan(value)) {
            continue;
        }
        if (variable.summary == SUMMARY_LAST) {
            return value;
        }
        summary = count++ == 0                           ? value
                  : variable.summary == SUMMARY_LEAST    ? MIN(summary, value)
                  : variable.summary == SUMMARY_GREATEST ? MAX(summary, value)
                                                         : summary + (value - summary) / count;
    }
    return summary;
}

void survey_examples(Search *search, const Survey *survey, Variable variable) {
    search->examples.count = 0;
    for (int has_mark = 0; has_mark < 2; has_mark++) {
        EACH (end, survey->ends[has_mark]) {
            double value = summary_of_trace(search, variable,
                                            survey_trace(search, survey, variable.stream, *end));
            if (!isnan(value)) {
                ARRAY_PUSH(search->cx, search->examples, (Example){value, has_mark});
            }
        }
    }
    examples_sort(&search->examples);
}

static void add_variable(Search *search, Survey *survey, Variable variable, bool is_number) {
    survey_examples(search, survey, variable);
    const Examples *examples = &search->examples;
    Gain gain = is_number ? gain_of_numbers(examples) : gain_of_categories(examples);
    double evidence = gain.bits * examples->count;
    for (uint32_t i = 1; !is_number && i < examples->count; i++) {
        evidence -= examples->items[i].value != examples->items[i - 1].value;
    }
    /* As in C4.5, a variable counts for the share of the traces that have it. */
    double share = (double)examples->count / (survey->ends[0].count + survey->ends[1].count);
    variable.gain_ratio = evidence >= least_evidence_bits ? gain.ratio * share : 0;
    ARRAY_PUSH(search->cx, survey->variables, variable);
}

static int most_telling_first(const void *left, const void *right) {
    const Variable *a = left;
    const Variable *b = right;
    return a->gain_ratio != b->gain_ratio ? COMPARE(b->gain_ratio, a->gain_ratio)
           : a->stream != b->stream       ? COMPARE(a->stream, b->stream)
           : a->summary != b->summary     ? COMPARE(a->summary, b->summary)
                                          : COMPARE(a->column, b->column);
}

double survey_variables(Search *search, Survey *survey) {
    const History *history = search->history;
    survey->variables.count = 0;
    for (uint32_t stream = 0; stream < history->tracks.count; stream++) {
        if (search->timeline->lanes[stream].places.count == 0) {
            continue;
        }
        add_variable(search, survey, (Variable){stream, NO_COLUMN, SUMMARY_PRESENCE, 0}, false);
        if (!may_use(search, FEATURE_PREDICATES)) {
            continue;
        }
        EACH (column, history->tracks.items[stream].usable) {
            bool is_number = history->columns.items[*column].has_numbers;
            Summary last =
                is_number && may_use(search, FEATURE_AGGREGATES) ? SUMMARY_MEAN : SUMMARY_LAST;
            for (Summary summary = SUMMARY_LAST; summary <= last; summary++) {
                add_variable(search, survey, (Variable){stream, *column, summary, 0}, is_number);
            }
        }
    }
    ARRAY_SORT(survey->variables, most_telling_first);
    double information = 0;
    EACH (variable, survey->variables) {
        information += variable->gain_ratio >= least_relevant_gain ? variable->gain_ratio : 0;
    }
    return information;
}
