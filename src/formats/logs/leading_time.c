#include "formats/logs/leading_time.h"

#include "time/time_text.h"

enum { NO_SUFFIX = 1, HALF_OF_DAY = 2, ZONE_NAME = 4, SIGNED_NUMBER = 8 };
enum { MAX_LINES_AHEAD = 20, MAX_SUFFIX_BYTES = 5 };

/* `bare` is the time without a suffix that may be a word of the message. */
typedef struct LeadingTime {
    Text whole, bare;
    ClockSuffixes suffix; /* 0 if there is no time */
} LeadingTime;

/* No message starts with UTC, +01 or +10:00. */
static ClockSuffixes kind_of(Text word) {
    if (word.bytes[0] == '+' || word.bytes[0] == '-') {
        bool is_count = is_all_digits(text_after(word, 1)) && word.bytes[1] != '0';
        return is_count ? SIGNED_NUMBER : NO_SUFFIX;
    }
    if (!is_letter(word.bytes[0]) || text_starts_with(word, text_of("UTC")) ||
        text_starts_with(word, text_of("GMT"))) {
        return NO_SUFFIX;
    }
    return text_is_word(word, "am") || text_is_word(word, "pm") ? HALF_OF_DAY : ZONE_NAME;
}

static LeadingTime time_at_start(const Reader *reader, Text record) {
    TimeSpelling spelling = {.zone = reader->options->zone, .format = reader->options->time_format};
    Text time;
    size_t length = time_length_at_start_as(record, &spelling, &time);
    if (length == 0) {
        return (LeadingTime){.suffix = 0};
    }
    LeadingTime found = {time, time, NO_SUFFIX};
    size_t tail = MIN(time.length, MAX_SUFFIX_BYTES + 1);
    const char *blank = memrchr(time.bytes + time.length - tail, ' ', tail);
    bool is_enclosed = length == time.length + 2;
    if (blank && !spelling.format && !is_enclosed && blank + 1 < time.bytes + time.length &&
        memchr(time.bytes, ':', (size_t)(blank - time.bytes)) && is_digit(blank[-1])) {
        found.bare = text_between(time.bytes, blank);
        found.suffix = kind_of(text_after(time, found.bare.length + 1));
    }
    return found;
}

/* That of the next line with a time, or 0. False if that takes more bytes. */
static bool find_next_suffix(const Reader *reader, size_t offset, ClockSuffixes *suffix) {
    *suffix = 0;
    for (int i = 0; i < MAX_LINES_AHEAD && !*suffix; i++) {
        Text line;
        size_t size = unread_line(reader, offset, 0, &line);
        if (size == 0) {
            return reader->has_ended || (reader->is_live && reader->is_idle) || reader->is_silent ||
                   reader_unread(reader).length > MAX_RECORD_BYTES;
        }
        *suffix = time_at_start(reader, line).suffix;
        offset += size;
    }
    return true;
}

bool leading_time_find(const Reader *reader, const LogRecord *record, ClockSuffixes *shown,
                       Text *time) {
    LeadingTime found = time_at_start(reader, record->text);
    if (found.suffix > NO_SUFFIX && !(*shown & found.suffix)) {
        ClockSuffixes next;
        if (!find_next_suffix(reader, record->line_size, &next)) {
            return false;
        }
        if (next ? next != found.suffix : *shown & NO_SUFFIX) {
            found = (LeadingTime){found.bare, found.bare, NO_SUFFIX};
        }
    }
    *shown |= found.suffix;
    *time = found.whole;
    return true;
}
