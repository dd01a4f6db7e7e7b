/* What one variable says about a class of two values: its gain ratio, and a C4.5 tree. */
#ifndef TOOLS_LEARN_SEARCH_GAIN_H
#define TOOLS_LEARN_SEARCH_GAIN_H

#include "base/array.h"

typedef struct Example {
    double value; /* a number, or that of a category */
    bool is_positive;
} Example;

typedef ARRAY(Example) Examples;

typedef struct Classes {
    double positive, negative;
} Classes;

typedef struct Gain {
    double bits;  /* for each example */
    double ratio; /* of that to the information in the variable itself */
} Gain;

/* A run of sorted examples that a tree puts in one leaf. */
typedef struct Leaf {
    uint32_t first, end;
    bool is_positive;
} Leaf;

typedef ARRAY(Leaf) Leaves;

void examples_sort(Examples *examples);
Classes classes_of(const Example *first, const Example *end);

/* The entropy in bits, times the number of examples. */
double classes_information(Classes classes);

/* These take sorted examples. Numbers are first cut into intervals, by Fayyad and Irani's rule. */
Gain gain_of_numbers(const Examples *examples);
Gain gain_of_categories(const Examples *examples);

/* These add the leaves of the pruned tree, in order. */
void tree_of_numbers(Context *cx, const Examples *examples, Leaves *leaves);
void tree_of_categories(Context *cx, const Examples *examples, Leaves *leaves);

/* The cut that leaves least information, among those between unequal values that have `least`
 * examples on each side. `at` is null if there is none. */
typedef struct BinaryCut {
    const Example *at;
    Classes below, above;
    double bits; /* gained, for each example */
    uint32_t rival_count;
} BinaryCut;

BinaryCut best_cut(const Example *first, const Example *end, double least);

/* The end of the run of examples that have the value of the first. */
static inline const Example *end_of_equals(const Example *first, const Example *end) {
    const Example *at = first;
    while (at < end && at->value == first->value) {
        at++;
    }
    return at;
}

static inline double classes_size(Classes classes) {
    return classes.positive + classes.negative;
}

#endif
