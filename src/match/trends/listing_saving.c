/* A listing as bytes: the window's events, and then each anchor's pieces with their counts, so that
 * whoever loads it has only to join them. If the pieces did not fit in their budget, or would not
 * pay, only the events are sent, and the loader builds its own index over them. */
#include "match/trends/pieces.h"

static void serialize_values(Value *values, uint32_t count, Snapshot *s) {
    for (uint32_t i = 0; i < count; i++) {
        snapshot_value(s, &values[i]);
    }
}

static void save_events(const TrendWindow *window, Snapshot *s) {
    snapshot_count(s, window->event_count);
    for (const Fitting *at = window->events; at < window->events + window->event_count; at++) {
        snapshot_number(s, at->event->head.time);
        snapshot_number(s, (int64_t)at->event->order);
        snapshot_number(s, at->event->ends_window);
        snapshot_number(s, (int64_t)at->steps);
        serialize_values(at->event->values, window->pattern->columns.count, s);
    }
}

/* They lie in the snapshot's arena. */
static Fitting *load_events(const Pattern *pattern, uint32_t count, Snapshot *s) {
    Fitting *events = ARENA_ARRAY(&s->arena, Fitting, count);
    for (Fitting *at = events; at < events + count; at++) {
        StoredEvent *event = at->event =
            arena_allocate(&s->arena, sizeof(StoredEvent) + pattern->columns.count * sizeof(Value));
        *event = (StoredEvent){.head = {.stream = NO_STREAM, .source = NO_SOURCE}, .holders = 1};
        SNAPSHOT(s, event->head.time);
        SNAPSHOT(s, event->order);
        event->ends_window = snapshot_number(s, 0);
        at->steps = (StepMask)snapshot_number(s, 0);
        serialize_values(event->values, pattern->columns.count, s);
    }
    return events;
}

static uint32_t position_of(const TrendWindow *window, const StoredEvent *event) {
    uint32_t low = 0;
    PARTITION_POINT(low, window->event_count, at, window->events[at].event->order < event->order);
    while (window->events[low].event != event) {
        low = (low + 1) % window->event_count;
    }
    return low;
}

static void save_pieces(const Listing *listing, uint32_t node, bool *is_anchor, Snapshot *s) {
    const Pieces *pieces = built_for(listing, node);
    snapshot_count(s, pieces->count);
    EACH (piece, *pieces) {
        snapshot_number(s, piece->anchor);
        snapshot_number(s, (int64_t)piece->trend_count);
        snapshot_count(s, piece->length);
        for (uint32_t i = 0; i < piece->length; i++) {
            snapshot_number(s, position_of(listing->window, piece->events[i]));
            snapshot_number(s, piece->steps[i]);
        }
        if (piece->anchor != NO_ANCHOR) {
            is_anchor[piece->anchor] = true;
        }
    }
}

static uint32_t load_below(Snapshot *s, size_t bound) {
    uint64_t number = (uint64_t)snapshot_number(s, 0);
    if (number >= bound) {
        snapshot_fail(s);
    }
    return (uint32_t)number;
}

static Pieces *load_pieces(const TrendWindow *window, bool *is_anchor, Snapshot *s) {
    Pieces *pieces = ARENA_ZEROED(&s->arena, Pieces, 1);
    pieces->count = snapshot_count(s, 0);
    pieces->items = ARENA_ARRAY(&s->arena, Piece, pieces->count);
    EACH (piece, *pieces) {
        piece->anchor = (uint32_t)snapshot_number(s, 0);
        piece->trend_count = (uint64_t)snapshot_number(s, 0);
        piece->length = snapshot_count(s, 0);
        piece_allocate(piece, &s->arena);
        for (uint32_t i = 0; i < piece->length; i++) {
            piece->events[i] = window->events[load_below(s, window->event_count)].event;
            piece->steps[i] = (uint8_t)load_below(s, window->pattern->steps.count);
        }
        if (piece->anchor != NO_ANCHOR && piece->anchor >= node_count(window)) {
            snapshot_fail(s);
        }
        if (piece->anchor != NO_ANCHOR) {
            is_anchor[piece->anchor] = true;
        }
    }
    return pieces;
}

/* A piece stops at a later node than it starts from, so one pass in order meets every anchor. */
void listing_save(const Listing *listing, Snapshot *s) {
    size_t count = node_count(listing->window);
    save_events(listing->window, s);
    if (!snapshot_number(s, listing->is_whole)) {
        return;
    }
    snapshot_number(s, listing->window->state_count);
    snapshot_number(s, (int64_t)listing->total);
    bool *is_anchor = ARENA_ZEROED(&s->arena, bool, count);
    save_pieces(listing, ROOT, is_anchor, s);
    for (uint32_t node = 0; node < count; node++) {
        if (is_anchor[node]) {
            save_pieces(listing, node, is_anchor, s);
        }
    }
}

Listing *listing_load(TrendWindow *window, size_t piece_budget, Snapshot *s) {
    uint32_t event_count = snapshot_count(s, 0);
    const Fitting *events = load_events(window->pattern, event_count, s);
    if (!snapshot_number(s, 0)) {
        if (!trend_window_build(window, events, event_count)) {
            snapshot_fail(s);
        }
        return listing_make(window, piece_budget);
    }
    window->events = events;
    window->event_count = event_count;
    window->state_count = load_below(s, (size_t)window->automaton->states.count + 1);
    size_t count = node_count(window);
    Listing *listing = ARENA_ARRAY(&s->arena, Listing, 1);
    *listing = (Listing){window, .total = (uint64_t)snapshot_number(s, 0), .is_whole = true};
    listing->built = ARENA_ZEROED(&s->arena, Pieces *, count + 1);
    bool *is_anchor = ARENA_ZEROED(&s->arena, bool, count);
    listing->built[count] = load_pieces(window, is_anchor, s);
    for (uint32_t node = 0; node < count; node++) {
        listing->built[node] = is_anchor[node] ? load_pieces(window, is_anchor, s) : NULL;
    }
    return listing;
}
