#include "expr/arithmetic.h"

#include "expr/convert.h"
#include "value/number.h"

static Value calculate_integers(Arithmetic operation, int64_t a, int64_t b) {
    int64_t result;
    if (operation == REMAINDER) {
        return b == 0 ? value_null() : value_integer(b == -1 ? 0 : a % b);
    }
    bool is_exact = operation == ADD        ? !__builtin_add_overflow(a, b, &result)
                    : operation == SUBTRACT ? !__builtin_sub_overflow(a, b, &result)
                    : operation == MULTIPLY ? !__builtin_mul_overflow(a, b, &result)
                                            : false;
    return is_exact ? value_integer(result) : calculate_reals(operation, (double)a, (double)b);
}

static Value time_between(Time later, Time earlier) {
    Time difference;
    if (__builtin_sub_overflow(later, earlier, &difference)) {
        return value_real(time_in_seconds(later) - time_in_seconds(earlier));
    }
    return seconds_of(difference);
}

static Value time_moved(Time time, Arithmetic operation, Value seconds) {
    Time shift;
    if (seconds.kind == VALUE_NULL || !number_to_time(seconds, SECOND, &shift) ||
        (operation == ADD ? __builtin_add_overflow(time, shift, &time)
                          : __builtin_sub_overflow(time, shift, &time))) {
        return value_null();
    }
    return value_time(time);
}

static Value time_if_spelled(Evaluator *ev, Value value) {
    Value time = value.kind == VALUE_TEXT ? as_time(ev, value) : value_null();
    return time.kind == VALUE_TIME ? time : value;
}

Value calculate_in_full(Evaluator *ev, Arithmetic operation, Value a, Value b) {
    if (operation == ADD || operation == SUBTRACT) {
        a = time_if_spelled(ev, a);
        b = time_if_spelled(ev, b);
        if (a.kind == VALUE_TIME && b.kind == VALUE_TIME) {
            return operation == SUBTRACT ? time_between(a.time, b.time) : value_null();
        }
        if (a.kind == VALUE_TIME) {
            return time_moved(a.time, operation, as_number(ev, b));
        }
        if (b.kind == VALUE_TIME && operation == ADD) {
            return time_moved(b.time, operation, as_number(ev, a));
        }
    }
    a = as_number(ev, a);
    b = as_number(ev, b);
    if (a.kind == VALUE_NULL || b.kind == VALUE_NULL) {
        return value_null();
    }
    if (a.kind == VALUE_INTEGER && b.kind == VALUE_INTEGER) {
        return calculate_integers(operation, a.integer, b.integer);
    }
    return calculate_reals(operation, real_in(a), real_in(b));
}
