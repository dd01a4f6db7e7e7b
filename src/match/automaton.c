/* First Thompson's construction, whose nodes may take no event. Then the edges from each leaf are
 * the leaves that such nodes lead to. */
#include "match/automaton.h"

#include <assert.h>

#define NO_STATE UINT32_MAX

typedef enum NfaNodeKind { NFA_ACCEPT, NFA_LEAF, NFA_FORK, NFA_NOT } NfaNodeKind;

typedef struct NfaNode {
    NfaNodeKind kind;
    uint32_t next, other; /* a fork prefers `next` */
    uint32_t step;
    uint32_t state; /* of a leaf, if an edge leads to it */
    bool is_entered;
    uint32_t met_in;   /* the last round of `reach_from` that came here */
    StepMask met_past; /* and the negated steps on its way */
} NfaNode;

typedef struct Reached {
    uint32_t node;
    StepMask negated;
} Reached;

typedef struct AutomatonBuilder {
    Context *cx;
    const Pattern *pattern;
    Automaton *automaton;
    bool counts_from_back;
    ARRAY(NfaNode) nodes;
    uint32_t *leaves; /* their nodes, from left to right, and in a repeat by count */
    ARRAY(Reached) reached, pending;
    uint32_t round;
    Links *links[MAX_STEPS][MAX_STEPS];
} AutomatonBuilder;

static uint32_t copy_count(Count count) {
    return count.most == UNBOUNDED ? MAX(count.least, 1) : count.most;
}

static uint32_t leaf_count(const Shape *shape) {
    uint64_t count = shape->kind == SHAPE_STEP;
    EACH (part, shape->parts) {
        count += shape->kind == SHAPE_NOT ? 0 : leaf_count(*part);
    }
    count *= shape->kind == SHAPE_REPEAT ? copy_count(shape->count) : 1;
    assert(count < UINT32_MAX);
    return (uint32_t)count;
}

static uint32_t add_node(AutomatonBuilder *b, NfaNode node) {
    ARRAY_PUSH(b->cx, b->nodes, node);
    return b->nodes.count - 1;
}

static uint32_t add_fork(AutomatonBuilder *b, uint32_t preferred, uint32_t other) {
    return add_node(b, (NfaNode){.kind = NFA_FORK, .next = preferred, .other = other});
}

/* These three add the nodes of a shape whose leaves are numbered from `leaf` on, and after which
 * comes the node `next`. They return the node at which it starts. */
static uint32_t add_shape(AutomatonBuilder *b, const Shape *shape, uint32_t leaf, uint32_t next);

static uint32_t add_repeat(AutomatonBuilder *b, const Shape *shape, uint32_t leaf, uint32_t next) {
    const Shape *part = *shape->parts.items;
    uint32_t size = leaf_count(part);
    uint32_t copies = copy_count(shape->count);
    bool loops = shape->count.most == UNBOUNDED;
    uint32_t start = loops ? add_fork(b, next, next) : next;
    for (uint32_t copy = copies; copy-- > 0;) {
        uint32_t after = start;
        start = add_shape(b, part, leaf + copy * size, after);
        if (loops && copy == copies - 1) {
            b->nodes.items[after].next = start;
        }
        start = copy < shape->count.least ? start : add_fork(b, start, next);
    }
    return start;
}

static uint32_t add_group(AutomatonBuilder *b, const Shape *shape, uint32_t leaf, uint32_t next) {
    bool is_choice = shape->kind == SHAPE_CHOICE;
    bool from_left = b->counts_from_back && !is_choice;
    uint32_t count = shape->parts.count;
    uint32_t start = next;
    leaf += from_left ? 0 : leaf_count(shape);
    for (uint32_t i = 0; i < count; i++) {
        const Shape *part = shape->parts.items[from_left ? i : count - 1 - i];
        uint32_t size = leaf_count(part);
        uint32_t own = add_shape(b, part, from_left ? leaf : leaf - size, is_choice ? next : start);
        start = is_choice && i > 0 ? add_fork(b, own, start) : own;
        leaf = from_left ? leaf + size : leaf - size;
    }
    return start;
}

static uint32_t add_shape(AutomatonBuilder *b, const Shape *shape, uint32_t leaf, uint32_t next) {
    assert(shape->kind != SHAPE_ANY_ORDER);
    switch (shape->kind) {
    case SHAPE_STEP:
        return b->leaves[leaf] =
                   add_node(b, (NfaNode){.kind = NFA_LEAF, .next = next, .step = shape->step});
    case SHAPE_NOT:
        return add_node(
            b, (NfaNode){.kind = NFA_NOT, .next = next, .step = (*shape->parts.items)->step});
    case SHAPE_REPEAT:
        return add_repeat(b, shape, leaf, next);
    default:
        return add_group(b, shape, leaf, next);
    }
}

/* Puts in `reached` the leaves that can take the next event, in order of preference. Returns
 * whether the shape can also end. A node is worth a second visit only past fewer NOTs. */
static bool reach_from(AutomatonBuilder *b, uint32_t start) {
    bool accepts = false;
    b->round++;
    b->reached.count = 0;
    ARRAY_PUSH(b->cx, b->pending, (Reached){start, 0});
    while (b->pending.count > 0) {
        Reached at = b->pending.items[--b->pending.count];
        NfaNode *node = &b->nodes.items[at.node];
        if (node->met_in == b->round && !(node->met_past & ~at.negated)) {
            continue;
        }
        node->met_in = b->round;
        node->met_past = at.negated;
        switch (node->kind) {
        case NFA_ACCEPT:
            accepts = true;
            break;
        case NFA_LEAF:
            ARRAY_PUSH(b->cx, b->reached, at);
            break;
        case NFA_FORK:
            ARRAY_PUSH(b->cx, b->pending, (Reached){node->other, at.negated});
            ARRAY_PUSH(b->cx, b->pending, (Reached){node->next, at.negated});
            break;
        case NFA_NOT:
            ARRAY_PUSH(b->cx, b->pending, (Reached){node->next, at.negated | STEP_BIT(node->step)});
        }
    }
    return accepts;
}

static uint32_t add_state(AutomatonBuilder *b, uint32_t step) {
    Automaton *automaton = b->automaton;
    ARRAY_PUSH(b->cx, automaton->of_step[step], automaton->states.count);
    ARRAY_PUSH(b->cx, automaton->states, (NfaState){.step = step});
    return automaton->states.count - 1;
}

static const Links *links_of(AutomatonBuilder *b, uint32_t earlier, uint32_t later) {
    Links **links = &b->links[earlier][later];
    if (!*links) {
        *links = NEW(b->cx, Links);
        **links = links_between(b->cx, b->pattern, earlier, later);
    }
    return *links;
}

static void add_edges(AutomatonBuilder *b, uint32_t from, const NfaNode *leaf) {
    NfaState *states = b->automaton->states.items;
    *(b->counts_from_back ? &states[from].may_open : &states[from].may_close) =
        reach_from(b, leaf->next);
    EACH (reached, b->reached) {
        uint32_t to = b->nodes.items[reached->node].state;
        assert(to != NO_STATE);
        uint32_t earlier = b->counts_from_back ? to : from;
        uint32_t later = b->counts_from_back ? from : to;
        const Links *links = links_of(b, states[earlier].step, states[later].step);
        ARRAY_PUSH(b->cx, states[earlier].later, (NfaEdge){later, links, reached->negated});
        ARRAY_PUSH(b->cx, states[later].earlier, (NfaEdge){earlier, links, reached->negated});
    }
}

/* A leaf that can take only a first event needs no state but its entry. */
static void add_inner_states(AutomatonBuilder *b, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        reach_from(b, b->nodes.items[b->leaves[i]].next);
        EACH (reached, b->reached) {
            b->nodes.items[reached->node].is_entered = true;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        NfaNode *leaf = &b->nodes.items[b->leaves[i]];
        leaf->state = leaf->is_entered ? add_state(b, leaf->step) : NO_STATE;
    }
}

static void add_entries(AutomatonBuilder *b, uint32_t start) {
    Indexes leaves = {0};
    reach_from(b, start);
    EACH (reached, b->reached) {
        indexes_add_once(b->cx, &leaves, reached->node);
    }
    EACH (leaf, leaves) {
        uint32_t entry = add_state(b, b->nodes.items[*leaf].step);
        NfaState *state = &b->automaton->states.items[entry];
        *(b->counts_from_back ? &state->may_close : &state->may_open) = true;
        ARRAY_PUSH(b->cx, b->automaton->entries, (NfaEdge){.target = entry});
        add_edges(b, entry, &b->nodes.items[*leaf]);
    }
    ARRAY_FREE(b->cx, leaves);
}

Automaton *automaton_make(Context *cx, const Pattern *pattern, bool counts_from_back) {
    AutomatonBuilder *b = NEW(cx, AutomatonBuilder);
    Automaton *automaton = b->automaton = NEW(cx, Automaton);
    uint32_t count = leaf_count(pattern->shape);
    b->cx = cx;
    b->pattern = pattern;
    b->counts_from_back = counts_from_back;
    b->leaves = NEW_ARRAY(cx, uint32_t, count);
    uint32_t start = add_shape(b, pattern->shape, 0, add_node(b, (NfaNode){.kind = NFA_ACCEPT}));
    add_inner_states(b, count);
    add_entries(b, start);
    for (uint32_t i = 0; i < count; i++) {
        const NfaNode *leaf = &b->nodes.items[b->leaves[i]];
        if (leaf->is_entered) {
            add_edges(b, leaf->state, leaf);
        }
    }
    EACH_STEP (step, pattern->positive) {
        automaton->links_within[step] = links_of(b, (uint32_t)step, (uint32_t)step);
    }
    FREE_ARRAY(cx, b->leaves, count);
    ARRAY_FREE(cx, b->nodes);
    ARRAY_FREE(cx, b->reached);
    ARRAY_FREE(cx, b->pending);
    memory_free(cx, b, sizeof *b);
    return automaton;
}
