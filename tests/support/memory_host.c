#include "memory_host.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#include <assert.h>
#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <stdatomic.h>

/* AddressSanitizer maps fresh pages for each large block, which is most of what a short trial
 * costs. So these come from slots, which are used in turn, and poisoned outside the block. */
enum { SLOT_COUNT = 32, SLOT_SIZE = 512 << 10, RED_ZONE = 4 << 10, MIN_SLOTTED = 16 << 10 };

static _Alignas(16) char slots[SLOT_COUNT][SLOT_SIZE];
static _Atomic size_t slot_sizes[SLOT_COUNT]; /* 0 in a free one */
static _Atomic size_t next_slot;

__attribute__((constructor)) static void poison_slots(void) {
    ASAN_POISON_MEMORY_REGION(slots, sizeof slots);
}

static void *take_block(size_t size) {
    for (int i = 0; i < SLOT_COUNT && size >= MIN_SLOTTED && size <= SLOT_SIZE - 2 * RED_ZONE;
         i++) {
        size_t slot = next_slot++ % SLOT_COUNT;
        if (atomic_compare_exchange_strong(&slot_sizes[slot], &(size_t){0}, size)) {
            ASAN_UNPOISON_MEMORY_REGION(slots[slot] + RED_ZONE, size);
            return slots[slot] + RED_ZONE;
        }
    }
    return malloc(size);
}

/* As realloc, but a size of 0 frees. The block always moves. */
static void *resize(void *block, size_t size) {
    void *moved = size > 0 ? take_block(size) : NULL;
    if (!block || (size > 0 && !moved)) {
        return moved;
    }
    size_t slot = ((uintptr_t)block - (uintptr_t)slots) / SLOT_SIZE;
    size_t old_size = slot < SLOT_COUNT ? slot_sizes[slot] : malloc_usable_size(block);
    assert(old_size > 0);
    if (moved) {
        memcpy(moved, block, MIN(size, old_size));
    }
    if (slot < SLOT_COUNT) {
        ASAN_POISON_MEMORY_REGION(block, old_size);
        slot_sizes[slot] = 0;
    } else {
        free(block);
    }
    return moved;
}
#else
static void *resize(void *block, size_t size) {
    if (size == 0) {
        free(block);
        return NULL;
    }
    return realloc(block, size);
}
#endif

typedef struct Host {
    const Trial *trial;
    TrialResult result;
    char *spill;
} Host;

static int write_rows(void *user, const char *bytes, size_t length) {
    TrialResult *result = &((Host *)user)->result;
    for (size_t i = 0; i < length; i++) {
        result->row_hash = (result->row_hash ^ (unsigned char)bytes[i]) * 0x100000001B3;
    }
    result->row_bytes += length;
    FILE *copy = ((Host *)user)->trial->rows;
    if (copy) {
        fwrite(bytes, 1, length, copy);
    }
    return 0;
}

static int write_reject(void *user, const char *bytes, size_t length) {
    FILE *copy = ((Host *)user)->trial->rejects;
    if (copy) {
        fwrite(bytes, 1, length, copy);
    }
    return length > 0 && bytes[length - 1] == '\n' ? 0 : EINVAL;
}

static int read_file(void *user, const char *path, void *sink,
                     int (*append)(void *sink, const char *bytes, size_t length)) {
    (void)path;
    Text file = ((Host *)user)->trial->file;
    return file.bytes ? append(sink, file.bytes, file.length) : ENOENT;
}

static void *reallocate(void *user, void *block, size_t size) {
    Host *host = user;
    TrialResult *result = &host->result;
    if (size == 0) {
        __atomic_sub_fetch(&result->leak_count, block != NULL, __ATOMIC_RELAXED);
        return resize(block, 0);
    }
    size_t failed = host->trial->failed_allocation;
    size_t number = __atomic_add_fetch(&result->allocation_count, 1, __ATOMIC_RELAXED);
    if (number == failed || (host->trial->keeps_failing && number > failed)) {
        return NULL;
    }
    __atomic_add_fetch(&result->leak_count, !block, __ATOMIC_RELAXED);
    return resize(block, size);
}

static int write_spill(void *user, uint64_t offset, const char *bytes, size_t length) {
    Host *host = user;
    char *grown = realloc(host->spill, offset + length + 1);
    if (!grown) {
        return ENOSPC;
    }
    host->spill = grown;
    host->result.spilled_bytes = offset + length;
    memcpy(grown + offset, bytes, length);
    return 0;
}

static int read_spill(void *user, uint64_t offset, char *room, size_t length) {
    memcpy(room, ((Host *)user)->spill + offset, length);
    return 0;
}

static Ensue *set_up(Host *host) {
    const Trial *trial = host->trial;
    Ensue *engine = ensue_create(&(EnsueHost){host, write_rows, write_reject, NULL, read_file,
                                              reallocate, write_spill, read_spill});
    if (!engine) {
        return NULL;
    }
    if (trial->reloads) {
        ensue_option(engine, "resumable", NULL);
    }
    for (size_t i = 0; i < MAX_TRIAL_OPTIONS && trial->options[i]; i++) {
        const char *option = trial->options[i];
        size_t length = strcspn(option, "=");
        char name[32];
        snprintf(name, sizeof name, "%.*s", (int)length, option);
        ensue_option(engine, name, option[length] ? option + length + 1 : NULL);
    }
    ensue_compile(engine, trial->rules_name ? trial->rules_name : "rules.ensue", trial->rules.bytes,
                  trial->rules.length);
    for (size_t i = 0; i < MAX_TRIAL_INPUTS && trial->inputs[i].source; i++) {
        ensue_add_input(engine, trial->inputs[i].stream, trial->inputs[i].source);
    }
    return engine;
}

/* Gives the engine that goes on. */
static Ensue *reload(Host *host, Ensue *old, size_t *supplied) {
    EnsueBytes checkpoint;
    ensue_save(old, (EnsueBytes){0}, &checkpoint);
    Ensue *engine = checkpoint.bytes ? set_up(host) : NULL;
    if (!engine) {
        return old;
    }
    Text damage = host->trial->damage;
    for (size_t i = 0; i < MIN(damage.length, checkpoint.length); i++) {
        ((char *)checkpoint.bytes)[i] ^= damage.bytes[i];
    }
    ensue_restore(engine, checkpoint, true);
    ensue_destroy(old);
    for (size_t i = 0; i < MAX_TRIAL_INPUTS; i++) {
        supplied[i] = ensue_rereads(engine, i) ? 0 : supplied[i];
    }
    return engine;
}

static Text next_piece(const Trial *trial, size_t input, size_t at) {
    Text rest = text_after(trial->inputs[input].bytes, at);
    size_t most = at == 0 && trial->first_read_size ? trial->first_read_size : trial->read_size;
    return (Text){rest.bytes, MIN(rest.length, most ? most : SIZE_MAX)};
}

static EnsueStatus pull(Host *host, Ensue **engine) {
    const Trial *trial = host->trial;
    size_t supplied[MAX_TRIAL_INPUTS] = {0};
    EnsueRequest request;
    EnsueStatus status;
    for (bool has_moved = false; (status = ensue_run(*engine, &request)) >= ENSUE_NEEDS_INPUT;) {
        if (trial->reloads &&
            (status == ENSUE_WAITING || (has_moved && !ensue_rereads(*engine, request.input)))) {
            *engine = reload(host, *engine, supplied);
            has_moved = false;
            continue;
        }
        size_t *at = &supplied[request.input];
        Text piece = next_piece(trial, request.input, *at);
        size_t length = MIN(piece.length, request.size);
        memcpy(request.room, piece.bytes, length);
        *at += length;
        has_moved = length > 0 && !ensue_rereads(*engine, request.input);
        ensue_supply(*engine, length);
    }
    return status;
}

/* The inputs take turns. One that is reread would start again after each checkpoint, for ever. */
static EnsueStatus push(Host *host, Ensue **engine) {
    const Trial *trial = host->trial;
    size_t supplied[MAX_TRIAL_INPUTS] = {0};
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        bool may_reload = trial->reloads;
        for (size_t i = 0; i < MAX_TRIAL_INPUTS && trial->inputs[i].source; i++) {
            Text piece = next_piece(trial, i, supplied[i]);
            EnsueStatus status = ensue_feed(*engine, i, piece.bytes, piece.length);
            if (status == ENSUE_FAILED || status == ENSUE_REFUSED) {
                return status;
            }
            supplied[i] += piece.length;
            has_moved |= piece.length > 0;
            may_reload &= !ensue_rereads(*engine, i);
        }
        if (has_moved && may_reload) {
            *engine = reload(host, *engine, supplied);
        }
    }
    return ensue_finish(*engine);
}

TrialResult trial_run(const Trial *trial) {
    Host host = {trial, .result = {.status = ENSUE_FAILED, .message = "out of memory"}};
    Ensue *engine = set_up(&host);
    if (engine) {
        host.result.status = (trial->pushes ? push : pull)(&host, &engine);
        snprintf(host.result.message, sizeof host.result.message, "%s", ensue_message(engine));
        ensue_summary(engine);
    }
    ensue_destroy(engine);
    free(host.spill);
    return host.result;
}
