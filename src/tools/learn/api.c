/* ensue_learn: the engine reads its inputs for a learner. */
#include "engine/api/call.h"
#include "tools/learn/learner.h"

typedef struct Learning {
    Task task;
    Learner *learner;
    EnsueStatus reading;
    const char *file;
} Learning;

/* The learner would report on the history again each time that it is asked at the end. */
static EnsueStatus read_history(Ensue *engine, EnsueRequest *request) {
    Learning *learning = (Learning *)engine->task;
    if (!engine->is_done && learning->reading == ENSUE_NEEDS_INPUT) {
        learning->reading = learner_read(learning->learner, request);
    }
    return engine->is_done ? engine->status : learning->reading;
}

static EnsueStatus conclude(Ensue *engine, const char **file) {
    Learning *learning = (Learning *)engine->task;
    LearnResult result;
    if (engine->is_done) {
        return engine->status;
    }
    if (!learning->file) {
        EnsueStatus status = learner_learn(learning->learner, (LearnProgress){0}, &result);
        if (status != ENSUE_OK) {
            return status;
        }
        learning->file = result.file;
    }
    *file = learning->file;
    return ENSUE_OK;
}

static void begin(Ensue *engine, const Arguments *arguments) {
    (void)arguments;
    Learning *learning = NEW(&engine->cx, Learning);
    learning->task = (Task){read_history, conclude};
    learning->reading = ENSUE_NEEDS_INPUT;
    engine->task = &learning->task;
}

EnsueStatus ensue_learn(Ensue *engine, const char *const *settings) {
    ensue_compile(engine, "learn", learner_reading_rules, strlen(learner_reading_rules));
    EnsueStatus status = engine_call(engine, begin, (Arguments){0});
    if (engine->is_done) {
        return status;
    }
    Learner *learner = ((Learning *)engine->task)->learner = learner_create(engine, PURPOSE_LEARN);
    status = learner ? ENSUE_OK : ENSUE_FAILED;
    for (; status == ENSUE_OK && *settings; settings += 2) {
        status = learner_option(learner, settings[0], settings[1]);
    }
    return status;
}
