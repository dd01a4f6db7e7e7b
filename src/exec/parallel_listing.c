/* Lists one window's trends on several threads.
 *
 * In each round, every worker turns one stretch of ranks into bytes of its own, and those are then
 * written in order. A worker has its own context and evaluator. If it meets anything unusual, such
 * as a warning or the limit on rows, its stretch is thrown away and the caller goes on alone from
 * there, so the output and the messages are those of one thread. */
#include "base/threads.h"
#include "exec/pattern_rule.h"

enum { MIN_SHARED_TRENDS = 8192, FIRST_STRETCH = 1024, BYTES_IN_A_STRETCH = 1 << 20 };

typedef struct Worker {
    Context cx;
    Evaluator ev;
    const Operator *op;
    Value *slots;
    Buffer out;
    RowHeading heading;
    uint64_t first, count, rows;
    bool has_failed;
} Worker;

typedef struct Crew {
    const Listing *listing;
    Worker *workers[MAX_THREADS];
    uint32_t count;
} Crew;

static void take_candidate(void *listener, const Candidate *candidate) {
    Worker *worker = listener;
    const Operator *op = worker->op;
    Evaluator *ev = &worker->ev;
    ArenaMark mark = arena_mark(&ev->arena);
    EventHead head;
    Event event = match_row(op, candidate, worker->slots, &ev->arena, &head);
    ev->event = &event;
    ev->slots = worker->slots;
    bool passes = true;
    for (const Stage *stage = op->rule->stages.items, *end = stage + op->rule->stages.count;
         passes && stage < end; stage++) {
        if (stage->kind == STAGE_SET) {
            worker->slots[stage->slot] = evaluate(ev, stage->expr);
        } else {
            passes = evaluate_condition(ev, stage->expr);
        }
    }
    if (passes) {
        const RowSink *sink = &op->rt->sink;
        sink->format(sink->user, &worker->out, &worker->heading,
                     &(Stamp){.time = head.time, .rule = op->number}, record_of_row(op, ev));
        worker->rows++;
    }
    ev->event = NULL;
    arena_rewind(&ev->arena, mark);
}

static void work(void *shared, uint32_t part) {
    const Crew *crew = shared;
    Worker *worker = crew->workers[part];
    worker->out.length = worker->rows = 0;
    ATTEMPT(&worker->cx, listing_run(crew->listing, &worker->cx, worker->first, worker->count,
                                     take_candidate, worker));
    worker->has_failed = worker->cx.failure || worker->ev.mismatch_count > 0 ||
                         worker->ev.mismatched_fields.count > 0;
}

static void worker_start(Worker *worker, const Operator *op) {
    *worker = (Worker){.op = op};
    context_init_child(&worker->cx, op->rt->cx);
    worker->ev = evaluator_like(&worker->cx, op->rt->ev);
    worker->out = buffer_make(&worker->cx);
    worker->slots = NEW_ARRAY(&worker->cx, Value, op->rule->slot_count);
}

static void crew_dismiss(void *shared) {
    Crew *crew = shared;
    for (; crew->count > 0; crew->count--) {
        context_destroy(&crew->workers[crew->count - 1]->cx);
    }
}

static Crew *crew_for(Operator *op, const Listing *listing) {
    Runtime *rt = op->rt;
    if (!rt->crew) {
        void **cleanup = context_on_destroy(rt->cx, crew_dismiss);
        *cleanup = rt->crew = NEW(rt->cx, Crew);
        for (uint32_t i = 0; i < rt->cx->thread_count; i++) {
            rt->crew->workers[i] = NEW(rt->cx, Worker);
        }
    }
    Crew *crew = rt->crew;
    crew->listing = listing;
    while (crew->count < rt->cx->thread_count) {
        worker_start(crew->workers[crew->count++], op);
    }
    return crew;
}

static bool can_share(const Operator *op, const Listing *listing) {
    const Runtime *rt = op->rt;
    EACH (stage, op->rule->stages) {
        if (stage->kind != STAGE_SET && stage->kind != STAGE_WHERE) {
            return false;
        }
    }
    /* A stretch that is thrown away would have the host's functions called, or fail, twice. */
    return rt->program->definitions.count == 0 && rt->cx->thread_count > 1 && rt->sink.format &&
           op->rule->row && !rt->program->streams.items[op->rule->stream].is_read &&
           listing_is_shareable(listing) && listing_total(listing) >= MIN_SHARED_TRENDS;
}

uint64_t list_in_parallel(Operator *op, const Listing *listing) {
    if (!can_share(op, listing)) {
        return 0;
    }
    Runtime *rt = op->rt;
    Crew *crew = crew_for(op, listing);
    uint64_t done = 0;
    bool goes_on = true;
    for (uint64_t stretch = FIRST_STRETCH; goes_on && done < listing_total(listing);) {
        for (uint64_t i = 0, first = done; i < crew->count; first += crew->workers[i++]->count) {
            crew->workers[i]->first = first;
            crew->workers[i]->count = MIN(stretch, listing_total(listing) - first);
        }
        threads_run(rt->cx, crew->count, work, crew);
        for (uint32_t i = 0; i < crew->count; i++) {
            const Worker *worker = crew->workers[i];
            goes_on &= !worker->has_failed && worker->rows < rt->sink.limit;
            if (goes_on && worker->rows > 0) {
                rt->sink.write(rt->sink.user, buffer_text(&worker->out));
                count_rows(op, worker->rows);
            }
            done += goes_on ? worker->count : 0;
        }
        size_t bytes = crew->workers[0]->out.length;
        stretch = bytes > BYTES_IN_A_STRETCH       ? stretch / 2 + 1
                  : bytes < BYTES_IN_A_STRETCH / 2 ? MIN(stretch * 2, BYTES_IN_A_STRETCH)
                                                   : stretch;
    }
    crew_dismiss(crew);
    return done;
}
