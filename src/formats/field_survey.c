#include "formats/field_survey.h"

#include "time/time_text.h"
#include "value/number.h"

enum { MAX_SURVEYED_CLOCKS = 20 };

static bool has_digit(Text text) {
    bool found = false;
    for (size_t i = 0; i < text.length; i++) {
        found |= is_digit(text.bytes[i]);
    }
    return found;
}

static bool is_clock(Reader *reader, Value cell) {
    char room[NUMBER_TEXT_SIZE];
    Text text = value_is_number(cell) ? number_spelling(cell, room) : text_in(cell);
    Text joined = text_of(arena_format(&reader->arena, "2000-01-01 %s", SHOWN(text)));
    TimeSpelling spelling = {.zone = reader->options->zone, .previous = TIME_MIN};
    Time time;
    return has_digit(text) && time_read(joined, &spelling, &time) != TIME_UNREADABLE;
}

/* A row of units or of totals has no date, and says nothing. */
static void add_clock(FieldSurvey *survey, Reader *reader, uint32_t row) {
    Value date = reader_extra(reader, COLUMN_TIME)[row];
    Value cell = reader_extra(reader, COLUMN_TIME + 1)[row];
    if ((cell.kind != VALUE_TEXT && !value_is_number(cell)) ||
        (date.kind == VALUE_TEXT && !has_digit(text_in(date)))) {
        return;
    }
    bool is_one = is_clock(reader, cell);
    survey->starts_with_clock |= is_one && survey->other_count == 0 && !value_is_number(cell);
    survey->clock_count += is_one;
    survey->other_count += !is_one;
}

static void add_rivals(FieldSurvey *survey, Reader *reader, uint32_t row) {
    Value record = reader->kind->record(reader, row, &reader->arena);
    bool has_rival = false;
    for (size_t i = 0; value_has_pairs(record) && i < value_item_count(record); i += 2) {
        Text name = text_in(record.items[i]);
        if (record.items[i + 1].kind != VALUE_NULL && reader_is_time_name(reader, name)) {
            has_rival = true;
            if (survey->rival_count == 0) {
                names_add(reader->cx, &survey->rivals, name);
            }
        }
    }
    survey->rival_count += has_rival;
}

void field_survey_add(FieldSurvey *survey, Reader *reader, uint32_t row) {
    const InputOptions *options = reader->options;
    if (reader->time_field.length == 0 || reader->time_hint.count > 0 ||
        options->time_fields.count > 0 || options->time_word) {
        return;
    }
    survey->record_count++;
    if (reader_extra(reader, COLUMN_TIME)[row].kind == VALUE_NULL) {
        if (!reader->has_fixed_fields) {
            add_rivals(survey, reader, row);
        }
        return;
    }
    survey->holder_count++;
    Text names[MAX_TIME_FIELDS];
    survey->is_joined = reader_time_fields(reader, names) > 1 && !options->time_format &&
                        !options->time_is_day_number;
    if (survey->is_joined) {
        add_clock(survey, reader, row);
    }
}

bool field_survey_is_open(const FieldSurvey *survey, bool can_wait) {
    return survey->is_joined && survey->record_count < MAX_SURVEYED_CLOCKS &&
           (can_wait || !survey->starts_with_clock);
}

/* Durations such as 23:10 and 25:10 are clocks in part. */
bool field_survey_lacks_clocks(const FieldSurvey *survey, bool needs_time) {
    return survey->other_count * (needs_time ? 1 : 3) > survey->clock_count;
}
