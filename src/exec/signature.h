/* Says whether a rule is still the one whose state was saved. A signature goes by what the rule was
 * compiled to, with names in place of numbers, so layout, comments and other rules do not count.
 * Nor do the contents of lists and maps, so that a table from load() can change under a running
 * rule. */
#ifndef EXEC_SIGNATURE_H
#define EXEC_SIGNATURE_H

#include "base/buffer.h"
#include "ir/program.h"

/* Both are stored in checkpoints, so what they are made from is part of that format. */
uint64_t signature_of_rule(Context *cx, const Program *program, const Rule *rule);
uint64_t signature_of_column(Context *cx, const Program *program, const Pattern *pattern,
                             uint32_t column);

/* The name of a field; or for a path of QLMXS, which has none, what it is made of. */
Text signature_of_field(Arena *arena, const Program *program, uint32_t field);

#endif
