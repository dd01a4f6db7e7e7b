/* Learns a rule file from a history. The calls are train_model, gather_findings and
 * write_rule_file, in that order.
 *
 *   data/    the history in memory, its marks, and the training set that is cut from it
 *   rule/    candidate rules: changing them, matching them, and writing them as text
 *   search/  the search for the rules that explain the marks best
 *
 * A mark is a time at which the situation occurred, and so a positive label. The first three
 * quarters of the history are the training set, and the rest is held out to check the rules.
 * Training runs one search for each choice of key and streams that it tries. The findings take
 * one run of the engine over the history, and one over the held-out part for each part of the
 * rules. */
#ifndef TOOLS_LEARN_TRAINER_H
#define TOOLS_LEARN_TRAINER_H

#include "tools/learn/search/search.h"

enum { LEARNED_FILE_VERSION = 1 };

/* What was learned under one choice of key and streams. */
typedef struct Model {
    TrainingSet training; /* after the search, only its keys and marks are left */
    RuleSet rule_set;
    Ranking ranking;
    double base_rate; /* the share of the events that a mark follows */
    double quality;   /* from 0 for chance to 1 */
    /* Streams that seem to be effects of the situation: those left out, and those kept. */
    Indexes effects, used_effects;
} Model;

typedef struct Trainer {
    Ensue *engine;
    History *history;
    const LearnSettings *settings;
    TimeStyle time_style;
    Time held_out_from;
    Model model;
    void **replaying; /* the engine that is at work, for the context to destroy on a failure */
} Trainer;

/* trainer.c: fills in `held_out_from` and `model`, or fails with why there is no rule. */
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

/* ablation.c: how the rules do on the held-out history without each of their parts. */
void measure_ablations(Trainer *trainer, LearnResult *result);

/* findings.c: the figures of a result. */
void gather_findings(Trainer *trainer, LearnResult *result);

/* rule_file.c: the texts of a result. */
void write_rule_file(const Trainer *trainer, LearnResult *result);

static inline void say_stage(const Trainer *trainer, const char *line) {
    engine_show_progress(trainer->engine, line);
}

#endif
