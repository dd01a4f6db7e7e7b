/* A HAVING on the length of a step, under SLIDE, is a tighter count for the search. */
#include "frontend/ensue/compiler.h"

/* Each count is a state of the automaton, and so a node for each event. */
enum { LONGEST_FOLDED = 1000 };

static uint32_t step_measured(const Compiler *c, const Rule *rule, const Node *node) {
    const Binding *binding =
        node->kind == NODE_NAME ? scope_find(scope_of(c, rule), node->name) : NULL;
    const Export *export = binding && binding->kind == BINDING_SLOT
                               ? export_in_slot(rule->pattern, binding->index)
                               : NULL;
    if (export && export->kind == EXPORT_LENGTH) {
        return export->step;
    }
    bool is_length = node_calls(node, "len") && node->children.count == 1;
    return is_length ? step_in_scope(c, rule, child_of(node, 0)) : NO_STEP;
}

static bool fold_bound(Compiler *c, Rule *rule, const Node *node) {
    if (node->kind != NODE_COMPARE || node->variant == UNEQUAL) {
        return false;
    }
    bool is_mirrored = step_measured(c, rule, child_of(node, 0)) == NO_STEP;
    uint32_t number = step_measured(c, rule, child_of(node, is_mirrored));
    const Node *other = child_of(node, !is_mirrored);
    if (number == NO_STEP || (other->kind != NODE_VALUE && !constant_named(c, other))) {
        return false;
    }
    Value bound = constant_value(c, other);
    if (bound.kind != VALUE_INTEGER || bound.integer < 1 || bound.integer > LONGEST_FOLDED) {
        return false;
    }
    Step *step = &rule->pattern->steps.items[number];
    Comparison comparison =
        is_mirrored ? comparison_mirrored(node->variant) : (Comparison)node->variant;
    uint32_t shortest = comparison & LESS ? 0 : (uint32_t)bound.integer + !(comparison & EQUAL);
    uint32_t longest =
        comparison & GREATER ? UNBOUNDED : (uint32_t)bound.integer - !(comparison & EQUAL);
    shortest = MAX(shortest, step->shortest);
    longest = MIN(longest, step->longest);
    if (longest < MAX(shortest, 1)) {
        return false;
    }
    step->shortest = shortest;
    step->longest = longest;
    return true;
}

Nodes fold_lengths(Compiler *c, Rule *rule, Node *condition) {
    Nodes parts = {0};
    Nodes rest = {0};
    if (!rule->pattern || !rule->pattern->slide || !rule->pattern->is_ordered ||
        rule->stages.count > 0 || needs_window(condition)) {
        ARRAY_PUSH(c->cx, rest, condition);
        return rest;
    }
    split_conjunction(c, condition, &parts);
    EACH (part, parts) {
        if (!fold_bound(c, rule, *part)) {
            ARRAY_PUSH(c->cx, rest, *part);
        }
    }
    return rest;
}
