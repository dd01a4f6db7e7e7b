#include "value/wide.h"

#include "value/number.h"

/* The size of a number without its leading zeros, in limbs that may be changed. */
typedef struct Magnitude {
    Limb *limbs;
    size_t count;
    bool is_negative;
} Magnitude;

static Magnitude magnitude_of(Wide wide, Arena *arena) {
    Magnitude size = {ARENA_ZEROED(arena, Limb, wide.count + 1), wide.count,
                      wide.count > 0 && wide.limbs[wide.count - 1] >> 63};
    if (size.is_negative) {
        mpn_neg(size.limbs, wide.limbs, (mp_size_t)wide.count);
    } else if (wide.count > 0) {
        mpn_copyi(size.limbs, wide.limbs, (mp_size_t)wide.count);
    }
    while (size.count > 0 && size.limbs[size.count - 1] == 0) {
        size.count--;
    }
    return size;
}

void wide_accumulate(Context *cx, WideCount *total, Wide count) {
    while (total->count <= count.count || ARRAY_LAST(*total) != 0) {
        ARRAY_PUSH(cx, *total, 0);
    }
    if (count.count > 0) {
        mpn_add(total->items, total->items, total->count, count.limbs, (mp_size_t)count.count);
    }
}

Value wide_value(Wide wide, Arena *arena) {
    Magnitude size = magnitude_of(wide, arena);
    if (size.count <= 1 && size.limbs[0] <= INT64_MAX) {
        return value_integer(size.is_negative ? -(int64_t)size.limbs[0] : (int64_t)size.limbs[0]);
    }
    char *digits = (char *)arena_allocate(arena, 20 * size.count + 3) + 1;
    char *end =
        digits + mpn_get_str((unsigned char *)digits, 10, size.limbs, (mp_size_t)size.count);
    while (*digits == 0) {
        digits++;
    }
    for (char *digit = digits; digit < end; digit++) {
        *digit += '0';
    }
    digits[-1] = '-';
    return number_with_digits(text_between(digits - size.is_negative, end), arena);
}

/* The top two limbs, which stand `*exponent` bits up. */
static long double leading_part(Magnitude size, int64_t *exponent) {
    size_t low = size.count - MIN(size.count, 2);
    long double part = ldexpl((long double)size.limbs[low + 1], 64) + (long double)size.limbs[low];
    *exponent = 64 * (int64_t)low;
    return size.is_negative ? -part : part;
}

Value wide_quotient(Wide dividend, int exponent, Wide divisor, Arena *arena) {
    int64_t above;
    int64_t below;
    long double quotient = leading_part(magnitude_of(dividend, arena), &above) /
                           leading_part(magnitude_of(divisor, arena), &below);
    return value_real(
        (double)ldexpl(quotient, (int)MAX(MIN(above - below + exponent, 10000), -10000)));
}
