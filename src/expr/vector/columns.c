/* Tagged values to the lanes of a vector. */
#include "expr/vector/kernels.h"

/* Integers below this are exact as doubles, and can be converted without a branch. */
#define EXACT_BOUND (INT64_C(1) << 51)
#define CONVERSION_BIAS 0x1.8p52

/* A number's tag without its spelling and its field. */
#define KIND_AND_LENGTH UINT64_C(0xFFFFFFFF000000FF)

double *vector_room_for_reals(Vectors *vectors, Vector *out, uint32_t word) {
    if (!out->reals) {
        out->reals = ARENA_ZEROED(&vectors->arena, double, (size_t)vectors->word_count *WORD_ROWS);
        out->word_step = WORD_ROWS;
    }
    return out->reals + (size_t)word * WORD_ROWS;
}

ALWAYS_INLINE void classify(Vectors *vectors, Vector *out, Lanes *lanes, uint64_t row,
                            Value value) {
    uint64_t bit = bit_of(row);
    uint64_t kind = (value.tag & KIND_AND_LENGTH) ^ (uint64_t)out->measure << 32;
    bool is_whole =
        kind == VALUE_INTEGER && (uint64_t)value.integer + EXACT_BOUND < 2 * EXACT_BOUND;
    lanes->valid |= value.kind != VALUE_NULL ? bit : 0;
    if (is_whole || kind == VALUE_REAL) {
        lanes->number |= bit;
        lanes->whole |= is_whole ? bit : 0;
        (out->reals ? out->reals : vector_room_for_reals(vectors, out, 0))[row] =
            is_whole ? (double)value.integer : value.real;
    } else if (value.kind == VALUE_BOOLEAN) {
        lanes_put_truths(lanes, bit, value.integer ? bit : 0);
    }
}

void vector_store(Vectors *vectors, Vector *out, uint64_t row, Value value) {
    Lanes *lanes = &out->lanes[row / WORD_ROWS];
    classify(vectors, out, lanes, row, value);
    if (value.kind <= VALUE_BOOLEAN) {
        return;
    }
    if (!out->values) {
        out->values = ARENA_ARRAY(&vectors->arena, Value, vectors->batch->count);
        out->stride = 1;
    }
    out->values[row] = value;
    lanes->stored |= bit_of(row);
}

/* Each of these three takes a word whose cells are all of its kind, in a loop with no branch. */

ALWAYS_INLINE bool load_integers(const Value *restrict cells, size_t stride, uint32_t count,
                                 double *restrict reals) {
    const double bias = CONVERSION_BIAS;
    uint64_t bias_bits;
    memcpy(&bias_bits, &bias, sizeof bias);
    uint64_t tags = 0, sizes = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t biased = (uint64_t)cells[i * stride].integer + bias_bits;
        double real;
        memcpy(&real, &biased, sizeof real);
        reals[i] = real - bias;
        tags |= cells[i * stride].tag ^ VALUE_INTEGER;
        sizes |= biased ^ bias_bits;
    }
    return !(tags & KIND_AND_LENGTH) && sizes < 2 * EXACT_BOUND;
}

ALWAYS_INLINE bool load_reals(const Value *restrict cells, size_t stride, uint32_t count,
                              double *restrict reals) {
    uint64_t tags = 0;
    for (uint32_t i = 0; i < count; i++) {
        reals[i] = cells[i * stride].real;
        tags |= cells[i * stride].tag ^ VALUE_REAL;
    }
    return !(tags & KIND_AND_LENGTH);
}

ALWAYS_INLINE bool are_all_text(const Value *cells, size_t stride, uint32_t count) {
    uint64_t tags = 0;
    for (uint32_t i = 0; i < count; i++) {
        tags |= cells[i * stride].tag ^ VALUE_TEXT;
    }
    return (uint8_t)tags == 0;
}

ALWAYS_INLINE bool load_cells(const Value *cells, size_t stride, uint32_t count, double *reals) {
    return cells->kind == VALUE_INTEGER ? load_integers(cells, stride, count, reals)
           : cells->kind == VALUE_REAL  ? load_reals(cells, stride, count, reals)
                                        : are_all_text(cells, stride, count);
}

WITH_AVX2 static bool load_word_avx2(const Value *cells, double *reals) {
    return load_cells(cells, 1, WORD_ROWS, reals);
}

static bool load_uniform_word(Vectors *vectors, Vector *out, uint32_t word) {
    uint32_t count = MIN(WORD_ROWS, vectors->batch->count - word * WORD_ROWS);
    const Value *cells = out->values + (size_t)word * WORD_ROWS * out->stride;
    ValueKind kind = cells->kind;
    double *reals = kind == VALUE_INTEGER || kind == VALUE_REAL
                        ? vector_room_for_reals(vectors, out, word)
                        : NULL;
    bool is_dense = count == WORD_ROWS && out->stride == 1;
    if (!(is_dense && has_avx2() ? load_word_avx2(cells, reals)
                                 : load_cells(cells, out->stride, count, reals))) {
        return false;
    }
    uint64_t all = word_below(word, vectors->batch->count);
    out->lanes[word] = (Lanes){.done = all,
                               .valid = all,
                               .number = kind == VALUE_TEXT ? 0 : all,
                               .whole = kind == VALUE_INTEGER ? all : 0,
                               .stored = all};
    return true;
}

static void load_constant(Vectors *vectors, const Expr *constant, Vector *out) {
    Lanes lanes = {0};
    out->reals = ARENA_ZEROED(&vectors->arena, double, WORD_ROWS);
    out->values = (Value *)&constant->constant;
    out->measure = value_is_number(constant->constant) ? measure_of(constant->constant) : 0;
    classify(vectors, out, &lanes, 0, constant->constant);
    for (uint32_t i = 1; i < WORD_ROWS; i++) {
        out->reals[i] = out->reals[0];
    }
    for (uint32_t word = 0; word < vectors->word_count; word++) {
        out->lanes[word] = (Lanes){UINT64_MAX,   -lanes.valid, -lanes.number, -lanes.whole,
                                   -lanes.truth, -lanes.yes,   UINT64_MAX};
    }
}

void vector_load(Vectors *vectors, const Expr *leaf, const RowSet *rows, Vector *out) {
    if (leaf->kind == EXPR_CONSTANT) {
        load_constant(vectors, leaf, out);
        return;
    }
    bool is_field = leaf->kind == EXPR_FIELD;
    assert(is_field || leaf->slot < vectors->slot_count);
    out->values =
        is_field ? batch_column(vectors->batch, leaf->field) : vectors->slots + leaf->slot;
    out->stride = is_field ? 1 : vectors->slot_count;
    EACH_WORD (word, vectors, rows) {
        uint64_t wanted = rows->words[word];
        /* A few rows cost less one by one. */
        uint64_t past_few = wanted & (wanted - 1);
        past_few &= past_few - 1;
        /* The slots of other rows may be unfilled. */
        bool can_read_word =
            is_field ? vectors->has_whole_words : wanted == word_below(word, vectors->batch->count);
        if (can_read_word && past_few && !out->lanes[word].done &&
            load_uniform_word(vectors, out, word)) {
            continue;
        }
        Lanes lanes = out->lanes[word];
        EACH_BIT (place, wanted) {
            uint64_t row = (uint64_t)word * WORD_ROWS + place;
            classify(vectors, out, &lanes, row, out->values[row * out->stride]);
        }
        lanes.stored |= wanted;
        out->lanes[word] = lanes;
    }
}
