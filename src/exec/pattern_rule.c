#include "exec/pattern_rule.h"

/* Past this many, a window's trends go on to the rules that read them while it is still listing. */
enum { MAX_WAITING_TRENDS = 16384 };

static Value exported(const Operator *op, const Export *export, const Candidate *candidate,
                      Arena *arena) {
    Span span = candidate->spans[export->step];
    uint32_t count = span.end - span.begin;
    switch (export->kind) {
    case EXPORT_KEY:
        return candidate->events[0]->values[export->column];
    case EXPORT_LENGTH:
        return value_integer(count);
    case EXPORT_START:
        return value_time(candidate->start);
    case EXPORT_END:
        return value_time(candidate->last->time);
    case EXPORT_WINDOW:
        return value_time(op->window_start);
    case EXPORT_VARIABLE:
        return candidate->variables[export->column];
    case EXPORT_COLUMN:
        break;
    }
    if (op->rule->pattern->steps.items[export->step].most == 1) {
        return count > 0 ? candidate->events[span.begin]->values[export->column] : value_null();
    }
    Value *items = ARENA_ARRAY(arena, Value, count);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = candidate->events[span.begin + i]->values[export->column];
    }
    return value_list(items, count);
}

inline __attribute__((always_inline)) Event match_row(const Operator *op,
                                                      const Candidate *candidate, Value *slots,
                                                      Arena *arena, EventHead *head) {
    const Pattern *pattern = op->rule->pattern;
    EACH (export, pattern->exports) {
        slots[export->slot] = exported(op, export, candidate, arena);
    }
    *head = (EventHead){pattern->slide ? op->window_end : op->rt->now.time, candidate->last->line,
                        op->rule->stream, candidate->last->source};
    return (Event){.head = head, .ends_window = pattern->slide != 0};
}

static void take_candidate(void *listener, const Candidate *candidate) {
    Operator *op = listener;
    Runtime *rt = op->rt;
    if (UNLIKELY(rt->counts_pending)) {
        op->totals.pending++;
        return;
    }
    if (op->only_counts) {
        count_rows(op, 1);
        return;
    }
    Evaluator *ev = rt->ev;
    const Event *arriving = ev->event;
    ArenaMark mark = arena_mark(&ev->arena);
    EventHead head;
    Event row = match_row(op, candidate, op->slots, &ev->arena, &head);
    row.order = next_order(rt);
    if (op->rule->stages.count > 0) {
        stages_run(op, &row, 0);
    } else {
        ev->event = &row;
        ev->slots = op->slots;
        stages_emit(op, &row);
    }
    arena_rewind(&ev->arena, mark);
    if (UNLIKELY(rt->deliveries.count > MAX_WAITING_TRENDS) && op->may_deliver_early &&
        rt->origin == &rt->root && rt->now.phase == PHASE_CLOSE &&
        rt->deliveries.items->rule > op->number) {
        tick_end(rt);
    }
    ev->event = arriving;
}

void pattern_rule_create(Operator *op) {
    op->matcher =
        op->rule->pattern->slide ? trend_rule_create(op) : matcher_create(op->rt->ev, op->rule);
    op->matcher->report = take_candidate;
    op->matcher->listener = op;
    op->columns = NEW_ARRAY(op->rt->cx, Value, op->rule->pattern->columns.count);
}

/* The views that have one key arrive as one event, and the first view that fits a step has it. */
void pattern_rule_push_views(Operator *op, Delivery *views, uint32_t count) {
    Partitioner *partitioner = op->partitioner;
    Value *key = ARENA_ARRAY(&op->rt->tick, Value, partitioner->keys.width);
    for (uint32_t i = 0; i < count; i++) {
        const Event *first = views[i].event;
        if (!first) {
            continue;
        }
        StepMask steps = 0;
        state_find(op, first);
        memcpy(key, partitioner->values, partitioner->keys.width * sizeof *key);
        for (uint32_t j = i; j < count; j++) {
            if (views[j].event && (state_find(op, views[j].event),
                                   keys_equal(&partitioner->keys, key, partitioner->values))) {
                fill_columns(op, views[j].event, views[j].steps & ~steps, steps);
                steps |= views[j].steps;
                views[j].event = NULL;
            }
        }
        State *state = state_for(op, first, steps);
        if (state) {
            arrive(op, state, first, steps);
        }
    }
}
