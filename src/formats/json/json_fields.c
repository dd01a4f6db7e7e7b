#include "formats/json/json_fields.h"

#include "base/hash.h"
#include "value/collection.h"

typedef struct Target {
    uint32_t wanted;
    bool is_exact;
    Text rest; /* of the field's path, if it lies inside the key's value */
} Target;

typedef ARRAY(Target) Targets;

typedef struct KnownKey {
    Text key, path;
    Targets own, inside;
    Table members;
    struct KnownKey *first_member, *follower;
} KnownKey;

/* A token whose value, or the part of it at `rest`, goes to a column. */
typedef struct Move {
    uint32_t token;
    uint32_t column;
    uint16_t field;
    bool is_text;
    Text rest;
} Move;

struct JsonFields {
    Reader *reader;
    Arena arena;
    KnownKey root;
    uint32_t key_count;
    /* For each wanted field: once it is seen as written, no other spelling counts. */
    bool *has_exact;
    const JsonToken *tokens;
    ARRAY(Move) moves;
    uint64_t layout; /* of the records that the moves are good for, or 0 */
};

JsonFields *json_fields_create(Reader *reader) {
    JsonFields *fields = NEW(reader->cx, JsonFields);
    fields->reader = reader;
    fields->arena = arena_make(reader->cx);
    fields->root.path = text_of("");
    fields->has_exact = NEW_ARRAY(reader->cx, bool, reader->wanted.count);
    return fields;
}

uint64_t json_fields_exact_count(const JsonFields *fields) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < fields->reader->wanted.count; i++) {
        count += fields->has_exact[i];
    }
    return count;
}

void json_fields_transfer(JsonFields *fields, Snapshot *s) {
    const Reader *reader = fields->reader;
    Names exact = {0};
    for (uint32_t i = 0; i < reader->wanted.count; i++) {
        if (fields->has_exact[i]) {
            names_add(s->cx, &exact, reader->wanted.items[i].name);
        }
    }
    snapshot_names(s, &exact);
    for (uint32_t i = 0; i < reader->wanted.count; i++) {
        fields->has_exact[i] = names_find(s->cx, &exact, reader->wanted.items[i].name) != NOT_FOUND;
    }
    names_destroy(s->cx, &exact);
}

static void learn(JsonFields *fields, KnownKey *known, const KnownKey *parent, Text key,
                  Arena *arena) {
    Reader *reader = fields->reader;
    fields->layout = 0; /* this key may overrule one that came before it */
    key = arena_copy(arena, key);
    *known = (KnownKey){.key = key, .path = key};
    if (parent->path.length > 0) {
        known->path = text_of(arena_format(arena, "%s.%s", parent->path.bytes, key.bytes));
    }
    Text path = known->path;
    for (uint32_t i = 0; i < reader->wanted.count; i++) {
        Wanted *wanted = &reader->wanted.items[i];
        Text name = wanted->name;
        if (names_alike(name, path)) {
            bool is_exact = text_equal(name, path);
            ARRAY_PUSH(reader->cx, known->own, (Target){.wanted = i, .is_exact = is_exact});
            fields->has_exact[i] |= is_exact;
            wanted->is_found = true;
        } else if (name.length > path.length && name.bytes[path.length] == '.' &&
                   names_alike((Text){name.bytes, path.length}, path)) {
            ARRAY_PUSH(reader->cx, known->inside,
                       (Target){.wanted = i, .rest = text_after(name, path.length + 1)});
        }
    }
}

/* Null once the tree is full, as it gets where keys are data. */
static KnownKey *look_up(JsonFields *fields, KnownKey *parent, Text key) {
    Context *cx = fields->reader->cx;
    uint64_t hash = hash_text(key, cx->hash_seed);
    TABLE_MATCHES (slot, &parent->members, hash) {
        if (text_equal(((KnownKey *)slot->item)->key, key)) {
            return slot->item;
        }
    }
    if (fields->key_count == MOST_NAMES_SEEN || key.length > sizeof(Shown)) {
        return NULL;
    }
    fields->key_count++;
    KnownKey *known = ARENA_ARRAY(&fields->arena, KnownKey, 1);
    learn(fields, known, parent, key, &fields->arena);
    table_insert(cx, &parent->members, hash, known);
    names_add(cx, &fields->reader->seen, known->path);
    return known;
}

ALWAYS_INLINE void add_move(JsonFields *fields, const JsonToken *token, const Target *target) {
    Reader *reader = fields->reader;
    const Wanted *wanted = &reader->wanted.items[target->wanted];
    uint16_t field = wanted->column < reader->first_extra ? (uint16_t)wanted->column : 0;
    ARRAY_PUSH(reader->cx, fields->moves,
               (Move){(uint32_t)(token - fields->tokens), wanted->column, field, wanted->is_text,
                      target->rest});
}

static void plan_members(JsonFields *fields, KnownKey *parent, const JsonToken *object,
                         bool can_learn);

ALWAYS_INLINE void plan_member(JsonFields *fields, KnownKey *known, const JsonToken *token,
                               bool can_learn) {
    EACH (target, known->own) {
        if (target->is_exact || !fields->has_exact[target->wanted]) {
            add_move(fields, token, target);
        }
    }
    if (known->inside.count > 0 && token->kind == JSON_OBJECT) {
        plan_members(fields, known, token, can_learn);
    } else if (known->inside.count > 0 && token->kind == JSON_ARRAY) {
        EACH (target, known->inside) {
            fields->reader->wanted.items[target->wanted].is_found = true;
            add_move(fields, token, target);
        }
    }
}

static void plan_members(JsonFields *fields, KnownKey *parent, const JsonToken *object,
                         bool can_learn) {
    KnownKey **expected = &parent->first_member;
    for (const JsonToken *token = object + 1; token < object + object->size; token += token->size) {
        if (UNLIKELY(!*expected || !text_equal((*expected)->key, json_key(token)))) {
            *expected = can_learn ? look_up(fields, parent, json_key(token)) : NULL;
        }
        if (LIKELY(*expected)) {
            plan_member(fields, *expected, token, true);
            expected = &(*expected)->follower;
            continue;
        }
        KnownKey passing;
        learn(fields, &passing, parent, json_key(token), &fields->reader->arena);
        plan_member(fields, &passing, token, false);
        ARRAY_FREE(fields->reader->cx, passing.own);
        ARRAY_FREE(fields->reader->cx, passing.inside);
    }
}

void json_fields_fill(JsonFields *fields, const JsonParser *json, uint32_t row) {
    Reader *reader = fields->reader;
    const JsonToken *tokens = json->tokens.items;
    if (UNLIKELY(!json->fitted_layout || json->fitted_layout != fields->layout)) {
        fields->tokens = tokens;
        fields->moves.count = 0;
        fields->layout = json->fitted_layout;
        plan_members(fields, &fields->root, tokens, true);
    }
    Batch batch = reader->batch;
    EACH (wanted, reader->wanted) {
        batch_column(&batch, wanted->column)[row] = value_null();
    }
    EACH (move, fields->moves) {
        const JsonToken *token = &tokens[move->token];
        Value value = move->is_text && json_may_be_number(token)
                          ? value_text(json_text(token))
                          : json_value(json, token, &reader->arena);
        if (UNLIKELY(move->rest.bytes)) {
            value = value_at_path(value, move->rest, &reader->arena);
        }
        value.field = move->field;
        batch_column(&batch, move->column)[row] = value;
    }
}
