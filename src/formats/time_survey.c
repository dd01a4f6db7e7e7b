#include "formats/time_survey.h"

#include "value/copy.h"
#include "value/number.h"

/* A field holds no times if so many values come first that are none. */
enum { MAX_UNREAD_TIMES = 8 };

static TimeSample sample_of(TimeSurvey *survey, const Reader *reader, uint32_t row, Value value) {
    return (TimeSample){value_copy_to_arena(value, &survey->arena), reader->batch.heads[row].line};
}

static bool says_what_numbers_are(const InputOptions *options) {
    return options->time_unit || options->time_format || options->time_is_day_number;
}

static void add_number(TimeSurvey *survey, const Reader *reader, uint32_t row, Value number) {
    if (survey->number_count < SURVEYED_NUMBERS) {
        survey->numbers[survey->number_count++] = fabs(real_in(number));
    }
    if (real_in(number) == 0) {
        return;
    }
    if (survey->suspect.line == 0) {
        survey->suspect = sample_of(survey, reader, row, number);
        survey->layouts = ~(DigitLayouts)0;
    }
    survey->layouts &= digit_layouts_of(number, reader->time_field);
}

/* The three numbers of a date such as 17/06/09, if it could be one with the year first. */
static bool has_short_parts(Text date, int parts[3]) {
    bool has_them = date.length >= 8 && (date.length == 8 || !is_digit(date.bytes[8]));
    for (size_t i = 0; has_them && i < 3; i++) {
        has_them = is_digit(date.bytes[3 * i]) && is_digit(date.bytes[3 * i + 1]);
        parts[i] = (date.bytes[3 * i] - '0') * 10 + date.bytes[3 * i + 1] - '0';
    }
    return has_them && date_is_valid((Date){2000 + parts[0], parts[1], parts[2]});
}

/* The year is the part that stays while the other changes. With one day alone, it is suspected to
 * come first if that makes the date more recent. */
static void weigh_year_first(TimeSurvey *survey, const Reader *reader, uint32_t row, Text date) {
    int parts[3], first[3];
    if (!has_short_parts(date, parts)) {
        survey->has_year_last = true;
    } else if (survey->short_date.line == 0) {
        survey->short_date = sample_of(survey, reader, row, value_text(date));
        survey->suspects_year_first =
            parts[0] > parts[2] && 2000 + parts[0] <= date_from_days(wall_time() / DAY).year;
    } else if (has_short_parts(text_in(survey->short_date.value), first)) {
        survey->has_year_last |= parts[0] != first[0] && parts[2] == first[2];
        survey->suspects_year_first |= parts[0] == first[0] && parts[2] != first[2];
    }
    survey->suspects_year_first &= !survey->has_year_last;
}

static void add_date(TimeSurvey *survey, const Reader *reader, uint32_t row, Text date) {
    survey->order = survey->order ? survey->order : time_order_shown(date);
    weigh_year_first(survey, reader, row, date);
    survey->awaits_order = survey->order == DATE_ORDER_UNKNOWN || survey->suspects_year_first;
    Time time;
    if (survey->order == DATE_ORDER_UNKNOWN && survey->ambiguous.line == 0 &&
        time_read(date, &(TimeSpelling){.zone = reader->options->zone, .previous = TIME_MIN},
                  &time) == TIME_AMBIGUOUS) {
        survey->ambiguous = sample_of(survey, reader, row, value_text(date));
    }
}

static bool add_time(TimeSurvey *survey, Reader *reader, uint32_t row) {
    Value value = event_time_value(reader, row);
    if (value.kind == VALUE_TEXT && !reader->options->time_format &&
        time_needs_order(text_in(value))) {
        add_date(survey, reader, row, text_in(value));
        return true;
    }
    Time time;
    if (event_time_read(&(TimeColumn){0}, reader, row, &time)) {
        return false;
    }
    if (value_is_number(value) && !says_what_numbers_are(reader->options)) {
        add_number(survey, reader, row, value);
    }
    return true;
}

/* Rows wait only where the run would otherwise be refused. */
static bool are_numbers_in_doubt(const TimeSurvey *survey, Text field) {
    if (survey->suspect.line == 0) {
        return survey->number_count > 0 && is_date_name(field);
    }
    return survey->can_wait
               ? survey->layouts != 0
               : digit_layouts_are_likely(survey->layouts, survey->suspect.value, field);
}

bool time_survey_add(TimeSurvey *survey, Reader *reader, uint32_t row) {
    bool has_field = reader->time_field.length > 0;
    bool has_time = has_field && add_time(survey, reader, row);
    bool is_absent =
        !has_time &&
        (!has_field || reader->has_implied_time ||
         (!reader->has_fixed_fields && reader_extra(reader, COLUMN_TIME)[row].kind == VALUE_NULL));
    if (survey->record_count++ == 0) {
        survey->starts_with_time = has_time;
        survey->starts_without_field = is_absent;
    }
    survey->timed_count += has_time;
    survey->unread_count += !has_time && !is_absent;
    if (survey->timed_count > 0) {
        return !survey->awaits_order && !are_numbers_in_doubt(survey, reader->time_field) &&
               (!survey->can_wait || survey->timed_count >= SURVEYED_NUMBERS);
    }
    if (!has_field && reader->has_fixed_fields) {
        return true;
    }
    return !survey->can_wait &&
           (is_absent ? !survey->needs_time : survey->unread_count >= MAX_UNREAD_TIMES);
}

static int by_size(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* The middle one gives the unit, unless the first is a recent time in a unit of its own. */
static void choose_unit(TimeSurvey *survey, TimeColumn *column) {
    double first = survey->numbers[0];
    sort_items(survey->numbers, survey->number_count, sizeof *survey->numbers, by_size);
    double middle = survey->numbers[survey->number_count / 2];
    Time unit = time_unit_by_size(middle);
    if (middle != first &&
        (unit == time_unit_by_size(first) || MIN(first, middle) < MIN_EPOCH_COUNT)) {
        *column = (TimeColumn){unit, .is_settled = true, .style_unit = unit};
    }
}

static void doubt_numbers(TimeSurvey *survey, Text field, TimeFindings *findings) {
    char room[NUMBER_TEXT_SIZE];
    Value number = survey->suspect.value;
    findings->is_unreadable = digit_layouts_are_likely(survey->layouts, number, field);
    findings->doubt = arena_format(
        &survey->arena, ":%llu: %sthe time %s %s; %s", (unsigned long long)survey->suspect.line,
        findings->is_unreadable ? "" : "warning: ", SHOWN(number_spelling(number, room)),
        findings->is_unreadable ? "reads as both a date and a number" : "is read as seconds",
        digit_layouts_advice(survey->layouts, number, &survey->arena));
}

static void doubt_year(TimeSurvey *survey, TimeFindings *findings) {
    Text date = text_in(survey->short_date.value);
    char day_first[sizeof(Shown)] = "%d/%m/%y";
    time_format_fitting(date, DAY_FIRST, day_first, sizeof day_first);
    findings->is_unreadable = true;
    findings->doubt = arena_format(
        &survey->arena,
        ":%llu: the time '%s' could have the year or the day first; say --time-format "
        "'%%y%c%%m%c%%d%s' if it is the year, or '%s' if it is the day",
        (unsigned long long)survey->short_date.line, SHOWN(date), date.bytes[2], date.bytes[5],
        SHOWN(text_after(text_of(day_first), strlen("%d/%m/%y"))), SHOWN(text_of(day_first)));
}

TimeFindings time_survey_conclude(TimeSurvey *survey, const Reader *reader) {
    bool is_all_numbers = survey->number_count == MIN(survey->timed_count, SURVEYED_NUMBERS);
    TimeFindings findings = {
        .has_time = survey->timed_count > 0,
        .starts_with_time = survey->starts_with_time,
        .may_hold_no_time =
            survey->starts_without_field || (survey->record_count > 0 && survey->timed_count == 0),
        .may_be_measure = survey->number_count > 0 && survey->numbers[0] < MIN_EPOCH_COUNT &&
                          text_is(reader->time_field, "time"),
    };
    if (survey->can_wait && survey->number_count > 1 && is_all_numbers) {
        choose_unit(survey, &findings.column);
    }
    findings.column.order = survey->order;
    if (survey->order != DATE_ORDER_UNKNOWN && survey->suspects_year_first) {
        doubt_year(survey, &findings);
    } else if (survey->order == DATE_ORDER_UNKNOWN && survey->ambiguous.line > 0) {
        findings.is_unreadable = true;
        findings.doubt =
            arena_format(&survey->arena, ":%llu: %s", (unsigned long long)survey->ambiguous.line,
                         ambiguous_date_fault(text_in(survey->ambiguous.value), &survey->arena));
    } else if (survey->layouts != 0) {
        doubt_numbers(survey, reader->time_field, &findings);
    }
    return findings;
}
