/* Rows that brokers and webhooks have not taken are part of a checkpoint, so it waits for none.
 * Each such output has a line in the note: a hash of its rules, one of its address, and its rows.
 */
#include "base/hash.h"
#include "cli/service/service.h"
#include "connect/broker/saved_rows.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t hash_of_rules(const Output *output) {
    return hash_long_text(text_of(output->named.rules ? output->named.rules : ""), 0);
}

/* It is of the part that messages give, so that nothing of a secret is saved. */
static uint64_t hash_of_address(const Output *output) {
    return hash_long_text(text_of(broker_address_shown(output->named.path).string), 0);
}

EnsueStatus service_note_pending(Service *service, FILE *note) {
    Job *job = &service->job;
    EnsueStatus status = ENSUE_OK;
    size_t number = 0;
    service->saved_pending = 0;
    for (Output *output = job->outputs; output < job->outputs + job->output_count; output++) {
        if (!output->broker) {
            continue;
        }
        fprintf(note, "pending-%zu %" PRIu64 " %" PRIu64, number++, hash_of_rules(output),
                hash_of_address(output));
        while (status == ENSUE_OK &&
               !broker_sink_save(output->broker, note, &service->saved_pending)) {
            status = output_deliver(output, WAIT_NEVER);
        }
        fputc('\n', note);
    }
    return status;
}

typedef struct Pending {
    uint64_t rules, address;
    char *words;
    Output *output; /* that gets them, or null */
} Pending;

static bool find_pending(Note *note, size_t number, Pending *pending) {
    Label label;
    snprintf(label.string, sizeof label.string, "pending-%u", (unsigned)number);
    const char *entry = note_claim(note, label.string);
    if (entry) {
        *pending = (Pending){0};
        pending->rules = strtoull(entry, &pending->words, 10);
        pending->address = strtoull(pending->words, &pending->words, 10);
    }
    return entry;
}

/* Webhooks at one host are told apart by their rules, and then by their order. */
static void assign(Output *output, Pending *all, size_t count, bool may_have_moved) {
    Pending *found = NULL;
    for (size_t i = 0; i < count; i++) {
        if (all[i].output == output) {
            return;
        }
        if (!found && !all[i].output && all[i].rules == hash_of_rules(output) &&
            (may_have_moved || all[i].address == hash_of_address(output))) {
            found = &all[i];
        }
    }
    if (found) {
        found->output = output;
    }
}

static EnsueStatus send_again(Service *service, const Pending *pending) {
    EnsueStatus status = ENSUE_OK;
    Output gone = {&service->job, .shown = {"an output of the last run"}};
    Output *output = pending->output ? pending->output : &gone;
    const char *cause = output->broker ? "its message now needs fields that were not saved"
                                       : "no output has the same rules now";
    SavedRows rows;
    RowCell cells[MAX_MESSAGE_FIELDS];
    for (saved_rows_open(&rows, pending->words); status == ENSUE_OK && saved_rows_next(&rows);) {
        if (output->broker && saved_rows_cells(&rows, output->broker, cells)) {
            status = output_put(output, rows.row, cells);
        } else if (service->line->rejects_path) {
            status = output_set_aside(output, cause, rows.row);
        } else {
            status = complain(ENSUE_REFUSED,
                              "the state holds rows for %s, but %s; undo that change until they "
                              "are delivered, or give --rejects FILE to set them aside",
                              output->shown.string, cause);
        }
    }
    service->has_stray_rows |= gone.refused_count > 0;
    return status;
}

EnsueStatus service_resume_pending(Service *service, Note *note) {
    Job *job = &service->job;
    Pending *all = calloc(note->count + 1, sizeof *all);
    if (!all) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    size_t count = 0;
    while (find_pending(note, count, &all[count])) {
        count++;
    }
    for (int may_have_moved = 0; may_have_moved <= 1; may_have_moved++) {
        for (size_t i = 0; i < job->output_count; i++) {
            if (job->outputs[i].broker) {
                assign(&job->outputs[i], all, count, may_have_moved);
            }
        }
    }
    EnsueStatus status = ENSUE_OK;
    for (size_t i = 0; i < count && status == ENSUE_OK; i++) {
        status = send_again(service, &all[i]);
    }
    service->has_read |= count > 0;
    free(all);
    return status;
}
