/* What QLMXS works out outside the automaton: expressions over two documents or over variables,
 * templates, and the fields of a document that another query gave. Values are in FORM_OPERAND. */
#include "expr/function.h"
#include "xml/path/extractor.h"
#include "xml/path/xpath_value.h"

#include <float.h>

enum { MAX_COMBINATIONS = 1 << 22 }; /* more than a document can have elements */

static Text string_of(Evaluator *ev, Value value) {
    switch (value.kind) {
    case VALUE_LIST:
        return value.length > 0 ? text_in(*value.items) : text_of("");
    case VALUE_REAL:
        return xpath_text_of(value.real, &ev->arena);
    case VALUE_BOOLEAN:
        return xpath_text_of_truth(value.integer);
    default:
        return text_in(value);
    }
}

static double number_of(Evaluator *ev, Value value) {
    return value.kind == VALUE_REAL      ? value.real
           : value.kind == VALUE_BOOLEAN ? (double)value.integer
                                         : xpath_number_of(string_of(ev, value));
}

static Value boolean_of(Value value) {
    return value.kind == VALUE_BOOLEAN
               ? value
               : value_boolean(value.kind == VALUE_REAL ? xpath_is_true(value.real)
                                                        : value.length > 0);
}

static Value truth(const Call *call) {
    return boolean_of(call->arguments[0]);
}

static const Text *texts_of(Evaluator *ev, Value list) {
    Text *texts = ARENA_ARRAY(&ev->arena, Text, list.length);
    for (uint32_t i = 0; i < list.length; i++) {
        texts[i] = text_in(list.items[i]);
    }
    return texts;
}

static Value compared(const Call *call) {
    Evaluator *ev = call->ev;
    Value a = call->arguments[0];
    Value b = call->arguments[1];
    Comparison comparison = (Comparison)call->arguments[2].integer;
    if ((a.kind == VALUE_BOOLEAN || b.kind == VALUE_BOOLEAN) &&
        (is_equality(comparison) || a.kind == VALUE_LIST || b.kind == VALUE_LIST)) {
        a = boolean_of(a);
        b = boolean_of(b);
    }
    Value left = value_as_list(&a);
    Value right = value_as_list(&b);
    if (a.kind >= VALUE_TEXT && b.kind >= VALUE_TEXT) {
        return value_boolean(xpath_sets_compare(comparison, texts_of(ev, left), left.length,
                                                texts_of(ev, right), right.length, &ev->arena));
    }
    bool holds = false;
    for (uint32_t i = 0; i < left.length; i++) {
        for (uint32_t j = 0; j < right.length; j++) {
            holds |= xpath_numbers_compare(comparison, number_of(ev, left.items[i]),
                                           number_of(ev, right.items[j]));
        }
    }
    return value_boolean(holds);
}

static Value calculated(const Call *call) {
    return xpath_number_value(xpath_calculate((Arithmetic)call->arguments[2].integer,
                                              number_of(call->ev, call->arguments[0]),
                                              number_of(call->ev, call->arguments[1])));
}

static Value total(const Call *call) {
    Value items = value_as_list(call->arguments);
    double sum = 0;
    for (uint32_t i = 0; i < items.length; i++) {
        sum += call->variant == XPATH_SUM ? number_of(call->ev, items.items[i]) : 1;
    }
    return xpath_number_value(sum);
}

static Value containing(const Call *call) {
    Text text = string_of(call->ev, call->arguments[0]);
    Text part = string_of(call->ev, call->arguments[1]);
    return value_boolean(call->variant == XPATH_CONTAINS ? text_find(text, part) != NULL
                                                         : text_starts_with(text, part));
}

/* For an index: the numbers that a value stands for; or only the least or the greatest of them. */
static Value numbers(const Call *call) {
    Value items = value_as_list(call->arguments);
    Comparison kept = (Comparison)call->arguments[1].integer;
    Value *found = ARENA_ARRAY(&call->ev->arena, Value, items.length);
    size_t count = 0;
    for (uint32_t i = 0; i < items.length; i++) {
        double number = number_of(call->ev, items.items[i]);
        if (!isnan(number) &&
            (kept == EQUAL || count == 0 || xpath_numbers_compare(kept, number, found->real))) {
            count *= kept == EQUAL;
            found[count++] = value_real(fmax(-DBL_MAX, fmin(number, DBL_MAX)));
        }
    }
    return kept == EQUAL ? value_list(found, count) : count > 0 ? *found : value_null();
}

/* For an index: every list that has one item of each argument. */
static Value combinations(const Call *call) {
    size_t count = 1;
    for (uint32_t i = 0; i < call->count; i++) {
        count *= value_as_list(&call->arguments[i]).length;
        if (count > MAX_COMBINATIONS) {
            return evaluator_fault(call->ev,
                                   "a document has more than the limit of %d keys for chaining",
                                   MAX_COMBINATIONS);
        }
    }
    Value *lists = ARENA_ARRAY(&call->ev->arena, Value, count);
    for (size_t number = 0; number < count; number++) {
        Value *items = ARENA_ARRAY(&call->ev->arena, Value, call->count);
        for (size_t i = 0, rest = number; i < call->count; i++) {
            Value choices = value_as_list(&call->arguments[i]);
            items[i] = choices.items[rest % choices.length];
            rest /= choices.length;
        }
        lists[number] = value_list(items, call->count);
    }
    return value_list(lists, count);
}

static Value escaped(const Call *call) {
    Evaluator *ev = call->ev;
    ev->scratch.length = 0;
    buffer_reserve(&ev->scratch, 1);
    xml_escape(&ev->scratch, string_of(ev, call->arguments[0]), call->arguments[1].integer);
    return value_text(arena_copy(&ev->arena, buffer_text(&ev->scratch)));
}

static Value concatenated(const Call *call) {
    Value only = value_as_list(call->arguments);
    if (call->count == 1 && only.length == 1) {
        return *only.items;
    }
    Buffer *out = &call->ev->scratch;
    out->length = 0;
    buffer_reserve(out, 1);
    for (uint32_t i = 0; i < call->count; i++) {
        Value parts = value_as_list(&call->arguments[i]);
        for (uint32_t j = 0; j < parts.length; j++) {
            buffer_append(out, text_in(parts.items[j]));
        }
    }
    return value_text(arena_copy(&call->ev->arena, buffer_text(out)));
}

static int text_order(const void *a, const void *b) {
    return text_compare(text_in(*(const Value *)a), text_in(*(const Value *)b));
}

/* The different texts of the first argument that has any. */
static Value partitions(const Call *call) {
    Value items = value_as_list(call->arguments);
    for (uint32_t i = 1; i < call->count && items.length == 0; i++) {
        items = value_as_list(&call->arguments[i]);
    }
    Value *texts = ARENA_ARRAY(&call->ev->arena, Value, items.length);
    for (uint32_t i = 0; i < items.length; i++) {
        texts[i] = value_text(string_of(call->ev, items.items[i]));
    }
    sort_items(texts, items.length, sizeof *texts, text_order);
    size_t count = 0;
    for (uint32_t i = 0; i < items.length; i++) {
        if (count == 0 || text_order(&texts[count - 1], &texts[i]) != 0) {
            texts[count++] = texts[i];
        }
    }
    return value_list(texts, count);
}

static XmlExtractor *extractor_of(Evaluator *ev, uint32_t stream) {
    const Program *program = ev->program;
    while (ev->extractors.count <= stream) {
        ARRAY_PUSH(ev->arena.cx, ev->extractors, NULL);
    }
    XmlExtractor **extractor = &ev->extractors.items[stream];
    if (!*extractor) {
        *extractor = xml_extractor_create(ev->arena.cx, program->projection.xml_omissions, NULL);
        EACH (field, program->streams.items[stream].fields) {
            if (xml_field_of(&program->projection, *field)) {
                xml_extractor_add(*extractor, xml_field_of(&program->projection, *field));
            }
        }
    }
    return *extractor;
}

/* Those of the stream's fields that are paths, in their order. */
static Value fields_of(const Call *call) {
    Evaluator *ev = call->ev;
    uint32_t stream = (uint32_t)call->arguments[1].integer;
    XmlExtractor *extractor = extractor_of(ev, stream);
    Text document = text_in(call->arguments[0]);
    char *padded = ARENA_ARRAY(&ev->arena, char, document.length + XML_PADDING);
    memset(mempcpy(padded, document.bytes, document.length), 0, XML_PADDING);
    xml_scanner_clear(extractor->scanner);
    if (xml_scanner_add(extractor->scanner, (Text){padded, document.length}, text_of("")) !=
        XML_WHOLE) {
        return evaluator_fault(ev, "a document of %s cannot be read: %s",
                               SHOWN(ev->program->stream_names.items[stream]),
                               extractor->scanner->syntax.fault);
    }
    Value *values = ARENA_ARRAY(&ev->arena, Value, extractor->columns.count);
    for (uint32_t i = 0; i < extractor->columns.count; i++) {
        xml_extractor_fill(extractor, i, &values[i], &ev->arena);
    }
    return value_list(values, extractor->columns.count);
}

const Function xpath_functions[] = {
    {"(xpath boolean)", 1, 1, .run = truth},
    {"(xpath compare)", 3, 3, .run = compared},
    {"(xpath calculate)", 3, 3, .run = calculated},
    {"(xpath count)", 1, 1, total, .variant = XPATH_COUNT},
    {"(xpath sum)", 1, 1, total, .variant = XPATH_SUM},
    {"(xpath contains)", 2, 2, containing, .variant = XPATH_CONTAINS},
    {"(xpath starts-with)", 2, 2, containing, .variant = XPATH_STARTS_WITH},
    {"(xpath numbers)", 2, 2, .run = numbers},
    {"(xpath combinations)", 2, ANY_NUMBER, combinations, .traits = MAY_FAIL},
    {"(xml escape)", 2, 2, .run = escaped},
    {"(xml concatenate)", 1, ANY_NUMBER, concatenated, .traits = SEES_NULL},
    {"(xml partitions)", 1, 2, .run = partitions},
    {"(xml fields)", 2, 2, fields_of, .traits = MAY_FAIL},
    {0},
};
