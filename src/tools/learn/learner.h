/* Learns rules from labelled history, or scores an engine's rules against it. A learner lives in an
 * engine, which reads the inputs for it, and is freed with that engine. The order of calls is
 *
 *   ensue_create, ensue_option..., ensue_compile, ensue_add_input...,
 *   learner_create, learner_option...,
 *   learner_read and ensue_supply in turn while learner_read gives ENSUE_NEEDS_INPUT,
 *   learner_learn or learner_score, ensue_destroy.
 *
 * To learn, the engine compiles `learner_reading_rules`; to score, the rules in question. After a
 * call has failed, ensue_message says why, and only ensue_destroy is left. */
#ifndef TOOLS_LEARN_LEARNER_H
#define TOOLS_LEARN_LEARNER_H

#include "ensue.h"

#include <stdint.h>

typedef struct Learner Learner;

typedef enum LearnPurpose { PURPOSE_LEARN, PURPOSE_SCORE } LearnPurpose;

typedef struct LearnScore {
    double precision, recall, f1; /* 0 where there is nothing to divide by */
    uint64_t detections, right;
    uint64_t marks, found;
} LearnScore;

/* How much one summary of the window before a mark says about it. */
typedef struct LearnGain {
    const char *stream, *field; /* no field for presence */
    const char *summary;        /* presence, last, least, greatest or mean */
    double gain_ratio;
} LearnGain;

/* The sum of the relevant gain ratios in a window of this length. */
typedef struct LearnWindow {
    double seconds, information;
} LearnWindow;

typedef struct LearnPart {
    const char *text;
    LearnScore without; /* on the held-out history */
} LearnPart;

typedef enum LearnVerdict { VERDICT_HIT, VERDICT_MISS, VERDICT_FALSE_ALARM } LearnVerdict;

/* A held-out mark, or a held-out detection that was wrong. */
typedef struct LearnOutcome {
    int64_t time;    /* in nanoseconds since 1970 */
    const char *key; /* empty if marks are not told apart by one */
    LearnVerdict verdict;
} LearnOutcome;

typedef struct LearnResult {
    const char *file;  /* all of it */
    const char *rules; /* without the comments and the INPUT line */
    const char *summary;
    int64_t held_out_from;
    const struct TimeStyle *time_style; /* in which the history has its times */
    LearnScore held_out, whole;
    const LearnPart *parts;
    const LearnGain *gains;       /* the greatest first, in the most telling window */
    const LearnWindow *windows;   /* the shortest first */
    const LearnOutcome *outcomes; /* in time order */
    size_t part_count, gain_count, window_count, outcome_count;
} LearnResult;

/* Told often what the search is at. `say` may be null. */
typedef struct LearnProgress {
    void (*say)(void *user, const char *line);
    void *user;
} LearnProgress;

extern const char learner_reading_rules[];

/* Null if there is no memory. */
Learner *learner_create(Ensue *engine, LearnPurpose purpose);

/* Each of the learner's options takes a value. */
bool learner_has_option(const char *name);
const char *learner_option_like(const char *name); /* what a slip may have meant, or null */
EnsueStatus learner_option(Learner *learner, const char *name, const char *value);

/* As ensue_run. */
EnsueStatus learner_read(Learner *learner, EnsueRequest *request);

/* What these give lasts as long as the engine. Finding no rule is ENSUE_FAILED. */
EnsueStatus learner_learn(Learner *learner, LearnProgress progress, LearnResult *result);
EnsueStatus learner_score(Learner *learner, LearnScore *score);

#endif
