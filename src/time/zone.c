#include "time/zone.h"

#include "base/array.h"
#include "base/buffer.h"

#include <stdlib.h>

enum { HEADER_SIZE = 44, TYPE_SIZE = 6, LAST_YEAR = 2261 };

typedef struct Change {
    Time instant, offset;
} Change;

struct Zone {
    ARRAY(Change) changes; /* the first is at the dawn of time */
};

/* A yearly clock change, as "Mmonth.week.weekday/time" gives it. */
typedef struct YearlyChange {
    long month, week, weekday;
    Time time;
} YearlyChange;

static int64_t big_endian(const char *bytes, int size) {
    uint64_t word = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (int i = 0; i < size; i++) {
        word = word << 8 | (unsigned char)bytes[i];
    }
    return (int64_t)word;
}

static size_t header_count(const char *header, int which) {
    return (uint32_t)big_endian(header + 20 + 4 * which, 4);
}

static size_t block_size(const char *header, size_t time_size) {
    return HEADER_SIZE + header_count(header, 0) + header_count(header, 1) +
           header_count(header, 2) * (time_size + 4) + header_count(header, 3) * (time_size + 1) +
           header_count(header, 4) * TYPE_SIZE + header_count(header, 5);
}

static long read_number(const char **at, long most) {
    char *end;
    long number = strtol(*at, &end, 10);
    *at = end;
    return MAX(0, MIN(number, most));
}

/* [+-]h[:m[:s]] */
static Time read_clock(const char **at) {
    int sign = **at == '-' ? -1 : 1;
    *at += **at == '-' || **at == '+';
    Time time = read_number(at, 167) * HOUR;
    for (Time unit = MINUTE; **at == ':' && unit >= SECOND; unit /= 60) {
        ++*at;
        time += read_number(at, 59) * unit;
    }
    return sign * time;
}

static void skip_abbreviation(const char **at) {
    if (**at == '<') {
        *at += strcspn(*at, ">");
        *at += **at == '>';
    }
    while (is_letter(**at)) {
        ++*at;
    }
}

static bool read_yearly_change(const char **at, YearlyChange *change) {
    if (strncmp(*at, ",M", 2) != 0) {
        return false;
    }
    *at += 2;
    change->month = read_number(at, 12);
    *at += **at == '.';
    change->week = read_number(at, 5);
    *at += **at == '.';
    change->weekday = read_number(at, 6);
    change->time = 2 * HOUR;
    if (**at == '/') {
        ++*at;
        change->time = read_clock(at);
    }
    return change->month > 0 && change->week > 0;
}

static Time local_time_of(YearlyChange change, int year) {
    Date date = {year, (int)change.month, 1};
    int64_t first_weekday = floor_modulo(date_to_days(date) + 4, 7);
    date.day += (int)(floor_modulo(change.weekday - first_weekday, 7) + 7 * (change.week - 1));
    date.day -= date_is_valid(date) ? 0 : 7;
    return date_to_days(date) * DAY + change.time;
}

static void add_change(Context *cx, Zone *zone, Change change) {
    if (zone->changes.count == 0 || change.instant > ARRAY_LAST(zone->changes).instant) {
        ARRAY_PUSH(cx, zone->changes, change);
    }
}

/* The file's footer is a POSIX rule for the years after its table. */
static void add_yearly_changes(Context *cx, Zone *zone, const char *at) {
    skip_abbreviation(&at);
    Time winter = -read_clock(&at);
    skip_abbreviation(&at);
    Time summer = *at == ',' ? winter + HOUR : -read_clock(&at);
    YearlyChange begins;
    YearlyChange ends;
    if (!read_yearly_change(&at, &begins) || !read_yearly_change(&at, &ends)) {
        return;
    }
    for (int year = 1970; year <= LAST_YEAR; year++) {
        Change on = {local_time_of(begins, year) - winter, summer};
        Change off = {local_time_of(ends, year) - summer, winter};
        add_change(cx, zone, on.instant < off.instant ? on : off);
        add_change(cx, zone, on.instant < off.instant ? off : on);
    }
}

/* `file` has a zero byte after it. */
static bool read_zone_file(Context *cx, Zone *zone, Text file) {
    if (file.length < HEADER_SIZE || !text_starts_with(file, text_of("TZif")) ||
        file.length < block_size(file.bytes, 4) + HEADER_SIZE) {
        return false;
    }
    file = text_after(file, block_size(file.bytes, 4));
    size_t count = header_count(file.bytes, 3);
    size_t type_count = header_count(file.bytes, 4);
    if (file.length <= block_size(file.bytes, 8) || type_count == 0) {
        return false;
    }
    const char *instants = file.bytes + HEADER_SIZE;
    const char *types = instants + count * 9;
    add_change(cx, zone, (Change){TIME_DAWN, big_endian(types, 4) * SECOND});
    for (size_t i = 0; i < count; i++) {
        size_t type = MIN((unsigned char)instants[count * 8 + i], type_count - 1);
        Change change = {0, big_endian(types + type * TYPE_SIZE, 4) * SECOND};
        if (!__builtin_mul_overflow(big_endian(instants + i * 8, 8), SECOND, &change.instant)) {
            add_change(cx, zone, change);
        }
    }
    add_yearly_changes(cx, zone, file.bytes + block_size(file.bytes, 8) + 1);
    return true;
}

static bool read_fixed_offset(Context *cx, Zone *zone, const char *name) {
    size_t length = strlen(name);
    if (length != 3 && !(length == 6 && name[3] == ':')) {
        return false;
    }
    Time offset = read_clock(&name);
    add_change(cx, zone, (Change){TIME_DAWN, offset});
    return *name == '\0' && llabs(offset) < DAY;
}

bool zone_load(Context *cx, const char *name, const Zone **loaded) {
    *loaded = NULL;
    if (text_is_word(text_of(name), "UTC") || text_is_word(text_of(name), "Z")) {
        return true;
    }
    Zone *zone = NEW(cx, Zone);
    Buffer path = buffer_make(cx);
    Buffer file = buffer_make(cx);
    buffer_format(&path, "/usr/share/zoneinfo/%s", name);
    bool found = false;
    if (*name == '+' || *name == '-') {
        found = read_fixed_offset(cx, zone, name);
    } else if (!strstr(name, "..") && buffer_read_file(&file, buffer_string(&path)) == 0) {
        found = read_zone_file(cx, zone, (Text){buffer_string(&file), file.length});
    }
    buffer_destroy(&path);
    buffer_destroy(&file);
    *loaded = zone;
    return found;
}

Time zone_offset_at(const Zone *zone, Time instant) {
    if (!zone) {
        return 0;
    }
    const Change *change = zone->changes.items;
    for (uint32_t count = zone->changes.count; count > 1; count -= count / 2) {
        change += change[count / 2].instant <= instant ? count / 2 : 0;
    }
    return change->offset;
}

Time zone_instant_of(const Zone *zone, Time local, Time previous, Time slack) {
    if (!zone) {
        return local;
    }
    Time before = zone_offset_at(zone, time_plus(local, -DAY));
    Time after = zone_offset_at(zone, time_plus(local, DAY));
    Time first = time_plus(local, -before);
    Time second = time_plus(local, -after);
    if (before == after || zone_offset_at(zone, second) != after) {
        return first;
    }
    bool is_first = first + (second - first) / 2 > previous && time_plus(first, slack) >= previous;
    return zone_offset_at(zone, first) == before && is_first ? first : second;
}
