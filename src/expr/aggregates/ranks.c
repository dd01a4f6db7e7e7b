#include "expr/aggregates/ranks.h"

#include "value/identity.h"

#include <assert.h>

struct Ranks {
    Value number;
    Ranks *sides[2];
    uint64_t copies, total;
    uint64_t priority;
};

static uint64_t total_of(const Ranks *node) {
    return node ? node->total : 0;
}

/* Lifts the child on `side` above its parent. */
static void rotate(Ranks **link, int side) {
    Ranks *parent = *link;
    Ranks *child = parent->sides[side];
    parent->sides[side] = child->sides[!side];
    child->sides[!side] = parent;
    child->total = parent->total;
    parent->total = parent->copies + total_of(parent->sides[0]) + total_of(parent->sides[1]);
    *link = child;
}

static void add_copies(Context *cx, Ranks **root, Value number, uint64_t copies) {
    Ranks *node = *root;
    if (!node) {
        node = memory_allocate(cx, sizeof *node);
        /* Hashed twice, since once leaves evenly spaced numbers in a pattern. */
        *node = (Ranks){number,
                        {NULL, NULL},
                        copies,
                        copies,
                        hash_word(hash_word((uint64_t)number.integer, cx->hash_seed), 0)};
        *root = node;
        return;
    }
    int order = identity_sign(number, node->number);
    node->total += copies;
    if (order == 0) {
        node->copies += copies;
        return;
    }
    add_copies(cx, &node->sides[order > 0], number, copies);
    if (node->sides[order > 0]->priority > node->priority) {
        rotate(root, order > 0);
    }
}

void ranks_add(Context *cx, Ranks **root, Value number) {
    add_copies(cx, root, number, 1);
}

void ranks_remove(Context *cx, Ranks **root, Value number) {
    for (int order; (order = identity_sign(number, (*root)->number));
         root = &(*root)->sides[order > 0]) {
        (*root)->total--;
    }
    Ranks *node = *root;
    node->total--;
    if (--node->copies > 0) {
        return;
    }
    while (node->sides[0] && node->sides[1]) {
        int side = node->sides[1]->priority > node->sides[0]->priority;
        rotate(root, side);
        root = &(*root)->sides[!side];
    }
    *root = node->sides[!node->sides[0]];
    memory_free(cx, node, sizeof *node);
}

Value ranks_at(const Ranks *root, uint64_t rank) {
    const Ranks *node = root;
    assert(rank < total_of(root));
    for (;;) {
        uint64_t below = total_of(node->sides[0]);
        if (rank >= below && rank < below + node->copies) {
            return node->number;
        }
        bool is_above = rank >= below;
        rank -= is_above ? below + node->copies : 0;
        node = node->sides[is_above];
    }
}

void ranks_destroy(Context *cx, Ranks *root) {
    if (root) {
        ranks_destroy(cx, root->sides[0]);
        ranks_destroy(cx, root->sides[1]);
        memory_free(cx, root, sizeof *root);
    }
}

static void save_in_order(Ranks *node, Snapshot *s) {
    for (; node; node = node->sides[1]) {
        save_in_order(node->sides[0], s);
        SNAPSHOT(s, node->copies);
        snapshot_value(s, &node->number);
    }
}

/* Each number follows how many copies of it there are, and no copies mark the end. */
void ranks_serialize(Ranks **root, Snapshot *s) {
    save_in_order(*root, s);
    for (uint64_t copies; (copies = (uint64_t)snapshot_number(s, 0)) > 0;) {
        Value number;
        snapshot_value(s, &number);
        add_copies(s->cx, root, number, copies);
    }
}
