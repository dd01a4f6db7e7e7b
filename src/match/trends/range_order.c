#include "match/trends/range_order.h"

#include "expr/times.h"
#include "value/number.h"

/* The ways in which values are ordered, as bits. */
enum {
    AS_NUMBER = 1,
    AS_TIME = 2,
    AS_WORD = 4,
    AS_DIGITS = 8, /* by its bytes beside text, but as a number beside one */
    AS_SPELLED_NUMBER = 16,
    AS_SPELLED_TIME = 32,
    AS_TRUTH = 64,
    IN_NO_ONE_WAY = 128,
};

static unsigned way_of_text(Evaluator *ev, Value text) {
    bool is_number = number_spelled(ev, text).kind != VALUE_NULL;
    if (text_orders_by_bytes(ev, text)) {
        return is_number || time_spelled(ev, text).kind != VALUE_NULL ? AS_DIGITS : AS_WORD;
    }
    return !is_number                                 ? AS_SPELLED_TIME
           : value_has_time(text) || measure_of(text) ? IN_NO_ONE_WAY
                                                      : AS_SPELLED_NUMBER;
}

static unsigned way_of(Evaluator *ev, Value value) {
    if (value_is_number(value)) {
        return value_has_time(value) ? IN_NO_ONE_WAY : AS_NUMBER;
    }
    return value.kind == VALUE_TEXT      ? way_of_text(ev, value)
           : value.kind == VALUE_TIME    ? AS_TIME
           : value.kind == VALUE_BOOLEAN ? AS_TRUTH
                                         : IN_NO_ONE_WAY;
}

static Value value_in(const RangeColumn *range, uint32_t event, int side) {
    return range->is_in[side][event]
               ? range->window->events[event].event->values[range->columns[side]]
               : value_null();
}

static Value *spell_out(const RangeColumn *range, bool as_times) {
    Evaluator *ev = range->window->ev;
    Value *spelled = ARENA_ARRAY(&ev->arena, Value, 2 * (size_t)range->window->event_count);
    Value *next = spelled;
    for (uint32_t event = 0; event < range->window->event_count; event++) {
        for (int side = 0; side < 2; side++) {
            Value text = value_in(range, event, side);
            *next++ = text.kind == VALUE_NULL ? text
                      : as_times              ? time_spelled(ev, text)
                                              : number_spelled(ev, text);
        }
    }
    return spelled;
}

/* Words and numbers are never tested against each other, so the warning about that comes here. */
static void note_word(Evaluator *ev, const StoredEvent *event, Value word) {
    const Event *arriving = ev->event;
    ev->event = &(Event){.head = &event->head};
    evaluator_note_mismatch(ev, word);
    ev->event = arriving;
}

bool range_has_one_order(const RangeColumn *range, Value **spelled) {
    const TrendWindow *window = range->window;
    unsigned ways = 0;
    unsigned units = 0;
    const StoredEvent *with_word = NULL;
    Value word = value_null();
    for (uint32_t event = 0; event < window->event_count; event++) {
        for (int side = 0; side < 2; side++) {
            Value value = value_in(range, event, side);
            unsigned way = value.kind == VALUE_NULL ? 0 : way_of(window->ev, value);
            ways |= way;
            units |=
                way == AS_NUMBER && measure_of(value) ? 1U << (measure_of(value) & UNIT_BITS) : 0;
            if (way == AS_WORD && !with_word) {
                with_word = window->events[event].event;
                word = value;
            }
        }
    }
    if (ways == AS_SPELLED_NUMBER || ways == AS_SPELLED_TIME) {
        *spelled = spell_out(range, ways == AS_SPELLED_TIME);
    } else if (ways == (AS_NUMBER | AS_WORD) && with_word) {
        note_word(window->ev, with_word, word);
    }
    bool is_one_way = !(ways & (ways - 1)) && ways != IN_NO_ONE_WAY;
    return !(units & (units - 1)) &&
           (is_one_way || ways == (AS_NUMBER | AS_WORD) || ways == (AS_WORD | AS_DIGITS));
}
