/* Integers of any size, as GMP's limbs in two's complement, on memory that the caller owns. */
#ifndef VALUE_WIDE_H
#define VALUE_WIDE_H

#include "base/array.h"
#include "value/value.h"

#include <gmp.h>

typedef mp_limb_t Limb;

_Static_assert(sizeof(Limb) == sizeof(uint64_t), "a limb is a word");

typedef struct Wide {
    const Limb *limbs;
    size_t count;
} Wide;

/* A count that grows as it needs to. A zeroed one is 0. */
typedef ARRAY(Limb) WideCount;

void wide_accumulate(Context *cx, WideCount *total, Wide count);

/* An integer, or past 64 bits a numeral with all its digits. */
Value wide_value(Wide wide, Arena *arena);

/* dividend * 2^exponent / divisor, rounded to a double; null if the divisor is 0. */
Value wide_quotient(Wide dividend, int exponent, Wide divisor, Arena *arena);

#endif
