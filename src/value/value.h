/* The values that fields and expressions have.
 *
 * A value is 16 bytes and borrows whatever it points to: a batch's bytes, an arena, or the block
 * of whoever keeps it. To keep one for longer, copy it with value/copy.h. */
#ifndef VALUE_VALUE_H
#define VALUE_VALUE_H

#include "base/arena.h"
#include "time/time.h"

#include <math.h>

typedef enum ValueKind {
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_TIME,
    /* The rest point to something. */
    VALUE_NUMERAL, /* a number kept with its digits, since no integer or real spells it */
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_MAP,      /* pairs of key and value, sorted by key */
    VALUE_RECORD,   /* pairs of name and value, in the order written */
    VALUE_UNPARSED, /* a whole record that its reader decodes only if someone looks */
} ValueKind;

/* What is known of text or of a numeral beyond its bytes. */
typedef enum TextMark {
    MARK_NONE,
    MARK_QUOTED,        /* in a rule, so it equals only a number that is spelled alike */
    MARK_VERBATIM,      /* of a --text field, so it is ordered by its bytes */
    MARK_AMONG_NUMBERS, /* such as "unavailable", in a field that has held numbers */
    /* These have their time with them:  | time | a numeral's nearest double | bytes | */
    MARK_DATE,       /* in a spelling that only its own input could read */
    MARK_EVENT_TIME, /* the time field */
} TextMark;

typedef struct Value Value;

typedef struct RecordSource {
    Value (*decode)(struct RecordSource *source, uint32_t row, Arena *arena);
} RecordSource;

struct Value {
    union {
        struct {
            uint8_t kind;
            union {
                uint8_t decimals; /* of a real that was read: 1.10 has 2. Otherwise 0 */
                struct {
                    uint8_t was_reported : 1; /* of text that has met a number */
                    uint8_t mark : 3;         /* a TextMark */
                    uint8_t unit : 4;         /* of text or a numeral that is the time field */
                };
                bool is_sorted; /* of a list that is known to be a set, in order */
                bool
                    is_element; /* of a record that XML could repeat, so it is also a list of one */
            };
            uint16_t field; /* that text was read from, for messages; 0 if none */
            uint32_t
                length; /* bytes, items or pairs; a number's measure; an unparsed record's row */
        };
        uint64_t tag;
    };
    union {
        int64_t integer; /* also a boolean, as 0 or 1 */
        double real;
        Time time;
        const char *text; /* a numeral's nearest double lies just before its digits */
        const Value *items;
        RecordSource *source;
    };
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tags and digits are read as words");

/* The tag is written in one piece: a word that is loaded right after its parts were stored stalls.
 */
static inline Value value_tagged(ValueKind kind, size_t decimals, uint16_t field, size_t length) {
    Value value;
    value.tag = kind | decimals << 8 | (uint64_t)field << 16 | length * (UINT64_C(1) << 32);
    value.integer = 0;
    return value;
}

static inline Value value_of_kind(ValueKind kind, size_t length) {
    return value_tagged(kind, 0, 0, length);
}

/* Reads a value that may just have been stored, word by word as it was. One wide load would wait
 * until both stores have reached the cache. */
static inline Value value_fresh(const Value *stored) {
    Value value;
    value.tag = *(const volatile uint64_t *)&stored->tag;
    value.integer = *(const volatile int64_t *)&stored->integer;
    return value;
}

static inline Value value_null(void) {
    return value_of_kind(VALUE_NULL, 0);
}

static inline Value value_of_word(ValueKind kind, int64_t word) {
    Value value = value_of_kind(kind, 0);
    value.integer = word;
    return value;
}

static inline Value value_boolean(bool truth) {
    return value_of_word(VALUE_BOOLEAN, truth);
}

static inline Value value_integer(int64_t integer) {
    return value_of_word(VALUE_INTEGER, integer);
}

static inline Value value_time(Time time) {
    return value_of_word(VALUE_TIME, time);
}

/* Null unless `real` is finite. */
static inline Value value_real(double real) {
    Value value = value_of_kind(VALUE_REAL, 0);
    if (UNLIKELY(!isfinite(real))) {
        /* This keeps it a branch, so that the kind is known before a slow division is. */
        __asm__ volatile("");
        return value_null();
    }
    value.real = real;
    return value;
}

static inline Value value_text(Text text) {
    Value value = value_of_kind(VALUE_TEXT, text.length);
    value.text = text.bytes;
    return value;
}

static inline Value value_of_items(ValueKind kind, const Value *items, size_t length) {
    Value value = value_of_kind(kind, length);
    value.items = items;
    return value;
}

static inline Value value_list(const Value *items, size_t count) {
    return value_of_items(VALUE_LIST, items, count);
}

static inline Value value_sorted_list(const Value *items, size_t count) {
    Value list = value_tagged(VALUE_LIST, true, 0, count);
    list.items = items;
    return list;
}

static inline bool value_is_sorted_list(Value value) {
    return value.kind == VALUE_LIST && value.is_sorted;
}

static inline Value value_unparsed(RecordSource *source, uint32_t row) {
    Value value = value_of_kind(VALUE_UNPARSED, row);
    value.source = source;
    return value;
}

static inline bool value_is_number(Value value) {
    return value.kind == VALUE_INTEGER || value.kind == VALUE_REAL || value.kind == VALUE_NUMERAL;
}

static inline bool value_has_pairs(Value value) {
    return value.kind == VALUE_MAP || value.kind == VALUE_RECORD;
}

/* How many values `items` points to. */
static inline size_t value_item_count(Value value) {
    return value.kind == VALUE_LIST ? value.length
           : value_has_pairs(value) ? (size_t)value.length * 2
                                    : 0;
}

/* The bytes of text or of a numeral. */
static inline Text text_in(Value value) {
    return text_between(value.text, value.text + value.length);
}

static inline bool value_has_bytes(Value value) {
    return value.kind == VALUE_TEXT || value.kind == VALUE_NUMERAL;
}

static inline bool value_has_time(Value value) {
    return value_has_bytes(value) && value.mark >= MARK_DATE;
}

/* How much lies before the bytes of text or of a numeral, and belongs to it. */
static inline size_t value_prefix_size(Value value) {
    return (value.kind == VALUE_NUMERAL ? sizeof(double) : 0) +
           (value_has_time(value) ? sizeof(Time) : 0);
}

/* Of a value that has its time with it. */
static inline Time time_in(Value value) {
    return (Time)load_64(value.text - value_prefix_size(value));
}

/* Without what it has of a mark or a measure. */
static inline Value value_unmarked(Value value) {
    if (value_has_bytes(value)) {
        value.decimals &= 1;
    } else if (value.kind < VALUE_NUMERAL) {
        value.length = 0;
    }
    return value;
}

/* The nearest double to a number. */
static inline double real_in(Value number) {
    if (number.kind == VALUE_NUMERAL) {
        memcpy(&number.real, number.text - sizeof(double), sizeof(double));
    }
    return number.kind == VALUE_INTEGER ? (double)number.integer : number.real;
}

static inline Value value_parsed(Value value, Arena *arena) {
    if (value.kind != VALUE_UNPARSED) {
        return value;
    }
    return value.source->decode(value.source, value.length, arena);
}

/* Views any value as a list: a single value is a list of one, and null is an empty one. */
static inline bool value_is_element(Value value) {
    return value.kind == VALUE_RECORD && value.is_element;
}

static inline Value value_as_list(const Value *value) {
    return value->kind == VALUE_LIST ? *value : value_list(value, value->kind != VALUE_NULL);
}

#endif
