/* A state that is moved to another matcher in mid-stream must give the matches of an unmoved one.
 */
#include "base/hash.h"
#include "match/matcher.h"
#include "match_test.h"
#include "planner/pattern_planner.h"

enum { EVENT_COUNT = 60 };

typedef struct Trace {
    Matcher *matcher;
    void *state;
    Due due;
    uint64_t hash; /* of its matches */
} Trace;

static void note_match(void *listener, const Candidate *candidate) {
    Trace *trace = listener;
    const Pattern *pattern = trace->matcher->pattern;
    trace->hash = hash_word(trace->hash + (uint64_t)candidate->start, candidate->last->line);
    EACH_STEP (step, pattern->positive) {
        trace->hash = hash_word(trace->hash + candidate_length(candidate, (uint32_t)step), 1);
        if (pattern->columns.count > 0) {
            Value list = candidate_list(candidate, (uint32_t)step, 0, &trace->matcher->ev->arena);
            for (uint32_t i = 0; i < list.length; i++) {
                trace->hash = hash_word(trace->hash + (uint64_t)list.items[i].integer, 2);
            }
        }
    }
}

static const Shape *random_flat_shape(Context *cx, Pattern *pattern, uint64_t *seed) {
    bool is_contiguous = pattern_is_contiguous(pattern);
    bool is_ordered = is_contiguous || random_below(seed, 6) > 0;
    Shape *shape = shape_group(cx, is_ordered ? SHAPE_SEQUENCE : SHAPE_ANY_ORDER);
    uint32_t count = 1 + random_below(seed, is_contiguous ? 2 : 3);
    for (uint32_t step = 0; step < count; step++) {
        Count repeats = {1 + random_below(seed, 3), UNBOUNDED};
        repeats.most = random_below(seed, 2) ? repeats.least : repeats.most;
        const Shape *part = shape_step(cx, step);
        if (!is_contiguous && count == 3 && step < 2 && shape_negated_steps(shape) == 0 &&
            random_below(seed, 5) == 0) {
            part = shape_not(cx, step);
        } else if (is_ordered && random_below(seed, 2)) {
            part = shape_repeat(cx, part, repeats);
        }
        ARRAY_PUSH(cx, shape->parts, part);
        ARRAY_PUSH(cx, pattern->steps, (Step){0});
    }
    return shape;
}

static const PatternPlan *random_plan(Context *cx, uint64_t *seed) {
    static const Pattern policies[] = {
        {.selection = SELECT_EARLIEST, .skipping = SKIP_MATCHED},
        {.selection = SELECT_EARLIEST, .skipping = SKIP_PAST_END},
        {.selection = SELECT_EARLIEST, .skipping = SKIP_START},
        {.selection = SELECT_LATEST, .skipping = SKIP_END},
        {.contiguity = CONTIGUITY_STRICT, .selection = SELECT_PREFERRED, .skipping = SKIP_PAST_END},
    };
    Pattern pattern = policies[random_below(seed, COUNT_OF(policies))];
    pattern.within = random_below(seed, 2) ? TIME_NEVER : 3 + random_below(seed, 12);
    pattern_set_shape(&pattern, random_flat_shape(cx, &pattern, seed));
    if (random_below(seed, 2)) {
        ARRAY_PUSH(cx, pattern.columns, (Column){.steps = pattern.positive});
        ARRAY_PUSH(cx, pattern.exports, (Export){.kind = EXPORT_COLUMN});
    }
    return plan_pattern(cx, &pattern);
}

static void take_over(Trace *trace, Matcher *matcher) {
    trace->matcher = matcher;
    trace->state = memory_zeroed(matcher->cx, matcher->state_size);
    matcher->report = note_match;
    matcher->listener = trace;
}

static void feed(Trace *trace, const Arrival *arrival) {
    Matcher *matcher = trace->matcher;
    while (trace->due.time != TIME_MIN && trace->due.time < arrival->head->time) {
        trace->due = matcher->kind->advance(matcher, trace->state, trace->due.time);
    }
    if (arrival->steps || pattern_is_contiguous(matcher->pattern)) {
        trace->due = matcher->kind->push(matcher, trace->state, arrival);
    }
}

/* Any of the kinds that can answer the plan. */
static Matcher *random_matcher(Evaluator *ev, const PatternPlan *plan, uint64_t *seed) {
    static const char *const names[] = {"run", "contiguous", "chain", "graph", "join"};
    Matcher *chosen = matcher_open(ev, plan, text_of("rule"));
    Matcher *found = NULL;
    while (!found) {
        found = matcher_for_saved(chosen, text_of(names[random_below(seed, COUNT_OF(names))]), 1);
    }
    return found;
}

bool replay_agrees(Context *cx, uint64_t seed, uint32_t *moved) {
    Evaluator ev = {.cx = cx, .arena = arena_make(cx)};
    const PatternPlan *plan = random_plan(cx, &seed);
    Trace steady = {.due = NOTHING_DUE};
    Trace moving = steady;
    take_over(&steady, matcher_open(&ev, plan, text_of("rule")));
    take_over(&moving, random_matcher(&ev, plan, &seed));
    uint32_t cut = random_below(&seed, EVENT_COUNT);
    EventHead head = {0};
    for (uint32_t i = 0; i < EVENT_COUNT; i++) {
        if (i == cut) {
            Trace old = moving;
            take_over(&moving, random_matcher(&ev, plan, &seed));
            if (!matcher_replay(old.matcher, old.state, moving.matcher, moving.state,
                                &moving.due)) {
                /* The states of these two kinds are always just their events. */
                return old.matcher->kind != &chain_kind && old.matcher->kind != &contiguous_kind;
            }
            *moved += moving.due.time != TIME_MIN;
        }
        head.time += random_below(&seed, 3);
        Value number = value_integer(head.line = i + 1);
        StepMask steps = random_below(&seed, 1U << plan->pattern.steps.count);
        steps &= random_below(&seed, 2) ? plan->pattern.positive : steps;
        feed(&steady, &(Arrival){&head, i + 1, steps, &number, .ends_window = false});
        feed(&moving, &(Arrival){&head, i + 1, steps, &number, .ends_window = false});
    }
    steady.matcher->kind->finish(steady.matcher, steady.state);
    moving.matcher->kind->finish(moving.matcher, moving.state);
    Text name = text_of(steady.matcher->kind->name);
    return steady.hash == moving.hash && !matcher_for_saved(steady.matcher, name, UINT32_MAX);
}
