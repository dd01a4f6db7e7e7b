/* Shows peer_weka.py what the command does not: one variable's gain ratio, and its tree's leaves.
 * It reads lines of a value and a class, 0 or 1. With an argument, the values are categories. */
#include "tools/learn/search/gain.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words) {
    (void)words;
    Context cx;
    context_init(&cx);
    Examples examples = {0};
    for (char line[128], *rest; fgets(line, sizeof line, stdin);) {
        double value = strtod(line, &rest);
        ARRAY_PUSH(&cx, examples, (Example){value, strtol(rest, NULL, 10) == 1});
    }
    examples_sort(&examples);
    Leaves leaves = {0};
    printf("%.9f\n", (count > 1 ? gain_of_categories : gain_of_numbers)(&examples).ratio);
    (count > 1 ? tree_of_categories : tree_of_numbers)(&cx, &examples, &leaves);
    EACH (leaf, leaves) {
        printf("%d %u\n", leaf->is_positive, leaf->end - leaf->first);
    }
    context_destroy(&cx);
    return 0;
}
