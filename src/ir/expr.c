#include "ir/expr.h"

#include "value/identity.h"

/* Stricter than identity, which takes 1, 1.0 and '1' for one value. */
static bool same_constant(Value a, Value b) {
    if (a.kind != b.kind || a.length != b.length) {
        return false;
    }
    if (a.kind < VALUE_NUMERAL) {
        return a.kind == VALUE_NULL || (a.integer == b.integer && a.decimals == b.decimals);
    }
    if (a.kind <= VALUE_TEXT) {
        return a.mark == b.mark && text_equal(text_in(a), text_in(b));
    }
    for (size_t i = 0; a.items != b.items && i < value_item_count(a); i++) {
        if (!same_constant(a.items[i], b.items[i])) {
            return false;
        }
    }
    return true;
}

static bool is_like(const Expr *a, const Expr *b) {
    bool are_alike = a->kind == b->kind && a->variant == b->variant && a->index == b->index &&
                     a->count == b->count && a->function == b->function &&
                     same_constant(a->constant, b->constant);
    for (uint32_t i = 0; are_alike && i < a->count; i++) {
        are_alike = a->arguments[i] == b->arguments[i];
    }
    return are_alike;
}

/* A large table is told from others by its size and its first items. */
static uint64_t hash_of_constant(Value constant, uint64_t seed) {
    enum { MAX_HASHED_ITEMS = 16 };
    if (value_item_count(constant) <= MAX_HASHED_ITEMS) {
        return identity_hash(constant, seed);
    }
    return identity_hash(value_list(constant.items, MAX_HASHED_ITEMS), seed + constant.length);
}

static uint64_t hash_of(const Expr *expr, uint64_t seed) {
    seed = hash_word((uint64_t)expr->index << 32 | (uint64_t)expr->variant << 8 | expr->kind, seed);
    seed = hash_word((uintptr_t)expr->function, seed);
    for (uint32_t i = 0; i < expr->count; i++) {
        seed = hash_word(expr->arguments[i]->number, seed);
    }
    return expr->kind == EXPR_CONSTANT ? hash_of_constant(expr->constant, seed) : seed;
}

static Type type_of_value(Value value) {
    return value.kind == VALUE_BOOLEAN ? TYPE_TRUTH
           : value_is_number(value)    ? TYPE_NUMERIC
           : value.kind == VALUE_TIME  ? TYPE_TIME
           : value.kind == VALUE_TEXT  ? TYPE_TEXT
           : value.kind == VALUE_NULL  ? TYPE_ANY
                                       : TYPE_COLLECTION;
}

static Type common_type(const Expr *a, const Expr *b) {
    return a->type == b->type ? a->type : TYPE_ANY;
}

static Type type_of(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return type_of_value(expr->constant);
    case EXPR_RECORD:
    case EXPR_RAW_RECORD:
        return TYPE_COLLECTION;
    case EXPR_TIME:
        return TYPE_TIME;
    case EXPR_LINE:
    case EXPR_ORDER:
        return TYPE_NUMERIC;
    case EXPR_STREAM:
    case EXPR_SOURCE:
        return TYPE_TEXT;
    case EXPR_LATE:
    case EXPR_COMPARE:
    case EXPR_NOT:
    case EXPR_IS_NULL:
    case EXPR_AND:
    case EXPR_OR:
        return TYPE_TRUTH;
    case EXPR_ARITHMETIC:
        return common_type(expr->arguments[0], expr->arguments[1]) == TYPE_NUMERIC ? TYPE_NUMERIC
                                                                                   : TYPE_ANY;
    case EXPR_IF:
        return common_type(expr->arguments[1], expr->arguments[2]);
    case EXPR_CALL:
        return expr->type;
    default:
        return TYPE_ANY;
    }
}

Expr *expr_intern(ExprPool *pool, Arena *arena, Expr model) {
    uint64_t hash = hash_of(&model, arena->cx->hash_seed);
    TABLE_MATCHES (slot, &pool->by_content, hash) {
        if (is_like(slot->item, &model)) {
            return slot->item;
        }
    }
    const Expr **arguments = ARENA_ARRAY(arena, const Expr *, model.count);
    model.kinds = EXPR_BIT(model.kind);
    for (uint32_t i = 0; i < model.count; i++) {
        arguments[i] = model.arguments[i];
        model.kinds |= arguments[i]->kinds;
        model.traits |= arguments[i]->traits;
    }
    model.arguments = arguments;
    model.type = type_of(&model);
    model.number = pool->all.count;
    Expr *expr = ARENA_ARRAY(arena, Expr, 1);
    *expr = model;
    ARRAY_PUSH(arena->cx, pool->all, expr);
    table_insert(arena->cx, &pool->by_content, hash, expr);
    return expr;
}

void expr_collect(Context *cx, const Expr *expr, ExprKinds kinds, Indexes *indexes) {
    if (!expr || !(expr->kinds & kinds)) {
        return;
    }
    if (EXPR_BIT(expr->kind) & kinds) {
        indexes_add_once(cx, indexes, expr->index);
    }
    for (uint32_t i = 0; i < expr->count; i++) {
        expr_collect(cx, expr->arguments[i], kinds, indexes);
    }
}
