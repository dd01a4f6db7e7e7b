/* A list with an entry on each line, such as the addresses to watch for. */
#ifndef FORMATS_LINE_LIST_H
#define FORMATS_LINE_LIST_H

#include "value/value.h"

/* Gives the lines, trimmed, without the blank ones and those that start with #. False if the text
 * is a table of several columns. */
bool line_list_read(Arena *arena, const char *name, Text text, Value *list);

#endif
