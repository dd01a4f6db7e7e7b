/* Rows that rules derive, on their way to the rules below. */
#include "exec/pattern_rule.h"

/* An event comes before those derived from it, and they before its later siblings. */
static bool origin_precedes(const Origin *a, const Origin *b) {
    bool is_higher = a->depth < b->depth;
    while (a->depth > b->depth) {
        a = a->parent;
    }
    while (b->depth > a->depth) {
        b = b->parent;
    }
    if (a == b) {
        return is_higher;
    }
    while (a->parent != b->parent) {
        a = a->parent;
        b = b->parent;
    }
    return a->number < b->number;
}

static bool delivery_precedes(const Delivery *a, const Delivery *b) {
    if (a->rule != b->rule) {
        return a->rule < b->rule;
    }
    /* Times differ only at the end of input, when windows close whose ends are still to come. */
    if (a->event->head->time != b->event->head->time) {
        return a->event->head->time < b->event->head->time;
    }
    return a->origin != b->origin ? origin_precedes(a->origin, b->origin) : a->number < b->number;
}

DEFINE_HEAP(deliveries, Deliveries, Delivery, delivery_precedes)

void deliver_later(Runtime *rt, Delivery delivery) {
    deliveries_push(rt->cx, &rt->deliveries, delivery);
}

void derive_row(Operator *op, const Event *event) {
    Runtime *rt = op->rt;
    Arena *tick = &rt->tick;
    uint32_t width = rt->program->projection.fields.count;
    Batch row = {
        ARENA_ARRAY(tick, Value, width), ARENA_ARRAY(tick, EventHead, 1), 1, 1, width, true};
    *row.heads = *event->head;
    row.heads->stream = op->rule->stream;
    EACH (field, op->rule->derived) {
        row.cells[field->field] = value_copy_to_arena(evaluate(rt->ev, field->expr), tick);
    }
    Delivery delivery = {
        .origin = rt->origin, .number = ++rt->derived_count, .event = ARENA_ARRAY(tick, Event, 1)};
    *delivery.event = batch_event(&row, 0, 0);
    delivery.event->ends_window = event->ends_window;
    if (!op->rule->makes_views) {
        Origin *origin = ARENA_ARRAY(tick, Origin, 1);
        *origin = (Origin){rt->origin, rt->origin->depth + 1, delivery.number};
        delivery.origin = origin;
    }
    router_route(rt->router, &row, &rt->derived_hits);
    uint32_t count;
    const Hit *hits = hits_from(rt->cx, &rt->derived_hits, rt->derived_hits.first[0], &count);
    rt->derived_hits.first[0] = 0;
    for (uint32_t i = 0; i < count; i++) {
        delivery.rule = hits[i].rule;
        delivery.steps = hits[i].steps;
        deliver_later(rt, delivery);
    }
}

static bool is_next(const Runtime *rt, const Delivery *like) {
    const Delivery *next = rt->deliveries.items;
    return rt->deliveries.count > 0 && next->rule == like->rule && next->origin == like->origin;
}

void deliver_next(Runtime *rt) {
    Delivery first = deliveries_pop(&rt->deliveries);
    Operator *op = &rt->operators[first.rule];
    ArenaMark mark = arena_mark(&rt->ev->arena);
    rt->origin = first.origin;
    op->latest = first.event->head->time;
    op->partitioner->event = NULL;
    if (!op->matcher || !is_next(rt, &first)) {
        operator_push(op, first.event, first.steps);
    } else {
        rt->views.count = 0;
        ARRAY_PUSH(rt->cx, rt->views, first);
        while (is_next(rt, &first)) {
            ARRAY_PUSH(rt->cx, rt->views, deliveries_pop(&rt->deliveries));
        }
        rt->last_order++;
        EACH (view, rt->views) {
            view->event->order = rt->last_order;
        }
        pattern_rule_push_views(op, rt->views.items, rt->views.count);
    }
    op->partitioner->event = NULL;
    arena_rewind(&rt->ev->arena, mark);
    rt->origin = &rt->root;
}

void deliver_before(Runtime *rt, uint32_t rule) {
    while (rt->deliveries.count > 0 && rt->deliveries.items->rule < rule) {
        deliver_next(rt);
    }
}

void tick_end(Runtime *rt) {
    if (rt->derived_count > 0) {
        deliver_before(rt, NO_RULE);
        arena_reset(&rt->tick);
        rt->derived_count = 0;
    }
}
