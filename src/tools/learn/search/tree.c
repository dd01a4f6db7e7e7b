/* Quinlan's C4.5 for one variable, with its usual settings: two examples to a leaf, the penalty of
 * release 8 for choosing a cut, and pruning at a confidence of 25% that may raise a subtree. */
#include "tools/learn/search/gain.h"

#include <math.h>

enum { MIN_IN_LEAF = 2, MAX_ASKED_OF_CUT = 25, MAX_DEPTH = 64, LEAF = 0 };

static const double confidence = 0.25;
static const double normal_deviate = 0.6744897501960817; /* that is passed with that chance */
static const double indifference = 0.1; /* errors by which a smaller tree may be worse */

typedef struct TreeNode {
    uint32_t cut;         /* the first example that goes right */
    uint32_t left, right; /* LEAF, or a fork's number from 1 */
} TreeNode;

typedef struct DecisionTree {
    Context *cx;
    const Example *examples;
    ARRAY(TreeNode) forks;
} DecisionTree;

static double errors_of(Classes classes) {
    return MIN(classes.positive, classes.negative);
}

/* The upper limit of the errors that a leaf would make on as many new examples. */
static double feared_errors(Classes classes) {
    double count = classes_size(classes);
    double errors = errors_of(classes);
    if (errors == 0) {
        return count > 0 ? count * (1 - pow(confidence, 1 / count)) : 0;
    }
    double z = normal_deviate;
    double rate = (errors + 0.5) / count;
    return count *
           (rate + z * z / (2 * count) +
            z * sqrt(rate * (1 - rate) / count + z * z / (4 * count * count))) /
           (1 + z * z / count);
}

static Classes classes_between(const DecisionTree *tree, uint32_t first, uint32_t end) {
    return classes_of(tree->examples + first, tree->examples + end);
}

static double sum_over_leaves(const DecisionTree *tree, uint32_t node, uint32_t first, uint32_t end,
                              double (*measure)(Classes)) {
    if (node == LEAF) {
        return measure(classes_between(tree, first, end));
    }
    TreeNode fork = tree->forks.items[node - 1];
    return sum_over_leaves(tree, fork.left, first, fork.cut, measure) +
           sum_over_leaves(tree, fork.right, fork.cut, end, measure);
}

static uint32_t grow(DecisionTree *tree, uint32_t first, uint32_t end, uint32_t depth) {
    double count = end - first;
    double least = MIN(MAX(count / 20, MIN_IN_LEAF), MAX_ASKED_OF_CUT);
    BinaryCut cut = best_cut(tree->examples + first, tree->examples + end, least);
    if (!cut.at || cut.bits <= log2(cut.rival_count) / count || depth == MAX_DEPTH) {
        return LEAF;
    }
    TreeNode fork = {.cut = (uint32_t)(cut.at - tree->examples)};
    fork.left = grow(tree, first, fork.cut, depth + 1);
    fork.right = grow(tree, fork.cut, end, depth + 1);
    ARRAY_PUSH(tree->cx, tree->forks, fork);
    bool is_better = sum_over_leaves(tree, tree->forks.count, first, end, errors_of) <
                     errors_of(classes_between(tree, first, end));
    return is_better ? tree->forks.count : LEAF;
}

static uint32_t prune(DecisionTree *tree, uint32_t node, uint32_t first, uint32_t end) {
    if (node == LEAF) {
        return LEAF;
    }
    TreeNode *fork = &tree->forks.items[node - 1];
    fork->left = prune(tree, fork->left, first, fork->cut);
    fork->right = prune(tree, fork->right, fork->cut, end);
    uint32_t larger = fork->cut - first > end - fork->cut ? fork->left : fork->right;
    double as_it_is = sum_over_leaves(tree, node, first, end, feared_errors);
    double as_branch = sum_over_leaves(tree, larger, first, end, feared_errors);
    if (feared_errors(classes_between(tree, first, end)) <=
        MIN(as_it_is, as_branch) + indifference) {
        return LEAF;
    }
    return as_branch <= as_it_is + indifference ? prune(tree, larger, first, end) : node;
}

static void list_leaves(const DecisionTree *tree, uint32_t node, uint32_t first, uint32_t end,
                        Leaves *leaves) {
    if (node == LEAF) {
        Classes classes = classes_between(tree, first, end);
        ARRAY_PUSH(tree->cx, *leaves, (Leaf){first, end, classes.positive > classes.negative});
        return;
    }
    TreeNode fork = tree->forks.items[node - 1];
    list_leaves(tree, fork.left, first, fork.cut, leaves);
    list_leaves(tree, fork.right, fork.cut, end, leaves);
}

void tree_of_numbers(Context *cx, const Examples *examples, Leaves *leaves) {
    DecisionTree tree = {cx, .examples = examples->items};
    if (examples->count > 0) {
        uint32_t root = prune(&tree, grow(&tree, 0, examples->count, 0), 0, examples->count);
        list_leaves(&tree, root, 0, examples->count, leaves);
    }
    ARRAY_FREE(cx, tree.forks);
}

void tree_of_categories(Context *cx, const Examples *examples, Leaves *leaves) {
    DecisionTree tree = {cx, .examples = examples->items};
    uint32_t leaves_before = leaves->count;
    uint32_t large_enough = 0;
    double errors = 0;
    double feared = 0;
    for (uint32_t first = 0, end; first < examples->count; first = end) {
        end = (uint32_t)(end_of_equals(tree.examples + first, tree.examples + examples->count) -
                         tree.examples);
        large_enough += end - first >= MIN_IN_LEAF;
        errors += errors_of(classes_between(&tree, first, end));
        feared += feared_errors(classes_between(&tree, first, end));
        list_leaves(&tree, LEAF, first, end, leaves);
    }
    if (examples->count == 0) {
        return;
    }
    Classes all = classes_between(&tree, 0, examples->count);
    if (large_enough < 2 || errors >= errors_of(all) ||
        feared_errors(all) <= feared + indifference) {
        leaves->count = leaves_before;
        list_leaves(&tree, LEAF, 0, examples->count, leaves);
    }
}
