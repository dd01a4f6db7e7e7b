#include "exec/router.h"

#include "expr/compare.h"

enum { MIN_DISPATCHED = 4 };

typedef ARRAY(struct Branch *) Branches;

/* The branches that test one field for equality with a constant. */
typedef struct Dispatch {
    uint32_t field;
    Branches branches;
    Table by_constant;
    const Value *number; /* one of the constants, against which text is reported as a mismatch */
} Dispatch;

typedef struct Branch {
    const Expr *condition;
    Value constant; /* in a dispatch */
    ARRAY(Hit) targets;
    Branches branches;
    ARRAY(Dispatch) dispatches;
} Branch;

typedef struct Route {
    Branch root;
    uint64_t event_count;
    uint32_t row_count, rows_end; /* while a batch is sorted by stream */
} Route;

struct Router {
    Evaluator *ev;
    Route *routes;
    RowNumber every_row[MAX_BATCH_ROWS];
    RowNumber by_stream[MAX_BATCH_ROWS];
    RowNumber *passed; /* room for the rows of each level of the tree */
    uint32_t depth;
    const Batch *batch;
    Hits *hits;
};

static bool tests_equality(const Expr *condition) {
    return expr_tests_field(condition) && condition->comparison == EQUAL;
}

static Branch *branch_for(Router *router, Branch *parent, const Expr *condition) {
    EACH (branch, parent->branches) {
        if ((*branch)->condition == condition) {
            return *branch;
        }
    }
    Branch *branch = NEW(router->ev->cx, Branch);
    branch->condition = condition;
    ARRAY_PUSH(router->ev->cx, parent->branches, branch);
    return branch;
}

static void add_target(Router *router, const Indexes *streams, const Exprs *conditions,
                       Hit target) {
    router->depth = MAX(router->depth, conditions->count);
    EACH (stream, *streams) {
        Branch *branch = &router->routes[*stream].root;
        for (int wants_equality = 1; wants_equality >= 0; wants_equality--) {
            EACH (condition, *conditions) {
                if (tests_equality(*condition) == wants_equality) {
                    branch = branch_for(router, branch, *condition);
                }
            }
        }
        if (branch->targets.count > 0 && ARRAY_LAST(branch->targets).rule == target.rule) {
            ARRAY_LAST(branch->targets).steps |= target.steps;
        } else {
            ARRAY_PUSH(router->ev->cx, branch->targets, target);
        }
    }
}

static void add_rule(Router *router, const Rule *rule, uint32_t number) {
    const Pattern *pattern = rule->pattern;
    /* An event that fits no step still breaks a contiguous run, and keeps its key alive. */
    if (!pattern || pattern->policy == POLICY_CONTIGUOUS || rule->forget_after != TIME_NEVER) {
        add_target(router, &rule->sources, &rule->filters, (Hit){.rule = number});
    }
    for (uint32_t i = 0; pattern && i < pattern->steps.count; i++) {
        const Step *step = &pattern->steps.items[i];
        add_target(router, &step->streams, &step->filters,
                   (Hit){.rule = number, .steps = STEP_BIT(i)});
    }
}

static Dispatch *dispatch_for(Router *router, Branch *parent, uint32_t field) {
    EACH (dispatch, parent->dispatches) {
        if (dispatch->field == field) {
            return dispatch;
        }
    }
    ARRAY_PUSH(router->ev->cx, parent->dispatches, (Dispatch){.field = field});
    return &ARRAY_LAST(parent->dispatches);
}

static void add_to_dispatch(Router *router, Dispatch *dispatch, Branch *branch) {
    Context *cx = router->ev->cx;
    branch->constant = branch->condition->arguments[1]->constant;
    table_insert(cx, &dispatch->by_constant, equality_hash(router->ev, branch->constant), branch);
    dispatch->number = value_is_number(branch->constant) ? &branch->constant : dispatch->number;
}

static void build_dispatches(Router *router, Branch *parent) {
    Context *cx = router->ev->cx;
    Branches all = parent->branches;
    parent->branches = (Branches){0};
    EACH (branch, all) {
        const Expr *condition = (*branch)->condition;
        Branches *among =
            tests_equality(condition)
                ? &dispatch_for(router, parent, condition->arguments[0]->field)->branches
                : &parent->branches;
        ARRAY_PUSH(cx, *among, *branch);
        build_dispatches(router, *branch);
    }
    uint32_t kept = 0;
    EACH (dispatch, parent->dispatches) {
        EACH (branch, dispatch->branches) {
            if (dispatch->branches.count < MIN_DISPATCHED) {
                ARRAY_PUSH(cx, parent->branches, *branch);
            } else {
                add_to_dispatch(router, dispatch, *branch);
            }
        }
        if (dispatch->by_constant.count > 0) {
            parent->dispatches.items[kept++] = *dispatch;
        }
    }
    parent->dispatches.count = kept;
}

Router *router_create(Evaluator *ev) {
    const Program *program = ev->program;
    Router *router = NEW(ev->cx, Router);
    router->ev = ev;
    router->routes = NEW_ARRAY(ev->cx, Route, program->streams.count);
    for (uint32_t row = 0; row < MAX_BATCH_ROWS; row++) {
        router->every_row[row] = (RowNumber)row;
    }
    for (uint32_t i = 0; i < program->rules.count; i++) {
        add_rule(router, &program->rules.items[i], i);
    }
    for (uint32_t i = 0; i < program->streams.count; i++) {
        build_dispatches(router, &router->routes[i].root);
    }
    router->passed = NEW_ARRAY(ev->cx, RowNumber, ((size_t)router->depth + 1) * MAX_BATCH_ROWS);
    return router;
}

static void record_hits(Router *router, Hit target, const RowNumber *rows, uint32_t count) {
    Hits *hits = router->hits;
    ARRAY_RESERVE(router->ev->cx, hits->all, (size_t)hits->all.count + count);
    Hit *all = hits->all.items;
    uint32_t used = hits->all.count;
    for (uint32_t i = 0; i < count; i++) {
        RowNumber row = rows[i];
        target.next = hits->first[row];
        if (all[target.next].rule == target.rule) {
            all[target.next].steps |= target.steps;
        } else {
            hits->rows[row / 64] |= UINT64_C(1) << row % 64;
            hits->first[row] = used;
            all[used++] = target;
        }
    }
    hits->all.count = used;
}

static void descend(Router *router, const Branch *branch, const RowNumber *rows, uint32_t count,
                    RowNumber *room);

static void warn_of_mismatches(Router *router, const Dispatch *dispatch, const RowNumber *rows,
                               uint32_t count) {
    const Value *column = batch_column(router->batch, dispatch->field);
    for (uint32_t i = 0; dispatch->number && i < count; i++) {
        const Value *cell = &column[rows[i]];
        if (cell->kind == VALUE_TEXT || cell->kind == VALUE_LIST) {
            Event event = batch_event(router->batch, rows[i], 0);
            router->ev->event = &event;
            compare(router->ev, EQUAL, cell, dispatch->number);
            router->ev->event = NULL;
        }
    }
}

static void dispatch_row(Router *router, const Dispatch *dispatch, RowNumber row, RowNumber *room) {
    Evaluator *ev = router->ev;
    const Value *cell = &batch_column(router->batch, dispatch->field)[row];
    Event event = batch_event(router->batch, row, 0);
    uint64_t hash = equality_hash(ev, *cell);
    TABLE_MATCHES (slot, &dispatch->by_constant, hash) {
        const Branch *branch = slot->item;
        ev->event = &event;
        if (compare(ev, EQUAL, cell, &branch->constant) == TRUTH_TRUE) {
            descend(router, branch, &row, 1, room);
        }
    }
    ev->event = NULL;
}

static void try_child(Router *router, const Branch *child, const RowNumber *rows, uint32_t count,
                      RowNumber *room) {
    uint32_t passed = 0;
    for (uint32_t i = 0; i < count; i++) {
        Event event = batch_event(router->batch, rows[i], 0);
        router->ev->event = &event;
        room[passed] = rows[i];
        passed += evaluate_condition(router->ev, child->condition);
    }
    router->ev->event = NULL;
    if (passed > 0) {
        descend(router, child, room, passed, room + passed);
    }
}

static void descend(Router *router, const Branch *branch, const RowNumber *rows, uint32_t count,
                    RowNumber *room) {
    EACH (target, branch->targets) {
        record_hits(router, *target, rows, count);
    }
    EACH (child, branch->branches) {
        try_child(router, *child, rows, count, room);
    }
    EACH (dispatch, branch->dispatches) {
        warn_of_mismatches(router, dispatch, rows, count);
        for (uint32_t i = 0; i < count; i++) {
            dispatch_row(router, dispatch, rows[i], room);
        }
    }
}

static void route_stream(Router *router, uint32_t stream, const RowNumber *rows, uint32_t count) {
    if (stream != NO_STREAM) {
        router->routes[stream].event_count += count;
        descend(router, &router->routes[stream].root, rows, count, router->passed);
    }
}

static void route_mixed(Router *router, const Batch *batch) {
    uint32_t streams[MAX_BATCH_ROWS];
    uint32_t stream_count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        uint32_t stream = batch->heads[row].stream;
        if (stream != NO_STREAM && router->routes[stream].row_count++ == 0) {
            streams[stream_count++] = stream;
        }
    }
    for (uint32_t i = 0, placed = 0; i < stream_count; i++) {
        router->routes[streams[i]].rows_end = placed;
        placed += router->routes[streams[i]].row_count;
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        if (batch->heads[row].stream != NO_STREAM) {
            router->by_stream[router->routes[batch->heads[row].stream].rows_end++] = (RowNumber)row;
        }
    }
    for (uint32_t i = 0; i < stream_count; i++) {
        Route *route = &router->routes[streams[i]];
        route_stream(router, streams[i], router->by_stream + route->rows_end - route->row_count,
                     route->row_count);
        route->row_count = 0;
    }
}

void router_route(Router *router, const Batch *batch, Hits *hits) {
    ArenaMark mark = arena_mark(&router->ev->arena);
    router->batch = batch;
    router->hits = hits;
    hits->all.count = 0;
    ARRAY_PUSH(router->ev->cx, hits->all, (Hit){.rule = NO_RULE});
    if (batch->is_one_stream) {
        route_stream(router, batch->heads->stream, router->every_row, batch->count);
    } else {
        route_mixed(router, batch);
    }
    arena_rewind(&router->ev->arena, mark);
}

uint64_t *router_event_count(const Router *router, uint32_t stream) {
    return &router->routes[stream].event_count;
}

static int in_file_order(const void *a, const void *b) {
    return COMPARE(((const Hit *)a)->rule, ((const Hit *)b)->rule);
}

const Hit *hits_sorted(Context *cx, Hits *hits, uint32_t first, uint32_t *count) {
    uint32_t length = 0;
    for (uint32_t at = first; at; at = hits->all.items[at].next) {
        length++;
    }
    ARRAY_RESERVE(cx, hits->sorted, length);
    Hit *sorted = hits->sorted.items;
    bool is_sorted = true;
    for (uint32_t at = first, place = length; at; at = hits->all.items[at].next) {
        sorted[--place] = hits->all.items[at];
        is_sorted &= place + 1 == length || sorted[place].rule <= sorted[place + 1].rule;
    }
    if (!is_sorted) {
        sort_items(sorted, length, sizeof *sorted, in_file_order);
    }
    *count = 1;
    for (uint32_t i = 1; i < length; i++) {
        if (sorted[*count - 1].rule == sorted[i].rule) {
            sorted[*count - 1].steps |= sorted[i].steps;
        } else {
            sorted[(*count)++] = sorted[i];
        }
    }
    return sorted;
}
