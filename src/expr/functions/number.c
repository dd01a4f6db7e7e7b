#include "value/number.h"
#include "expr/arithmetic.h"
#include "expr/compare.h"
#include "expr/function.h"

enum { SQUARE_ROOT, LOGARITHM, EXPONENTIAL };
enum { DOWNWARD, UPWARD };

static Value negated(const Call *call) {
    Value given = call->arguments[0];
    if (given.kind == VALUE_NUMERAL && is_digit(given.text[0])) {
        Arena *arena = &call->ev->arena;
        return number_from_text(text_of(arena_format(arena, "-%.*s", given.length, given.text)),
                                arena);
    }
    Value operand = given.kind == VALUE_LIST ? given : number_argument(call, 0);
    return calculate_in_full(call->ev, SUBTRACT, value_integer(0), operand);
}

static Value absolute(const Call *call) {
    Value number = number_argument(call, 0);
    if (number.kind == VALUE_REAL) {
        return value_measured(value_real(fabs(number.real)), number.length);
    }
    return number.kind == VALUE_INTEGER && number.integer < 0 ? negated(call) : number;
}

static Value elementary(const Call *call) {
    Value number = number_argument(call, 0);
    if (number.kind == VALUE_NULL) {
        return number;
    }
    double x = real_in(number);
    return value_real(call->variant == SQUARE_ROOT ? sqrt(x)
                      : call->variant == LOGARITHM ? log(x)
                                                   : exp(x));
}

static Value power(const Call *call) {
    Value base = number_argument(call, 0);
    Value exponent = number_argument(call, 1);
    if (base.kind == VALUE_NULL || exponent.kind == VALUE_NULL) {
        return value_null();
    }
    return value_real(pow(real_in(base), real_in(exponent)));
}

static Value integer_if_it_fits(double whole) {
    return fabs(whole) < 0x1p63 ? value_integer((int64_t)whole) : value_real(whole);
}

static Value whole_number(const Call *call) {
    Value number = number_argument(call, 0);
    if (number.kind != VALUE_REAL) {
        return number;
    }
    double whole = call->variant == UPWARD ? ceil(number.real) : floor(number.real);
    return value_measured(integer_if_it_fits(whole), number.length);
}

static Value rounded(const Call *call) {
    Value number = number_argument(call, 0);
    Value places = call->count > 1 ? number_argument(call, 1) : value_integer(0);
    if (number.kind == VALUE_NULL || places.kind == VALUE_NULL) {
        return value_null();
    }
    double decimals = trunc(real_in(places));
    if (number.kind == VALUE_INTEGER && decimals >= 0) {
        return number;
    }
    double scale = pow(10, fmin(fabs(decimals), 308));
    double x = real_in(number);
    Value result = decimals <= 0
                       ? integer_if_it_fits(round(x / scale) * scale)
                       : value_real(fabs(x * scale) < 0x1p53 ? round(x * scale) / scale + 0.0 : x);
    return value_measured(result, number.length);
}

/* As in PostgreSQL, nulls are skipped. */
static Value extreme(const Call *call) {
    Value best = value_null();
    for (uint32_t i = 0; i < call->count; i++) {
        const Value *next = &call->arguments[i];
        if (best.kind == VALUE_NULL ||
            compare(call->ev, call->variant, next, &best) == TRUTH_TRUE) {
            best = *next;
        }
    }
    return best;
}

static Value to_number(const Call *call) {
    Value number = number_meant(call->ev, call->arguments[0]);
    return number.kind == VALUE_NULL || number_is_big_integer(number)
               ? number
               : value_measured(number_plain(number), measure_of(number));
}

/* Runs a function of one number on each element of a list. */
static Value on_each(const Call *call, Value (*run)(const Call *call)) {
    Value list = call->arguments[0];
    if (LIKELY(list.kind != VALUE_LIST)) {
        return run(call);
    }
    Value arguments[] = {list, call->arguments[call->count - 1]};
    Call each = *call;
    each.arguments = arguments;
    Value *items = ARENA_ARRAY(&call->ev->arena, Value, list.length);
    for (uint32_t i = 0; i < list.length; i++) {
        arguments[0] = list.items[i];
        items[i] = on_each(&each, run);
    }
    return value_list(items, list.length);
}

static Value each_absolute(const Call *call) {
    return on_each(call, absolute);
}

static Value each_elementary(const Call *call) {
    return on_each(call, elementary);
}

static Value each_power(const Call *call) {
    return on_each(call, power);
}

static Value each_whole(const Call *call) {
    return on_each(call, whole_number);
}

static Value each_rounded(const Call *call) {
    return on_each(call, rounded);
}

const Function number_functions[] = {
    {"(negate)", 1, 1, .run = negated},
    {"abs", 1, 1, .run = each_absolute},
    {"sqrt", 1, 1, each_elementary, .variant = SQUARE_ROOT},
    {"ln", 1, 1, each_elementary, .variant = LOGARITHM},
    {"exp", 1, 1, each_elementary, .variant = EXPONENTIAL},
    {"pow", 2, 2, .run = each_power},
    {"floor", 1, 1, each_whole, .variant = DOWNWARD},
    {"ceil", 1, 1, each_whole, .variant = UPWARD},
    {"round", 1, 2, .run = each_rounded},
    {"least", 1, ANY_NUMBER, extreme, LESS, .traits = SEES_NULL},
    {"greatest", 1, ANY_NUMBER, extreme, GREATER, .traits = SEES_NULL},
    {"number", 1, 1, to_number, .type = TYPE_NUMERIC},
    {0},
};
