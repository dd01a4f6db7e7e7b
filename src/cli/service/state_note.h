/* The host's note in a checkpoint: lines of a label, a blank and a position. */
#ifndef CLI_SERVICE_STATE_NOTE_H
#define CLI_SERVICE_STATE_NOTE_H

#include "connect/source.h"

typedef struct NoteEntry {
    const char *label, *position;
    uint64_t inode; /* of the file that the position is in, or 0 */
    bool is_claimed;
} NoteEntry;

typedef struct Note {
    char *text;
    NoteEntry *entries; /* by label */
    NoteEntry *orphans; /* by inode: those that were not claimed when they were gathered */
    size_t count, orphan_count;
} Note;

/* An input is known by its names, and by how many before it have the same. Gives a label for each,
 * from malloc, or null. */
typedef struct Label {
    char string[sizeof "input-0123456789abcdef"];
} Label;

Label *labels_of(Source *const *sources, size_t count);

bool note_read(Note *note, Text text); /* false if there is no memory */
void note_free(Note *note);

/* The position under a label, or null. */
const char *note_claim(Note *note, const char *label);

/* Once all inputs have claimed theirs. The second says whether the note has a place in this file,
 * under a name that no input has. */
void note_gather_orphans(Note *note);
bool note_has_orphan_in(const Note *note, Source *source);

#endif
