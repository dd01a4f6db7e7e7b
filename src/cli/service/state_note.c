#include "cli/service/state_note.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Namesake {
    uint64_t hash;
    size_t number;
} Namesake;

static uint64_t hash_of_names(const Source *source, uint64_t twins) {
    return hash_long_text(text_of(source->name),
                          hash_long_text(text_of(source->stream ? source->stream : ""), twins));
}

static int compare_namesakes(const void *left, const void *right) {
    const Namesake *a = left;
    const Namesake *b = right;
    return a->hash != b->hash ? COMPARE(a->hash, b->hash) : COMPARE(a->number, b->number);
}

Label *labels_of(Source *const *sources, size_t count) {
    Label *labels = calloc(count + 1, sizeof *labels);
    Namesake *order = calloc(count + 1, sizeof *order);
    if (!labels || !order) {
        free(labels);
        free(order);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        order[i] = (Namesake){hash_of_names(sources[i], 0), i};
    }
    qsort(order, count, sizeof *order, compare_namesakes);
    for (size_t i = 0, twins = 0; i < count; i++) {
        twins = i > 0 && order[i].hash == order[i - 1].hash ? twins + 1 : 0;
        size_t number = order[i].number;
        snprintf(labels[number].string, sizeof labels->string, "input-%016" PRIx64,
                 hash_of_names(sources[number], twins));
    }
    free(order);
    return labels;
}

static int compare_labels(const void *a, const void *b) {
    return strcmp(((const NoteEntry *)a)->label, ((const NoteEntry *)b)->label);
}

static int compare_inodes(const void *a, const void *b) {
    return COMPARE(((const NoteEntry *)a)->inode, ((const NoteEntry *)b)->inode);
}

bool note_read(Note *note, Text text) {
    size_t lines = 1;
    for (size_t i = 0; i < text.length; i++) {
        lines += text.bytes[i] == '\n';
    }
    *note = (Note){.text = strndup(text.length ? text.bytes : "", text.length),
                   .entries = calloc(lines, sizeof(NoteEntry)),
                   .orphans = calloc(lines, sizeof(NoteEntry))};
    if (!note->text || !note->entries || !note->orphans) {
        return false;
    }
    for (char *rest = note->text, *line; (line = strsep(&rest, "\n"));) {
        const char *label = strsep(&line, " ");
        if (line) {
            note->entries[note->count++] = (NoteEntry){label, line, inode_at(line), false};
        }
    }
    qsort(note->entries, note->count, sizeof *note->entries, compare_labels);
    return true;
}

void note_free(Note *note) {
    free(note->text);
    free(note->entries);
    free(note->orphans);
}

const char *note_claim(Note *note, const char *label) {
    NoteEntry *entry = bsearch(&(NoteEntry){.label = label}, note->entries, note->count,
                               sizeof *entry, compare_labels);
    if (!entry) {
        return NULL;
    }
    entry->is_claimed = true;
    return entry->position;
}

void note_gather_orphans(Note *note) {
    for (size_t i = 0; i < note->count; i++) {
        if (!note->entries[i].is_claimed) {
            note->orphans[note->orphan_count++] = note->entries[i];
        }
    }
    qsort(note->orphans, note->orphan_count, sizeof *note->orphans, compare_inodes);
}

bool note_has_orphan_in(const Note *note, Source *source) {
    NoteEntry key = {.inode = source->file.identity.st_ino};
    const NoteEntry *at =
        bsearch(&key, note->orphans, note->orphan_count, sizeof *at, compare_inodes);
    while (at && at > note->orphans && at[-1].inode == key.inode) {
        at--;
    }
    for (; at && at < note->orphans + note->orphan_count && at->inode == key.inode; at++) {
        if (source_was_at(source, at->position)) {
            return true;
        }
    }
    return false;
}
