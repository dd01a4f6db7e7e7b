#include "exec/router.h"

#include "expr/compare.h"
#include "expr/index_keys.h"
#include "expr/vector/findings.h"
#include "match/partition_point.h"

#include <assert.h>

typedef struct ReachedBranch {
    const Branch *branch;
    uint32_t only_row; /* or SEVERAL_ROWS, and then `rows` has them */
    RowSet rows;
} ReachedBranch;

Router router_make(Evaluator *ev, const Plan *plan) {
    return (Router){.vectors = vectors_create(ev, &plan->texts),
                    .routes = &plan->routes,
                    .causes = arena_make(ev->cx),
                    .event_counts = NEW_ARRAY(ev->cx, uint64_t, ev->program->streams.count),
                    .places = NEW_ARRAY(ev->cx, uint32_t, plan->routes.branch_count)};
}

static Context *context_of(const Router *router) {
    return router->vectors->arena.cx;
}

/* Null unless some row has led to the branch. */
static ReachedBranch *reached_at(const Router *router, const Branch *branch) {
    uint32_t place = router->places[branch->number];
    ReachedBranch *all = router->reached.items;
    return place < router->reached.count && all[place].branch == branch ? &all[place] : NULL;
}

static ReachedBranch *reach(Router *router, const Branch *branch, uint32_t row) {
    ARRAY_RESERVE(context_of(router), router->reached, (size_t)router->reached.count + 1);
    router->places[branch->number] = router->reached.count;
    ReachedBranch *reached = &router->reached.items[router->reached.count++];
    reached->branch = branch;
    reached->only_row = row;
    return reached;
}

/* The rows that have led to the branch so far. */
static RowSet *rows_at(Router *router, const Branch *branch) {
    ReachedBranch *reached = reached_at(router, branch);
    if (!reached) {
        reached = reach(router, branch, SEVERAL_ROWS);
        reached->rows = (RowSet){{0}};
    } else if (reached->only_row != SEVERAL_ROWS) {
        reached->rows = row_set_of(reached->only_row);
        reached->only_row = SEVERAL_ROWS;
    }
    return &reached->rows;
}

static void add_row_at(Router *router, const Branch *branch, uint32_t row) {
    if (reached_at(router, branch)) {
        row_set_put(rows_at(router, branch), row);
    } else {
        reach(router, branch, row);
    }
}

static void descend(Router *router, const Branch *branch, const RowSet *rows);

static void fail_below(Router *router, const Branch *branch, uint32_t row, const char *cause);

/* As in an AND, a condition that is false makes up for the fault. */
static void fail_branches(Router *router, const Branches *branches, uint32_t row,
                          const char *cause) {
    Evaluator *ev = router->vectors->ev;
    EACH (branch, *branches) {
        const Expr *condition = (*branch)->condition;
        if (condition->traits & IS_HOSTS || vector_holds(router->vectors, condition, row) ||
            ev->has_fault) {
            ev->has_fault = false;
            fail_below(router, *branch, row, cause);
        }
    }
}

static void fail_below(Router *router, const Branch *branch, uint32_t row, const char *cause) {
    EACH (target, branch->targets) {
        ARRAY_PUSH(context_of(router), router->faults, (RoutingFault){row, target->rule, cause});
    }
    fail_branches(router, &branch->branches, row, cause);
    EACH (dispatch, branch->dispatches) {
        fail_branches(router, &dispatch->branches, row, cause);
    }
    EACH (gate, branch->gates) {
        fail_branches(router, &gate->branches, row, cause);
    }
}

static bool admits_row(Router *router, const Branch *branch, uint32_t row) {
    Evaluator *ev = router->vectors->ev;
    bool holds = vector_holds(router->vectors, branch->condition, row);
    if (UNLIKELY(ev->has_fault)) {
        ev->has_fault = false;
        fail_below(router, branch, row,
                   arena_copy(&router->causes, text_of(ev->fault_cause)).bytes);
    }
    return holds;
}

/* Rows with a fault are tested again, one by one. The host's functions must not be called twice. */
static bool select_fallibly(Router *router, const Branch *branch, RowSet *rows) {
    RowSet doubtful = *rows;
    if (!(branch->condition->traits & IS_HOSTS)) {
        vector_select(router->vectors, branch->condition, rows);
        doubtful = row_set_common(&doubtful, &router->vectors->faulted);
    }
    *rows = row_set_without(rows, &doubtful);
    EACH_ROW (row, &doubtful) {
        if (admits_row(router, branch, (uint32_t)row)) {
            row_set_put(rows, row);
        }
    }
    return row_set_has_any(rows);
}

static void try_branch(Router *router, const Branch *branch, RowSet rows) {
    if (branch->condition->traits & MAY_FAIL
            ? select_fallibly(router, branch, &rows)
            : vector_select(router->vectors, branch->condition, &rows)) {
        descend(router, branch, &rows);
    }
}

/* Among many rules, most get one row of a batch or none, for which a set is not worth its cost. */
static void descend_with_row(Router *router, const Branch *branch, uint32_t row) {
    if (branch->dispatches.count > 0 || branch->gates.count > 0) {
        RowSet rows = row_set_of(row);
        descend(router, branch, &rows);
        return;
    }
    EACH (target, branch->targets) {
        ARRAY_PUSH(context_of(router), router->routed, (Routed){*target, row, {{0}}});
        row_set_put(&ARRAY_LAST(router->routed).rows, row);
    }
    EACH (child, branch->branches) {
        if (admits_row(router, *child, row)) {
            descend_with_row(router, *child, row);
        }
    }
}

/* Those from `first` on. With `are_tested`, their own conditions are known to hold. */
static void follow_reached(Router *router, uint32_t first, bool are_tested) {
    for (uint32_t i = first; i < router->reached.count; i++) {
        /* The list may move while the branch is followed. */
        const ReachedBranch *reached = &router->reached.items[i];
        if (reached->only_row != SEVERAL_ROWS) {
            assert(are_tested);
            descend_with_row(router, reached->branch, reached->only_row);
        } else if (are_tested) {
            RowSet rows = reached->rows;
            descend(router, reached->branch, &rows);
        } else {
            try_branch(router, reached->branch, reached->rows);
        }
    }
    router->reached.count = first;
}

/* A row that no branch of a dispatch could use need not be looked up. */
static void find_wanted(Router *router, const Branch *outline, const RowSet *rows, RowSet *wanted) {
    if (outline->wants_all) {
        row_set_add(wanted, rows);
        return;
    }
    EACH (child, outline->branches) {
        RowSet passed = *rows;
        vector_rule_out(router->vectors, (*child)->condition, &passed);
        find_wanted(router, *child, &passed, wanted);
    }
}

static void warn_of_mismatches(Router *router, const Dispatch *dispatch, const RowSet *rows) {
    const Batch *batch = router->vectors->batch;
    Evaluator *ev = router->vectors->ev;
    const Value *column = batch_column(batch, dispatch->field);
    EACH_ROW (row, rows) {
        if (column[row].kind == VALUE_TEXT) {
            Event event = batch_event(batch, (uint32_t)row, 0);
            ev->event = &event;
            compare(ev, EQUAL, &column[row], dispatch->number);
            ev->event = NULL;
        }
    }
}

static void look_up(Router *router, const Dispatch *dispatch, uint32_t row) {
    Evaluator *ev = router->vectors->ev;
    const Value *cell = &batch_column(router->vectors->batch, dispatch->field)[row];
    Event event = batch_event(router->vectors->batch, row, 0);
    ev->event = &event;
    Value keys = equality_keys(ev, cell);
    for (uint32_t i = 0; i < keys.length; i++) {
        uint64_t hash = equality_hash(ev, keys.items[i]);
        TABLE_MATCHES (slot, &dispatch->by_constant, hash) {
            const DispatchCase *entry = slot->item;
            if (compare(ev, EQUAL, cell, entry->constant) == TRUTH_TRUE) {
                add_row_at(router, entry->branch, row);
            }
        }
    }
    ev->event = NULL;
}

static void follow_dispatch(Router *router, const Dispatch *dispatch, const RowSet *rows) {
    if (dispatch->number) {
        warn_of_mismatches(router, dispatch, rows);
    }
    RowSet wanted = {{0}};
    find_wanted(router, dispatch->outline, rows, &wanted);
    uint32_t first = router->reached.count;
    EACH_ROW (row, &wanted) {
        look_up(router, dispatch, (uint32_t)row);
    }
    follow_reached(router, first, true);
}

static void follow_gate(Router *router, const TextGate *gate, const RowSet *rows) {
    const Findings *findings = findings_for(router->vectors, gate->search, rows);
    uint32_t first = router->reached.count;
    EACH (finding, findings->found) {
        RowSet found = row_set_common(&finding->rows, rows);
        uint64_t hash = hash_of_needle(finding->needle);
        TABLE_MATCHES (slot, &gate->by_needle, hash) {
            row_set_add(rows_at(router, slot->item), &found);
        }
    }
    RowSet others = row_set_common(&findings->others, rows);
    if (router->vectors->texts->searches.items[gate->search].subject->traits & MAY_FAIL) {
        RowSet faulted = row_set_common(&router->vectors->faulted, rows);
        row_set_add(&others, &faulted);
    }
    if (row_set_has_any(&others)) {
        EACH (branch, gate->branches) {
            row_set_add(rows_at(router, *branch), &others);
        }
    }
    follow_reached(router, first, false);
}

static void descend(Router *router, const Branch *branch, const RowSet *rows) {
    EACH (target, branch->targets) {
        ARRAY_PUSH(context_of(router), router->routed, (Routed){*target, SEVERAL_ROWS, *rows});
    }
    EACH (child, branch->branches) {
        try_branch(router, *child, *rows);
    }
    EACH (dispatch, branch->dispatches) {
        follow_dispatch(router, dispatch, rows);
    }
    EACH (gate, branch->gates) {
        follow_gate(router, gate, rows);
    }
}

static int by_row_and_rule(const void *left, const void *right) {
    const RoutingFault *a = left, *b = right;
    return a->row != b->row     ? COMPARE(a->row, b->row)
           : a->rule != b->rule ? COMPARE(a->rule, b->rule)
                                : strcmp(a->cause, b->cause);
}

static bool has_fault(const RoutingFaults *faults, uint32_t row, uint32_t rule) {
    uint32_t low = 0;
    PARTITION_POINT(low, faults->count, at,
                    faults->items[at].row != row ? faults->items[at].row < row
                                                 : faults->items[at].rule < rule);
    return low < faults->count && faults->items[low].row == row && faults->items[low].rule == rule;
}

/* A pattern has a route for each step. If one fails, the rule gets the row by none. */
static void settle_faults(Router *router) {
    RoutingFaults *faults = &router->faults;
    ARRAY_SORT(*faults, by_row_and_rule);
    RowSet failed = {{0}};
    uint32_t kept = 0;
    EACH (fault, *faults) {
        row_set_put(&failed, fault->row);
        const RoutingFault *last = &faults->items[kept - (kept > 0)];
        if (kept == 0 || last->row != fault->row || last->rule != fault->rule) {
            faults->items[kept++] = *fault;
        }
    }
    faults->count = kept;
    kept = 0;
    EACH (routed, router->routed) {
        RowSet doubtful = row_set_common(&routed->rows, &failed);
        EACH_ROW (row, &doubtful) {
            if (has_fault(faults, (uint32_t)row, routed->target.rule)) {
                row_set_take(&routed->rows, row);
            }
        }
        router->routed.items[kept] = *routed;
        kept += row_set_has_any(&routed->rows);
    }
    router->routed.count = kept;
}

void router_route(Router *router, const Batch *batch, const RowSet *rows) {
    Arena *arena = &router->vectors->ev->arena;
    ArenaMark mark = arena_mark(arena);
    const Branch *roots = router->routes->roots;
    vectors_begin(router->vectors, batch, true);
    if (UNLIKELY(router->faults.count > 0)) {
        arena_reset(&router->causes);
    }
    router->routed.count = router->reached.count = router->faults.count = 0;
    if (!batch->is_one_stream) {
        EACH_ROW (row, rows) {
            uint32_t stream = batch->heads[row].stream;
            if (stream != NO_STREAM) {
                row_set_put(rows_at(router, &roots[stream]), row);
                router->event_counts[stream]++;
            }
        }
        follow_reached(router, 0, true);
    } else if (batch->heads->stream != NO_STREAM) {
        router->event_counts[batch->heads->stream] += row_set_count(rows, batch->count);
        descend(router, &roots[batch->heads->stream], rows);
    }
    if (UNLIKELY(router->faults.count > 0)) {
        settle_faults(router);
    }
    arena_rewind(arena, mark);
}
