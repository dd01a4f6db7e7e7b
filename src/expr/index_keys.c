#include "expr/index_keys.h"

#include "expr/compare.h"
#include "expr/times.h"
#include "value/identity.h"
#include "value/number.h"

#define MAX_EXACT_INTEGER (INT64_C(1) << 53)

/* Those of counts of time are their units. */
enum { AXIS_SMALL_NUMBERS = UNIT_NONE, AXIS_LARGE_NUMBERS = UNIT_BITS + 1, AXIS_TIMES };

enum { MAX_SCALAR_KEYS = 3 };

/* The number or time that plain text is equal to, if there is one. */
static Value meaning_of_text(Evaluator *ev, Text text) {
    if (text.length == 0) {
        return value_null();
    }
    if (text.length - 4 < 2 && ascii_lower(text.bytes[text.length - 1]) == 'e') {
        return number_meant(ev, value_of_truth(as_truth(value_text(text))));
    }
    Value number = is_letter(text.bytes[0]) ? value_null() : number_from_text(text, &ev->arena);
    return number.kind != VALUE_NULL ? number : time_in_usual_spelling(ev, text);
}

/* A large number hashes as the time that it may count, and a time as its seconds. */
uint64_t equality_hash(Evaluator *ev, Value key) {
    uint64_t seed = ev->cx->hash_seed;
    if (key.kind >= VALUE_LIST ||
        (key.kind == VALUE_INTEGER && fabs(real_in(key)) < MIN_FINE_COUNT)) {
        return identity_hash(key, seed);
    }
    ArenaMark mark = arena_mark(&ev->arena);
    Value meant = key.kind == VALUE_TEXT ? meaning_of_text(ev, text_in(key)) : key;
    if (value_is_number(meant) && fabs(real_in(meant)) >= MIN_FINE_COUNT) {
        Value time = time_counted(identity_plain(value_unmarked(meant)));
        meant = time.kind == VALUE_TIME ? time : meant;
    }
    uint64_t hash = key.kind == VALUE_TEXT && meant.kind == VALUE_NULL
                        ? hash_text(text_in(key), seed)
                        : identity_hash(number_meant(ev, meant), seed);
    arena_rewind(&ev->arena, mark);
    return hash;
}

static bool is_own_key(const Evaluator *ev, Value value) {
    if (value.kind == VALUE_TEXT && (ev->time_style.format || ev->time_style.order)) {
        return text_equals_by_bytes(value) && time_spelled(ev, value).kind == VALUE_NULL;
    }
    return value.kind != VALUE_LIST && !measure_of(value) && !value_has_time(value);
}

/* Adds a time, unless a key stands for it already. */
static uint32_t add_time(Evaluator *ev, Value time, Value *keys, uint32_t count) {
    bool is_new = time.kind == VALUE_TIME;
    for (uint32_t i = 0; is_new && i < count; i++) {
        is_new = equality_hash(ev, keys[i]) != equality_hash(ev, time);
    }
    keys[count] = time;
    return count + is_new;
}

static uint32_t put_keys(Evaluator *ev, Value value, Value *keys) {
    uint32_t count = 0;
    if (value.kind == VALUE_LIST) {
        for (uint32_t i = 0; i < value.length; i++) {
            count += put_keys(ev, value.items[i], keys + count);
        }
        return count;
    }
    Value plain = value_unmarked(value);
    Value number = value.kind == VALUE_TEXT ? number_spelled(ev, value) : value;
    /* Text in which the time field's spelling is a time is compared with it as one. */
    if (value_is_number(number) || value.kind != VALUE_TEXT || value.mark != MARK_EVENT_TIME ||
        time_spelled(ev, plain).kind == VALUE_NULL) {
        keys[count++] = plain;
    }
    count = add_time(ev, time_spelled(ev, value), keys, count);
    return value_is_number(number) ? add_time(ev, time_counted(number), keys, count) : count;
}

static size_t scalar_count(Value value) {
    size_t count = value.kind != VALUE_LIST;
    for (uint32_t i = 0; value.kind == VALUE_LIST && i < value.length; i++) {
        count += scalar_count(value.items[i]);
    }
    return count;
}

Value equality_keys(Evaluator *ev, const Value *value) {
    size_t count = is_own_key(ev, *value) ? 0 : scalar_count(*value);
    if (count == 0) {
        return value_list(value, 1);
    }
    Value *keys = ARENA_ARRAY(&ev->arena, Value, count * MAX_SCALAR_KEYS);
    return value_list(keys, put_keys(ev, *value, keys));
}

Axis axis_of(Value value) {
    if (!value_is_number(value)) {
        return value.kind == VALUE_TIME ? AXIS_TIMES : AXIS_SMALL_NUMBERS;
    }
    TimeMeasure measure = measure_in_force(value);
    return measure                                 ? measure & UNIT_BITS
           : fabs(real_in(value)) < MIN_FINE_COUNT ? AXIS_SMALL_NUMBERS
                                                   : AXIS_LARGE_NUMBERS;
}

static Interval around(double real, bool is_exact) {
    return is_exact ? (Interval){real, real}
                    : (Interval){nextafter(real, -INFINITY), nextafter(real, INFINITY)};
}

static Interval around_number(Value number) {
    return around(real_in(number),
                  number.kind == VALUE_INTEGER
                      ? number.integer > -MAX_EXACT_INTEGER && number.integer < MAX_EXACT_INTEGER
                      : number.kind == VALUE_REAL);
}

Interval interval_on(Axis axis, Value value) {
    const Interval anywhere = {-INFINITY, INFINITY};
    if (value.kind == VALUE_NULL) {
        return (Interval){INFINITY, -INFINITY};
    }
    if (value.kind == VALUE_TIME) {
        bool is_in_seconds = axis == AXIS_TIMES || axis == AXIS_SMALL_NUMBERS;
        return is_in_seconds ? around(time_in_seconds(value.time), false) : anywhere;
    }
    if (!value_is_number(value) || value_has_time(value)) {
        return anywhere;
    }
    if (axis == AXIS_TIMES) {
        Value time = time_counted(value);
        return time.kind == VALUE_TIME ? interval_on(axis, time) : around_number(value);
    }
    bool is_plain = numbers_compare_plainly(axis & UNIT_BITS, measure_in_force(value));
    return is_plain ? around_number(value) : anywhere;
}
