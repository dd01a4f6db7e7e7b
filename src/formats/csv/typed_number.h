/* Numbers as people type them and spreadsheets show them: 1,250.50, 1.250,5, $5, (3.5) and NA. */
#ifndef FORMATS_CSV_TYPED_NUMBER_H
#define FORMATS_CSV_TYPED_NUMBER_H

#include "value/value.h"

/* How strongly a cell says that its column holds numbers. */
typedef enum Likelihood {
    NO_NUMBER,
    MAYBE_NUMBER,  /* NA is also a country, and 555 123 456 a telephone */
    LIKELY_NUMBER, /* 101,102 may be a list */
    SURE_NUMBER,
} Likelihood;

typedef struct TypedNumber {
    Likelihood likelihood;
    uint32_t currency; /* the code of its sign, or 0 */
    size_t length;
    char digits[96]; /* as a program would write it */
} TypedNumber;

/* With `mark`, a point or a comma, before its decimals. False if the cell is no such number. */
bool typed_number_read(Text cell, char mark, TypedNumber *number);

/* NO_NUMBER unless the cell is a word for a number that is missing. */
Likelihood missing_number_likelihood(Text cell);

static inline Text typed_number_digits(const TypedNumber *number) {
    return (Text){number->digits, number->length};
}

static inline char other_mark(char mark) {
    return mark == ',' ? '.' : ',';
}

#endif
