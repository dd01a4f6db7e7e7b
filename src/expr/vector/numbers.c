/* Kernels for the lane of numbers. They work on all 64 rows of a word, wanted or not, since that
 * can give no warning and takes no branch. */
#include "expr/arithmetic.h"
#include "expr/compare.h"
#include "expr/vector/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Past this, a double may not be the integer that the scalar evaluator would give. */
#define EXACT_BOUND 0x1p51

typedef enum Test { TEST_LESS, TEST_EQUALITY, TEST_SMALL } Test;

#ifdef __x86_64__
WITH_AVX2 ALWAYS_INLINE uint64_t test_word_avx2(Test test, const double *a, const double *b) {
    uint64_t bits = 0;
#pragma GCC unroll 16
    for (int i = 0; i < WORD_ROWS; i += 4) {
        __m256d left = _mm256_loadu_pd(a + i);
        __m256d passed = test == TEST_LESS ? _mm256_cmp_pd(left, _mm256_loadu_pd(b + i), _CMP_LT_OQ)
                         : test == TEST_EQUALITY
                             ? _mm256_cmp_pd(left, _mm256_loadu_pd(b + i), _CMP_EQ_OQ)
                             : _mm256_cmp_pd(_mm256_andnot_pd(_mm256_set1_pd(-0.0), left),
                                             _mm256_set1_pd(EXACT_BOUND), _CMP_LT_OQ);
        bits |= (uint64_t)(unsigned)_mm256_movemask_pd(passed) << i;
    }
    return bits;
}

WITH_AVX2 static uint64_t any_test_avx2(Test test, const double *a, const double *b) {
    return test == TEST_LESS       ? test_word_avx2(TEST_LESS, a, b)
           : test == TEST_EQUALITY ? test_word_avx2(TEST_EQUALITY, a, b)
                                   : test_word_avx2(TEST_SMALL, a, b);
}
#endif

ALWAYS_INLINE uint64_t test_word(Test test, const double *a, const double *b) {
#ifdef __x86_64__
    if (LIKELY(has_avx2())) {
        return any_test_avx2(test, a, b);
    }
#endif
    uint64_t bits = 0;
    for (int i = 0; i < WORD_ROWS; i++) {
        bits |= (uint64_t)(test == TEST_LESS       ? a[i] < b[i]
                           : test == TEST_EQUALITY ? a[i] == b[i]
                                                   : fabs(a[i]) < EXACT_BOUND)
                << i;
    }
    return bits;
}

uint64_t compare_numbers(Comparison comparison, const Vector *a, const Vector *b, uint32_t word,
                         uint64_t rows, Lanes *out) {
    uint64_t numbers = numbers_compare_plainly(a->measure, b->measure)
                           ? rows & a->lanes[word].number & b->lanes[word].number
                           : 0;
    if (numbers) {
        /* No number is NaN, so each comparison is one of three, or its opposite. */
        bool is_opposite = comparison & (comparison - 1);
        Comparison tested = is_opposite ? comparison ^ (UNEQUAL | EQUAL) : comparison;
        const double *left = vector_reals(tested == GREATER ? b : a, word);
        const double *right = vector_reals(tested == GREATER ? a : b, word);
        uint64_t bits = tested == EQUAL ? test_word(TEST_EQUALITY, left, right)
                                        : test_word(TEST_LESS, left, right);
        lanes_put_truths(out, numbers, is_opposite ? ~bits : bits);
    }
    return rows & ~numbers & a->lanes[word].valid & b->lanes[word].valid;
}

/* Takes the results for those of `rows` that a double holds rightly, and returns which they are. */
static uint64_t keep_results(Vectors *vectors, const double *results, uint32_t word, uint64_t rows,
                             uint64_t whole, Vector *out) {
    double *reals = vector_room_for_reals(vectors, out, word);
    Lanes *lanes = &out->lanes[word];
    rows &= test_word(TEST_SMALL, results, results);
    if (lanes->number) {
        EACH_BIT (place, rows) {
            reals[place] = results[place];
        }
    } else {
        memcpy(reals, results, WORD_ROWS * sizeof *reals);
    }
    lanes->valid |= rows;
    lanes->number |= rows;
    lanes->whole |= rows & whole;
    return rows;
}

#define FOR_ALL(results, formula)         \
    for (int i = 0; i < WORD_ROWS; i++) { \
        (results)[i] = (formula);         \
    }

uint64_t calculate_numbers(Vectors *vectors, Arithmetic operation, const Vector *a, const Vector *b,
                           uint32_t word, uint64_t rows, Vector *out) {
    const Lanes *left = &a->lanes[word], *right = &b->lanes[word];
    uint64_t numbers = rows & left->number & right->number;
    uint64_t plain = (left->number | ~left->valid) & (right->number | ~right->valid);
    rows &= ~(plain & ~(left->valid & right->valid));
    if (!calculates_plainly(operation, a->measure, b->measure, &out->measure) || !numbers ||
        operation == REMAINDER) {
        return rows;
    }
    const double *x = vector_reals(a, word), *y = vector_reals(b, word);
    uint64_t whole = operation == DIVIDE ? 0 : left->whole & right->whole;
    double results[WORD_ROWS];
    if (operation == ADD) {
        FOR_ALL(results, x[i] + y[i])
    } else if (operation == SUBTRACT) {
        FOR_ALL(results, x[i] - y[i])
    } else if (operation == DIVIDE) {
        FOR_ALL(results, x[i] / y[i])
    } else {
        FOR_ALL(results, x[i] * y[i])
        /* Integers have no negative zero. */
        static const double zeros[WORD_ROWS];
        EACH_BIT (place, whole ? whole & test_word(TEST_EQUALITY, results, zeros) : 0) {
            results[place] = 0;
        }
    }
    return rows & ~keep_results(vectors, results, word, numbers, whole, out);
}

#define DEFINE_UNARY_KERNEL(name, formula, keeps_whole)                                   \
    static uint64_t name(Vectors *vectors, const Vector *a, uint32_t word, uint64_t rows, \
                         Vector *out) {                                                   \
        const Lanes *lanes = &a->lanes[word];                                             \
        if (a->measure || !(rows & lanes->number)) {                                      \
            return rows;                                                                  \
        }                                                                                 \
        const double *x = vector_reals(a, word);                                          \
        double results[WORD_ROWS];                                                        \
        FOR_ALL(results, formula)                                                         \
        return rows & ~keep_results(vectors, results, word, rows & lanes->number,         \
                                    (keeps_whole) ? lanes->whole : 0, out);               \
    }

DEFINE_UNARY_KERNEL(absolute, fabs(x[i]), true)
DEFINE_UNARY_KERNEL(negated, 0 - x[i], true)
DEFINE_UNARY_KERNEL(square_root, sqrt(x[i]), false)

UnaryKernel *unary_kernel_of(const Function *function) {
    static const struct {
        const char *name;
        UnaryKernel *kernel;
    } kernels[] = {{"abs", absolute}, {"(negate)", negated}, {"sqrt", square_root}};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (strcmp(function->name, kernels[i].name) == 0) {
            return kernels[i].kernel;
        }
    }
    return NULL;
}
