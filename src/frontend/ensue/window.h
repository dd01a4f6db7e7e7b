/* Where windows count from, which depends on how their durations are written. */
#ifndef FRONTEND_ENSUE_WINDOW_H
#define FRONTEND_ENSUE_WINDOW_H

#include "frontend/ensue/compiler.h"

bool ends_in_weeks(Text written);
bool is_written_in_weeks(const Compiler *c, const Node *duration);

/* `slide` may be null. */
Time hopping_origin(Compiler *c, const Node *within, const Node *slide);

#endif
