/* From a history to a rule file. */
#ifndef TOOLS_LEARN_LESSON_H
#define TOOLS_LEARN_LESSON_H

#include "tools/learn/search.h"

enum { LEARNED_FILE_VERSION = 1 };

/* What was learned under one choice of key and streams. */
typedef struct Lesson {
    Timeline timeline; /* shed: only its keys and marks are left */
    Causes causes;
    Survey survey;
    double base_rate;
    double worth;                  /* from 0 for chance to 1 */
    Indexes effects, used_effects; /* streams */
} Lesson;

typedef struct Course {
    Ensue *engine;
    History *history;
    const LearnSettings *settings;
    LearnProgress progress;
    TimeStyle time_style;
    Time held_out_from;
    Lesson lesson;
    void **replaying; /* the engine that is at work, for the context to destroy on a failure */
} Course;

/* lesson.c: fills in `held_out_from` and `lesson`, or fails with why there is no rule. */
void learn_lesson(Course *course);

/* keys.c: the fields that may be a key, likeliest first. */
typedef struct KeyChoices {
    Indexes fields;
    uint32_t likely_count; /* of the first fields, which are likelier than having no key */
} KeyChoices;

KeyChoices choose_key_fields(const History *history, bool has_labels);

/* replay.c: runs rules on the engine, over the history from a time on. Returns why it could not, or
 * null. */
const char *replay_history(Course *course, const Causes *causes, Time from,
                           Occurrences *detections);

/* parts.c: how the rules do on the held-out history without each of their parts. */
void measure_parts(Course *course, LearnResult *result);

/* findings.c: the figures of a result. */
void gather_findings(Course *course, LearnResult *result);

/* rule_file.c: its texts. */
void write_rule_file(const Course *course, LearnResult *result);

static inline void say_stage(const Course *course, const char *line) {
    if (course->progress.say) {
        course->progress.say(course->progress.user, line);
    }
}

#endif
