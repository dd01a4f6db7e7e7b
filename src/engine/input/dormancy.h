/* Many files in little memory: only those whose turn it is have a reader. */
#ifndef ENGINE_INPUT_DORMANCY_H
#define ENGINE_INPUT_DORMANCY_H

#include "base/buffer.h"
#include "base/names.h"
#include "time/time.h"

typedef struct Input Input;

/* How the host goes back in a file. The function is null for a stream. */
typedef struct Rewinder {
    int (*rewind)(void *user, size_t input, uint64_t length);
    void *user;
} Rewinder;

typedef enum InputStage {
    INPUT_READING,
    INPUT_UNOPENED,
    INPUT_PROBING,
    INPUT_DORMANT,
    INPUT_CLOSED
} InputStage;

typedef struct Dormancy {
    InputStage stage;
    Time first_time; /* while it is dormant */
    Buffer saved;    /* once it is closed: what a checkpoint needs of it */
} Dormancy;

/* What the readers that come and go have in common. */
typedef struct ReaderPool {
    uint32_t roomy_count; /* of those that are not frugal */
    Names closed_fields;  /* of the one that was closed last */
} ReaderPool;

bool input_can_sleep(const Input *input);
void input_go_back(Input *input, uint64_t length); /* over bytes that its reader has not had */
void input_rewind(Input *input);
void input_wake(Input *input, bool is_frugal); /* gives a reader to one that has none */
void input_sleep(Input *input);
void input_keep_only_sorter(Input *input);
void input_close(Input *input);

#endif
