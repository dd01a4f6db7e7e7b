/* Runs rules on a file whole; in small pieces, with a new engine loaded from a checkpoint for each;
 * and, with `all`, a byte at a time and cut in two at every offset. Each is done by pulling and by
 * pushing. It prints the rows and the rejects of the first run, and fails if any other differs.
 *
 * Usage: cut_everywhere all|reloads RULES FILE [OPTION[=VALUE]]... */
#include "memory_host.h"

#include <stdlib.h>

enum { LONGEST_FILE = 1 << 20, RELOADS = 40 };

static Text read_whole(const char *path, char *bytes) {
    FILE *file = fopen(path, "rb");
    size_t length = file ? fread(bytes, 1, LONGEST_FILE, file) : LONGEST_FILE;
    if (length == LONGEST_FILE) {
        fprintf(stderr, "%s is missing or too long\n", path);
        exit(2);
    }
    fclose(file);
    return (Text){bytes, length};
}

/* Rows are held back and rejects are not, so they are kept apart. */
static char *outcome(Trial trial) {
    char *rows, *rejects;
    size_t rows_length, rejects_length;
    trial.rows = open_memstream(&rows, &rows_length);
    trial.rejects = open_memstream(&rejects, &rejects_length);
    TrialResult result = trial_run(&trial);
    fclose(trial.rejects);
    fputs(rejects, trial.rows);
    if (result.status == ENSUE_FAILED || result.status == ENSUE_REFUSED) {
        fprintf(trial.rows, "%s\n", result.message);
    }
    fclose(trial.rows);
    free(rejects);
    return rows;
}

static bool agrees(const char *whole, Trial trial, size_t first_size, size_t size, bool reloads) {
    trial.first_read_size = first_size;
    trial.read_size = size;
    trial.reloads = reloads;
    char *other = outcome(trial);
    bool is_same = strcmp(whole, other) == 0;
    if (!is_same) {
        fprintf(stderr, "with %s of %zu and then %zu bytes%s, it gives:\n%s",
                trial.pushes ? "feeds" : "reads", first_size, size,
                reloads ? ", and checkpoints" : "", other);
    }
    free(other);
    return is_same;
}

static bool agrees_however_cut(const char *whole, Trial trial, bool cuts_all) {
    size_t length = trial.inputs->bytes.length;
    bool is_well = agrees(whole, trial, 0, 1 + length / RELOADS, true) &&
                   (!cuts_all || agrees(whole, trial, 0, 1, false));
    for (size_t cut = 1; cuts_all && cut <= length && is_well; cut++) {
        is_well = agrees(whole, trial, cut, 0, false);
    }
    return is_well;
}

int main(int count, char **words) {
    static char input[LONGEST_FILE], schema[LONGEST_FILE];
    if (count < 4 || count > 4 + MAX_TRIAL_OPTIONS) {
        fputs("usage: cut_everywhere all|reloads RULES FILE [OPTION[=VALUE]]...\n", stderr);
        return 2;
    }
    Trial trial = {.rules = text_of(words[2]),
                   .inputs = {{NULL, words[3], read_whole(words[3], input)}}};
    for (int i = 4; i < count; i++) {
        trial.options[i - 4] = words[i];
        if (strncmp(words[i], "schema=", strlen("schema=")) == 0) {
            trial.file = read_whole(strchr(words[i], '=') + 1, schema);
        }
    }
    bool cuts_all = strcmp(words[1], "all") == 0;
    char *whole = outcome(trial);
    bool is_well = agrees_however_cut(whole, trial, cuts_all);
    trial.pushes = true;
    is_well = is_well && agrees_however_cut(whole, trial, cuts_all);
    fputs(whole, stdout);
    free(whole);
    return !is_well;
}
