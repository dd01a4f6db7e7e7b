/* The path to the records inside a wrapper, such as data.items. */
#ifndef FORMATS_JSON_JSON_PATH_H
#define FORMATS_JSON_JSON_PATH_H

#include "base/arena.h"
#include "base/text.h"

/* The start of the path that a key stands for, in any case: one step, or several if the key has
 * dots. Its bytes are null if there is none. */
Text json_path_step(Text path, Text key);

/* Whether the key is among the members that start the text, which may be cut short. */
bool json_members_have_key(Text members, Text key);

/* Whether a key of the object stands for the start of the path. */
bool json_path_starts_in(Text path, Text object);

/* The path to the largest array of objects in an object, which may be cut short; or null. */
const char *json_path_to_records(Text object, Arena *arena);

#endif
