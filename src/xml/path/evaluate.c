/* Runs operations, each as one loop over a batch. */
#include "xml/path/query.h"
#include "xml/path/xpath_value.h"

enum { NUMBERS_AT_ONCE = 8 };

static const Operation *left_of(XmlQuery *query, const Operation *op) {
    return xml_result(query, op->is.left);
}

static const Operation *right_of(XmlQuery *query, const Operation *op) {
    return xml_result(query, op->is.right);
}

static const Operation *context_of(XmlQuery *query, const Operation *op) {
    return xml_result(query, op->is.context);
}

static Owned *room_for(XmlQuery *query, Operation *op, size_t count) {
    ARRAY_RESERVE(query->cx, op->owned, count + 1);
    return op->owned.items;
}

/* Makes `op` true for the owners from 0 to `total` for which `test`, which sees `i`, is. */
#define KEEP_OWNERS_WHERE(query, op, total, test)                \
    do {                                                         \
        uint32_t tried = (total);                                \
        Owned *out = room_for(query, op, tried);                 \
        for (uint32_t i = 0; i < tried; i++) {                   \
            out->owner = i;                                      \
            out += (bool)(test);                                 \
        }                                                        \
        (op)->owned.count = (uint32_t)(out - (op)->owned.items); \
    } while (false)

static double number_at(const Operation *op, uint32_t owner) {
    return op->numbers.items[owner & op->mask];
}

static Text string_at(const Operation *op, uint32_t owner) {
    return op->strings.items[owner & op->mask];
}

static void keep_owner(XmlQuery *query, Operation *op, uint32_t owner) {
    if (op->owned.count == 0 || ARRAY_LAST(op->owned).owner != owner) {
        ARRAY_PUSH(query->cx, op->owned, (Owned){.owner = owner});
    }
}

static void filter(XmlQuery *query, Operation *op) {
    const Operation *nodes = left_of(query, op);
    if (nodes->owned.count == 0) {
        return;
    }
    const Operation *test = right_of(query, op);
    Owned *out = room_for(query, op, op->owned.count = test->owned.count);
    EACH (passed, test->owned) {
        *out++ = nodes->owned.items[passed->owner];
    }
}

/* The two were filtered from the same nodes, so they are in one order. */
static void intersect_nodes(XmlQuery *query, Operation *op) {
    const Operation *a = left_of(query, op);
    const Operation *b = right_of(query, op);
    const XmlNode *nodes = query->scanner->tree.nodes.items;
    uint32_t j = 0;
    EACH (x, a->owned) {
        const Owned *y = b->owned.items;
        while (j < b->owned.count &&
               (y[j].owner != x->owner ? y[j].owner < x->owner
                                       : nodes[y[j].node].start < nodes[x->node].start)) {
            j++;
        }
        if (j < b->owned.count && y[j].owner == x->owner && y[j].node == x->node) {
            ARRAY_PUSH(query->cx, op->owned, *x);
        }
    }
}

static void join(XmlQuery *query, Operation *op, uint32_t owners) {
    const Operation *a = left_of(query, op);
    bool is_or = op->is.kind == DO_OR;
    if (a->owned.count == (is_or ? owners : 0)) {
        KEEP_OWNERS_WHERE(query, op, a->owned.count, true);
        return;
    }
    const Operation *b = right_of(query, op);
    Owned *out = room_for(query, op, owners);
    for (uint32_t i = 0, j = 0; i < a->owned.count || j < b->owned.count;) {
        uint32_t x = i < a->owned.count ? a->owned.items[i].owner : owners;
        uint32_t y = j < b->owned.count ? b->owned.items[j].owner : owners;
        out[op->owned.count].owner = MIN(x, y);
        op->owned.count += is_or || x == y;
        i += x <= y;
        j += y <= x;
    }
}

/* Whether the owner is the next of a boolean's, which `*next` then passes. */
static bool take_owner(const Operation *truths, uint32_t *next, uint32_t owner) {
    bool is_there = *next < truths->owned.count && truths->owned.items[*next].owner == owner;
    *next += is_there;
    return is_there;
}

typedef double Pair __attribute__((vector_size(VECTOR_SIZE)));

ALWAYS_INLINE Flags pair_passes(const double *numbers, Comparison comparison, double constant) {
    Pair pair = (Pair)bytes_at((const char *)numbers);
    return (Flags)(comparison == EQUAL     ? pair == constant
                   : comparison == LESS    ? pair < constant
                   : comparison == GREATER ? pair > constant
                   : comparison == UNEQUAL ? pair != constant
                   : comparison & LESS     ? pair <= constant
                                           : pair >= constant);
}

/* The usual predicate. Few numbers pass it, so they are first tried eight at a time. */
ALWAYS_INLINE void keep_numbers(XmlQuery *query, Operation *op, const Operation *a,
                                Comparison comparison, double constant) {
    const double *numbers = a->numbers.items;
    uint32_t count = a->numbers.count;
    Owned *out = room_for(query, op, count);
    for (uint32_t first = 0; first < count; first += NUMBERS_AT_ONCE) {
        Flags any = {0};
        for (uint32_t i = 0; i < NUMBERS_AT_ONCE; i += 2) {
            any |= pair_passes(numbers + first + i, comparison, constant);
        }
        for (uint32_t i = first; UNLIKELY(bits_of(any)) && i < MIN(first + NUMBERS_AT_ONCE, count);
             i++) {
            out->owner = i;
            out += bits_of(pair_passes(numbers + i, comparison, constant)) & 1;
        }
    }
    op->owned.count = (uint32_t)(out - op->owned.items);
}

/* A number for the first bytes of a string, so that strings are sifted as numbers are. */
static double start_of(Text string, size_t length) {
    uint64_t start = 0;
    for (size_t i = 0; i < MIN(string.length, length); i++) {
        start = start << 8 | (unsigned char)string.bytes[i];
    }
    return (double)(int64_t)start;
}

static void keep_strings(XmlQuery *query, Operation *op, Text constant, bool is_prefix) {
    const Operation *strings = left_of(query, op);
    const Operation *starts = xml_result(query, op->starts);
    keep_numbers(query, op, starts, EQUAL, start_of(constant, starts->is.variant));
    uint32_t count = 0;
    EACH (each, op->owned) {
        Text string = strings->strings.items[each->owner];
        op->owned.items[count] = *each;
        count += is_prefix ? text_starts_with(string, constant) : text_equal(string, constant);
    }
    op->owned.count = count;
}

/* From the places of some nodes to their owners. */
static void keep_their_owners(Operation *op, const Owned *nodes) {
    uint32_t count = 0;
    EACH (each, op->owned) {
        uint32_t owner = nodes[each->owner].owner;
        if (count == 0 || op->owned.items[count - 1].owner != owner) {
            op->owned.items[count++].owner = owner;
        }
    }
    op->owned.count = count;
}

static void search(XmlQuery *query, Operation *op, const Operation *a, const Operation *b,
                   uint32_t owners) {
    if (op->starts) {
        keep_strings(query, op, string_at(b, 0), true);
        return;
    }
    KEEP_OWNERS_WHERE(query, op, owners,
                      op->is.variant ? text_starts_with(string_at(a, i), string_at(b, i))
                                     : text_find(string_at(a, i), string_at(b, i)) != NULL);
}

static void compare(XmlQuery *query, Operation *op) {
    const Operation *a = left_of(query, op);
    const Operation *compared = context_of(query, a);
    if (compared->owned.count == 0) {
        return;
    }
    const Operation *b = right_of(query, op);
    const Owned *nodes = op->is.kind == DO_COMPARE_NODES ? compared->owned.items : NULL;
    Comparison comparison = op->is.variant;
    if (a->type == TYPE_NUMBER && a->mask && !b->mask) {
        double constant = number_at(b, 0);
        comparison == EQUAL     ? keep_numbers(query, op, a, EQUAL, constant)
        : comparison == LESS    ? keep_numbers(query, op, a, LESS, constant)
        : comparison == GREATER ? keep_numbers(query, op, a, GREATER, constant)
                                : keep_numbers(query, op, a, comparison, constant);
    } else if (op->starts) {
        keep_strings(query, op, string_at(b, 0), false);
    } else {
        KEEP_OWNERS_WHERE(
            query, op, compared->owned.count,
            a->type == TYPE_NUMBER
                ? xpath_numbers_compare(comparison, number_at(a, i),
                                        number_at(b, nodes ? nodes[i].owner : i))
                : text_equal(string_at(a, i), string_at(b, nodes ? nodes[i].owner : i)) ==
                      (comparison == EQUAL));
    }
    if (nodes) {
        keep_their_owners(op, nodes);
    }
}

/* How many nodes from `first` on belong to the owner. */
static uint32_t run_length(const Operation *nodes, uint32_t first, uint32_t owner) {
    uint32_t end = first;
    while (end < nodes->owned.count && nodes->owned.items[end].owner == owner) {
        end++;
    }
    return end - first;
}

static void compare_sets(XmlQuery *query, Operation *op, uint32_t owners) {
    const Operation *a = left_of(query, op);
    const Operation *b = right_of(query, op);
    for (uint32_t owner = 0, i = 0, j = 0; owner < owners; owner++) {
        uint32_t m = run_length(context_of(query, a), i, owner);
        uint32_t n = run_length(context_of(query, b), j, owner);
        if (xpath_sets_compare(op->is.variant, a->strings.items + i, m, b->strings.items + j, n,
                               query->arena)) {
            keep_owner(query, op, owner);
        }
        i += m;
        j += n;
    }
}

static void give_boolean(XmlQuery *query, Operation *op, uint32_t owners) {
    if (op->is.kind == DO_OR || op->is.kind == DO_AND) {
        join(query, op, owners);
        return;
    }
    if (op->is.kind == DO_COMPARE || op->is.kind == DO_COMPARE_NODES) {
        compare(query, op);
        return;
    }
    const Operation *a = left_of(query, op);
    const Operation *b = right_of(query, op);
    uint32_t next = 0;
    switch (op->is.kind) {
    case DO_EXISTS:
        EACH (each, a->owned) {
            keep_owner(query, op, each->owner);
        }
        break;
    case DO_TRUTH:
        KEEP_OWNERS_WHERE(query, op, owners,
                          a->type == TYPE_NUMBER ? xpath_is_true(number_at(a, i))
                                                 : string_at(a, i).length > 0);
        break;
    case DO_NOT:
        KEEP_OWNERS_WHERE(query, op, owners, !take_owner(a, &next, i));
        break;
    case DO_COMPARE_SETS:
        compare_sets(query, op, owners);
        break;
    default:
        search(query, op, a, b, owners);
    }
}

static void give_numbers(XmlQuery *query, Operation *op, uint32_t owners) {
    const Operation *a = left_of(query, op);
    const Operation *b = right_of(query, op);
    bool is_constant = op->is.kind == DO_NUMBER ||
                       (op->is.kind == DO_CALCULATE && !a->mask && !b->mask) ||
                       (op->is.kind == DO_TO_NUMBER && !a->mask);
    op->mask = is_constant ? 0 : UINT32_MAX;
    uint32_t count = op->numbers.count = is_constant ? 1 : owners;
    ARRAY_RESERVE(query->cx, op->numbers, (size_t)count + NUMBERS_AT_ONCE);
    double *numbers = op->numbers.items;
    memset(numbers + count, 0, NUMBERS_AT_ONCE * sizeof *numbers);
    if (op->is.kind == DO_NUMBER) {
        *numbers = op->is.number;
    } else if (op->is.kind == DO_RANK) {
        xml_rank(query, op);
    } else if (op->is.kind == DO_CALCULATE) {
        for (uint32_t i = 0; i < count; i++) {
            numbers[i] = xpath_calculate(op->is.variant, number_at(a, i), number_at(b, i));
        }
    } else if (a->type == TYPE_STRING) {
        for (uint32_t i = 0; i < count; i++) {
            numbers[i] = op->is.kind == DO_START ? start_of(string_at(a, i), op->is.variant)
                                                 : xpath_number_of(string_at(a, i));
        }
    } else {
        /* A sum, a count, or a boolean, which is the count of its owner. */
        const Operation *counted = op->is.kind == DO_SUM ? context_of(query, a) : a;
        memset(numbers, 0, count * sizeof *numbers);
        for (uint32_t i = 0; i < counted->owned.count; i++) {
            numbers[counted->owned.items[i].owner] += op->is.kind == DO_SUM ? number_at(a, i) : 1;
        }
    }
}

static void give_strings(XmlQuery *query, Operation *op, uint32_t owners) {
    const Operation *a = op->is.kind == DO_TEXT ? context_of(query, op) : left_of(query, op);
    const XmlTree *tree = &query->scanner->tree;
    op->mask = op->is.kind == DO_STRING ? 0 : UINT32_MAX;
    ARRAY_RESERVE(query->cx, op->strings, (size_t)owners + 1);
    op->strings.count = owners;
    Text *strings = op->strings.items;
    if (op->is.kind == DO_STRING) {
        *strings = query->strings.items[op->is.name];
        return;
    }
    for (uint32_t i = 0, next = 0; i < owners; i++) {
        if (a->type == TYPE_NODES) {
            uint32_t count = op->is.kind == DO_TEXT ? 1 : run_length(a, next, i);
            strings[i] = count > 0
                             ? xml_node_text(tree, &tree->nodes.items[a->owned.items[next].node],
                                             query->arena)
                             : text_of("");
            next += count;
        } else {
            strings[i] = a->type == TYPE_NUMBER ? xpath_text_of(number_at(a, i), query->arena)
                                                : xpath_text_of_truth(take_owner(a, &next, i));
        }
    }
}

static void give_nodes(XmlQuery *query, Operation *op) {
    const XmlTree *tree = &query->scanner->tree;
    if (op->is.kind == DO_STEP) {
        xml_take_step(query, op);
    } else if (op->is.kind == DO_FILTER) {
        filter(query, op);
    } else if (op->is.kind == DO_BOTH) {
        intersect_nodes(query, op);
    } else {
        const Operation *context = op->is.kind == DO_SELF ? context_of(query, op) : NULL;
        uint32_t count = context ? context->owned.count : tree->documents.count;
        Owned *out = room_for(query, op, op->owned.count = count);
        for (uint32_t i = 0; i < count; i++) {
            out[i] =
                (Owned){i, context ? context->owned.items[i].node : tree->documents.items[i].node};
        }
    }
}

const Operation *xml_result(XmlQuery *query, uint32_t number) {
    Operation *op = &query->operations.items[number];
    if (op->batch != query->scanner->batch) {
        op->batch = query->scanner->batch;
        op->owned.count = 0;
        op->mask = UINT32_MAX;
        if (op->type == TYPE_NODES) {
            give_nodes(query, op);
        } else {
            (op->type == TYPE_BOOLEAN ? give_boolean
             : op->type == TYPE_NUMBER
                 ? give_numbers
                 : give_strings)(query, op, context_of(query, op)->owned.count);
        }
    }
    return op;
}
