/* Surveys an input's times before any record of it is used. */
#ifndef ENGINE_INPUT_LOOK_AHEAD_H
#define ENGINE_INPUT_LOOK_AHEAD_H

#include "formats/time_survey.h"

typedef struct Input Input;

typedef struct InputSurvey {
    struct LookAhead *look_ahead; /* while the input's reader waits for that */
    TimeFindings findings;
    bool is_done;
    bool must_rewind; /* bytes have been asked for that the reader does not have */
} InputSurvey;

/* Whether the reader may start. */
bool look_ahead(Input *input);

#endif
