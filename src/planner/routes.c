#include "planner/routes.h"

#include "base/hash.h"
#include "expr/function.h"
#include "expr/index_keys.h"
#include "value/copy.h"

enum { MIN_DISPATCHED = 4, MAX_OUTLINE_WIDTH = 8 };

typedef struct RoutePlanner {
    Evaluator *ev;
    const TextIndex *texts;
    Routes routes;
    Table children; /* by the parent and the condition */
} RoutePlanner;

static bool tests_equality(const Expr *condition) {
    return expr_tests_field(condition) && condition->comparison == EQUAL &&
           condition->arguments[1]->constant.kind < VALUE_LIST;
}

/* Finds the search that must find something for the condition to be true, or NOT_FOUND; and adds
 * those needles to `needles`. */
static uint32_t search_needed(const RoutePlanner *p, const Expr *condition, Indexes *needles) {
    const TextTest *test = text_test_of(p->texts, condition);
    for (uint32_t i = 0; test && i < test->needles.count; i++) {
        ARRAY_PUSH(p->ev->cx, *needles, test->needles.items[i]);
    }
    uint32_t search = test ? test->search : NOT_FOUND;
    for (uint32_t i = 0; condition->kind == EXPR_AND && search == NOT_FOUND && i < condition->count;
         i++) {
        uint32_t count = needles->count;
        search = search_needed(p, condition->arguments[i], needles);
        if (search == NOT_FOUND) {
            needles->count = count;
        }
    }
    for (uint32_t i = 0; condition->kind == EXPR_OR && i < condition->count; i++) {
        uint32_t own = search_needed(p, condition->arguments[i], needles);
        if (own == NOT_FOUND || (i > 0 && own != search)) {
            return NOT_FOUND;
        }
        search = own;
    }
    return search;
}

static Branch *branch_for(RoutePlanner *p, Branch *parent, const Expr *condition) {
    Context *cx = p->ev->cx;
    uint64_t hash = hash_word((uintptr_t)parent, hash_word(condition->number, cx->hash_seed));
    TABLE_MATCHES (slot, &p->children, hash) {
        Branch *branch = slot->item;
        if (branch->condition == condition && branch->parent == parent) {
            return branch;
        }
    }
    Branch *branch = NEW(cx, Branch);
    *branch =
        (Branch){.condition = condition, .parent = parent, .number = p->routes.branch_count++};
    ARRAY_PUSH(cx, parent->branches, branch);
    table_insert(cx, &p->children, hash, branch);
    return branch;
}

/* Those that an index serves come first. They can give no failure, and the rest keep their order,
 * so that one still guards the next. */
static int rank_of(const RoutePlanner *p, const Expr *condition) {
    bool is_plain_test = text_test_of(p->texts, condition) &&
                         !(condition->traits & (MAY_FAIL | IS_HOSTS)) &&
                         !expr_has(condition, EXPR_ARITHMETIC);
    return tests_equality(condition) ? 0 : is_plain_test ? 1 : 2;
}

static void add_target(RoutePlanner *p, const Indexes *streams, const Exprs *conditions,
                       RouteTarget target) {
    EACH (stream, *streams) {
        Branch *branch = &p->routes.roots[*stream];
        for (int rank = 0; rank <= 2; rank++) {
            EACH (condition, *conditions) {
                branch =
                    rank_of(p, *condition) == rank ? branch_for(p, branch, *condition) : branch;
            }
        }
        if (branch->targets.count > 0 && ARRAY_LAST(branch->targets).rule == target.rule) {
            ARRAY_LAST(branch->targets).steps |= target.steps;
        } else {
            ARRAY_PUSH(p->ev->cx, branch->targets, target);
        }
    }
}

static void add_rule(RoutePlanner *p, const Rule *rule, uint32_t number) {
    const Pattern *pattern = rule->pattern;
    /* An event that fits no step still breaks a contiguous run, and keeps its key alive. */
    if (!pattern || pattern_is_contiguous(pattern) || rule->forget_after != TIME_NEVER) {
        add_target(p, &rule->sources, &rule->filters, (RouteTarget){.rule = number});
    }
    for (uint32_t i = 0; pattern && i < pattern->steps.count; i++) {
        const Step *step = &pattern->steps.items[i];
        add_target(p, &step->streams, &step->filters, (RouteTarget){number, STEP_BIT(i)});
    }
}

static void add_to_outline(RoutePlanner *p, Branch *outline, const Branch *branch) {
    outline->wants_all |=
        branch->targets.count > 0 || branch->dispatches.count > 0 || branch->gates.count > 0;
    for (uint32_t i = 0; i < branch->branches.count && !outline->wants_all; i++) {
        const Branch *child = branch->branches.items[i];
        add_to_outline(p, branch_for(p, outline, child->condition), child);
        outline->wants_all = outline->branches.count > MAX_OUTLINE_WIDTH;
    }
}

typedef ARRAY(FlatBranch) FlatBranches;

static void flatten(Context *cx, const Branch *branch, FlatBranches *flat) {
    uint32_t place = flat->count;
    bool has_index = branch->dispatches.count > 0 || branch->gates.count > 0;
    ARRAY_PUSH(cx, *flat, (FlatBranch){branch->condition, {.rule = NO_RULE}, branch, 1, has_index});
    if (has_index) {
        return;
    }
    EACH (target, branch->targets) {
        if (target == branch->targets.items) {
            flat->items[place].target = *target;
        } else {
            ARRAY_PUSH(cx, *flat, (FlatBranch){.target = *target, .size = 1});
        }
    }
    EACH (child, branch->branches) {
        flatten(cx, *child, flat);
    }
    flat->items[place].size = flat->count - place;
}

static DispatchCase *case_of(Context *cx, const Branch *branch) {
    const Value *constant = &branch->condition->arguments[1]->constant;
    FlatBranches flat = {0};
    flatten(cx, branch, &flat);
    flat.items->condition = NULL;
    size_t flat_size = flat.count * sizeof(FlatBranch);
    FlatBranch *block = memory_allocate(cx, flat_size + sizeof(DispatchCase) + sizeof(Value) +
                                                value_extra_size(*constant));
    DispatchCase *entry = (DispatchCase *)(block + flat.count);
    *entry = (DispatchCase){branch, memcpy(block, flat.items, flat_size), branch->number};
    values_pack(entry->constant, constant, 1);
    ARRAY_FREE(cx, flat);
    return entry;
}

static void index_dispatch(RoutePlanner *p, Dispatch *dispatch) {
    dispatch->outline = NEW(p->ev->cx, Branch);
    EACH (branch, dispatch->branches) {
        const Value *constant = &(*branch)->condition->arguments[1]->constant;
        DispatchCase *entry = case_of(p->ev->cx, *branch);
        Value keys = equality_keys(p->ev, constant);
        for (uint32_t i = 0; i < keys.length; i++) {
            table_insert(p->ev->cx, &dispatch->by_constant, equality_hash(p->ev, keys.items[i]),
                         entry);
        }
        dispatch->number = value_is_number(*constant) ? constant : dispatch->number;
        add_to_outline(p, dispatch->outline, *branch);
    }
}

static Dispatch *dispatch_for(Context *cx, Branch *parent, uint32_t field) {
    EACH (dispatch, parent->dispatches) {
        if (dispatch->field == field) {
            return dispatch;
        }
    }
    ARRAY_PUSH(cx, parent->dispatches, (Dispatch){.field = field});
    return &ARRAY_LAST(parent->dispatches);
}

static TextGate *gate_for(Context *cx, Branch *parent, uint32_t search) {
    EACH (gate, parent->gates) {
        if (gate->search == search) {
            return gate;
        }
    }
    ARRAY_PUSH(cx, parent->gates, (TextGate){.search = search});
    return &ARRAY_LAST(parent->gates);
}

static void place_branch(RoutePlanner *p, Branch *parent, Branch *branch) {
    Context *cx = p->ev->cx;
    Indexes needles = {0};
    uint32_t search = search_needed(p, branch->condition, &needles);
    TextGate *gate = search == NOT_FOUND ? NULL : gate_for(cx, parent, search);
    Branches *among =
        gate ? &gate->branches
        : tests_equality(branch->condition)
            ? &dispatch_for(cx, parent, branch->condition->arguments[0]->field)->branches
            : &parent->branches;
    ARRAY_PUSH(cx, *among, branch);
    for (uint32_t i = 0; gate && i < needles.count; i++) {
        table_insert(cx, &gate->by_needle, hash_of_needle(needles.items[i]), branch);
    }
    ARRAY_FREE(cx, needles);
}

static void build_indexes(RoutePlanner *p, Branch *parent) {
    Context *cx = p->ev->cx;
    Branches all = parent->branches;
    parent->branches = (Branches){0};
    EACH (branch, all) {
        place_branch(p, parent, *branch);
        build_indexes(p, *branch);
    }
    ARRAY_FREE(cx, all);
    uint32_t kept = 0;
    EACH (dispatch, parent->dispatches) {
        if (dispatch->branches.count >= MIN_DISPATCHED) {
            index_dispatch(p, dispatch);
            parent->dispatches.items[kept++] = *dispatch;
            continue;
        }
        EACH (branch, dispatch->branches) {
            ARRAY_PUSH(cx, parent->branches, *branch);
        }
    }
    parent->dispatches.count = kept;
}

Routes plan_routes(Evaluator *ev, const TextIndex *texts) {
    const Program *program = ev->program;
    RoutePlanner p = {ev, texts, .routes.roots = NEW_ARRAY(ev->cx, Branch, program->streams.count)};
    for (uint32_t i = 0; i < program->rules.count; i++) {
        add_rule(&p, &program->rules.items[i], i);
    }
    for (uint32_t i = 0; i < program->streams.count; i++) {
        p.routes.roots[i].number = p.routes.branch_count++;
        build_indexes(&p, &p.routes.roots[i]);
    }
    table_destroy(ev->cx, &p.children);
    return p.routes;
}
