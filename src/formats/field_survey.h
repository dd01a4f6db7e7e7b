/* Whether the fields that an input's first record suggests for the time are the right ones. */
#ifndef FORMATS_FIELD_SURVEY_H
#define FORMATS_FIELD_SURVEY_H

#include "formats/reader.h"

typedef struct FieldSurvey {
    uint32_t record_count;
    uint32_t holder_count;             /* of records that have the chosen field */
    uint32_t rival_count;              /* of those that have another usual one in its place */
    Names rivals;                      /* in the first of those */
    uint32_t clock_count, other_count; /* of cells in a `time` that is joined to a `date` */
    bool is_joined, starts_with_clock;
} FieldSurvey;

void field_survey_add(FieldSurvey *survey, Reader *reader, uint32_t row);

/* Whether more records should be looked at. Unless `can_wait`, only if the first was odd. */
bool field_survey_is_open(const FieldSurvey *survey, bool can_wait);

/* Whether the `time` beside a `date` should be left out of it. */
bool field_survey_lacks_clocks(const FieldSurvey *survey, bool needs_time);

#endif
