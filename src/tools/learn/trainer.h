/* From a history to a rule file. */
#ifndef TOOLS_LEARN_TRAINER_H
#define TOOLS_LEARN_TRAINER_H

#include "tools/learn/search/search.h"

enum { LEARNED_FILE_VERSION = 1 };

/* What was learned under one choice of key and streams. */
typedef struct Model {
    TrainingSet training; /* shed: only its keys and marks are left */
    RuleSet rule_set;
    Ranking ranking;
    double base_rate;
    double worth;                  /* from 0 for chance to 1 */
    Indexes effects, used_effects; /* streams */
} Model;

typedef struct Trainer {
    Ensue *engine;
    History *history;
    const LearnSettings *settings;
    LearnProgress progress;
    TimeStyle time_style;
    Time held_out_from;
    Model model;
    void **replaying; /* the engine that is at work, for the context to destroy on a failure */
} Trainer;

/* lesson.c: fills in `held_out_from` and `model`, or fails with why there is no rule. */
void train_model(Trainer *trainer);

/* keys.c: the fields that may be a key, likeliest first. */
typedef struct KeyChoices {
    Indexes fields;
    uint32_t likely_count; /* of the first fields, which are likelier than having no key */
} KeyChoices;

KeyChoices choose_key_fields(const History *history, bool has_labels);

/* replay.c: runs rules on the engine, over the history from a time on. Returns why it could not, or
 * null. */
const char *replay_history(Trainer *trainer, const RuleSet *rule_set, Time from,
                           Occurrences *detections);

/* parts.c: how the rules do on the held-out history without each of their parts. */
void measure_ablations(Trainer *trainer, LearnResult *result);

/* findings.c: the figures of a result. */
void gather_findings(Trainer *trainer, LearnResult *result);

/* rule_file.c: its texts. */
void write_rule_file(const Trainer *trainer, LearnResult *result);

static inline void say_stage(const Trainer *trainer, const char *line) {
    if (trainer->progress.say) {
        trainer->progress.say(trainer->progress.user, line);
    }
}

#endif
