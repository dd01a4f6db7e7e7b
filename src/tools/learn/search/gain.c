#include "tools/learn/search/gain.h"

#include <math.h>

static int example_order(const void *a, const void *b) {
    return COMPARE(((const Example *)a)->value, ((const Example *)b)->value);
}

void examples_sort(Examples *examples) {
    ARRAY_SORT(*examples, example_order);
}

Classes classes_of(const Example *first, const Example *end) {
    Classes classes = {0};
    for (const Example *example = first; example < end; example++) {
        classes.positive += example->is_positive;
        classes.negative += !example->is_positive;
    }
    return classes;
}

static double weighted_log(double count) {
    return count > 0 ? count * log2(count) : 0;
}

double classes_information(Classes classes) {
    return weighted_log(classes_size(classes)) - weighted_log(classes.positive) -
           weighted_log(classes.negative);
}

BinaryCut best_cut(const Example *first, const Example *end, double least) {
    const double rounding = 1e-9;
    Classes all = classes_of(first, end);
    double information = classes_information(all);
    Classes below = {0};
    BinaryCut best = {0};
    for (const Example *at = first + 1; at < end; at++) {
        below.positive += at[-1].is_positive;
        below.negative += !at[-1].is_positive;
        if (at[-1].value == at->value || (double)MIN(at - first, end - at) < least) {
            continue;
        }
        Classes above = {all.positive - below.positive, all.negative - below.negative};
        double bits = (information - classes_information(below) - classes_information(above)) /
                      classes_size(all);
        best.rival_count++;
        if (bits > best.bits + rounding) {
            best = (BinaryCut){at, below, above, bits, best.rival_count};
        }
    }
    return best;
}

/* The sums over the parts into which a variable divides the examples. */
typedef struct Division {
    double information, weighted_logs;
} Division;

static void add_part(Division *division, Classes part) {
    division->information += classes_information(part);
    division->weighted_logs += weighted_log(classes_size(part));
}

static Gain gain_of_division(const Examples *examples, Division division) {
    double count = examples->count;
    double gained =
        classes_information(classes_of(examples->items, examples->items + examples->count)) -
        division.information;
    double own = weighted_log(count) - division.weighted_logs;
    return own > 0 ? (Gain){gained / count, gained / own} : (Gain){0};
}

static double kinds_times_entropy(Classes classes) {
    return ((classes.positive > 0) + (classes.negative > 0)) * classes_information(classes) /
           classes_size(classes);
}

/* A cut is made if it saves more than it takes to describe. */
static void add_intervals(Division *division, const Example *first, const Example *end) {
    Classes all = classes_of(first, end);
    BinaryCut cut = best_cut(first, end, 1);
    if (cut.at && cut.bits * classes_size(all) >
                      log2(cut.rival_count) + log2(3 * 3 - 2) - kinds_times_entropy(all) +
                          kinds_times_entropy(cut.below) + kinds_times_entropy(cut.above)) {
        add_intervals(division, first, cut.at);
        add_intervals(division, cut.at, end);
    } else {
        add_part(division, all);
    }
}

Gain gain_of_numbers(const Examples *examples) {
    Division division = {0};
    if (examples->count == 0) {
        return (Gain){0};
    }
    add_intervals(&division, examples->items, examples->items + examples->count);
    return gain_of_division(examples, division);
}

Gain gain_of_categories(const Examples *examples) {
    Division division = {0};
    if (examples->count == 0) {
        return (Gain){0};
    }
    const Example *end = examples->items + examples->count;
    for (const Example *first = examples->items, *next; first < end; first = next) {
        next = end_of_equals(first, end);
        add_part(&division, classes_of(first, next));
    }
    return gain_of_division(examples, division);
}
