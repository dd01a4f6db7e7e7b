/* The calls of miner.h. The miner lives in an engine that runs no rules: that gives it memory under
 * --max-memory, an evaluator for the distances, and a judge of the options that are not its own. */
#include "tools/mine/miner.h"

#include "engine/engine.h"
#include "formats/json/json_value.h"
#include "tools/mine/mine.h"

#include <stdio.h>

struct Miner {
    Ensue *engine;
    Settings settings;
    Logs logs;
    JsonParser json;
    Buffer row;
};

/* Must stand in the function that it returns from, since that is where a failure jumps. */
#define RETURN_ON_FAILURE(context)                                                 \
    jmp_buf trap;                                                                  \
    (context)->trap = &trap;                                                       \
    if (setjmp(trap)) {                                                            \
        return (context)->failure == FAILURE_USAGE ? ENSUE_REFUSED : ENSUE_FAILED; \
    }

static EnsueStatus done(Context *cx) {
    cx->trap = NULL;
    return ENSUE_OK;
}

static EnsueStatus move_into(Ensue *engine, Miner **miner) {
    Context *cx = &engine->cx;
    RETURN_ON_FAILURE(cx)
    *miner = NEW(cx, Miner);
    **miner = (Miner){engine, .json = json_parser_make(cx), .row = buffer_make(cx)};
    return done(cx);
}

Miner *miner_create(const EnsueHost *host) {
    Ensue *engine = ensue_create(host);
    Miner *miner = NULL;
    if (engine && move_into(engine, &miner) != ENSUE_OK) {
        ensue_destroy(engine);
        return NULL;
    }
    return miner;
}

void miner_destroy(Miner *miner) {
    ensue_destroy(miner ? miner->engine : NULL);
}

Ensue *miner_engine(const Miner *miner) {
    return miner->engine;
}

bool miner_has_option(const char *name) {
    return mine_option_named(name) != NO_MINE_OPTION;
}

static EnsueStatus set_own_option(Miner *miner, const char *name, const char *value) {
    Context *cx = &miner->engine->cx;
    RETURN_ON_FAILURE(cx)
    const char **given = &miner->settings.given[mine_option_named(name)];
    if (*given || !value) {
        fail(cx, FAILURE_USAGE, "--%s %s", name, value ? "is given twice" : "needs a value");
    }
    *given = arena_copy(&miner->engine->arena, text_of(value)).bytes;
    return done(cx);
}

EnsueStatus miner_option(Miner *miner, const char *name, const char *value) {
    if (miner_has_option(name)) {
        return set_own_option(miner, name, value);
    }
    EnsueStatus status = ensue_option(miner->engine, name, value);
    Suggestion suggestion = {.wrong = text_of(name)};
    settings_offer_names(&suggestion);
    if (status != ENSUE_OK && suggestion.best.bytes && !ensue_option_takes_value(name)) {
        snprintf(miner->engine->cx.message, MESSAGE_SIZE, "there is no option --%s%s",
                 SHOWN(suggestion.wrong), SUGGESTED(&suggestion));
    }
    return status;
}

EnsueStatus miner_plan(Miner *miner, MinePlan *plan) {
    Context *cx = &miner->engine->cx;
    RETURN_ON_FAILURE(cx)
    settings_complete(&miner->settings, &miner->engine->program, &miner->engine->arena);
    *plan =
        (MinePlan){rules_for_logs(cx, &miner->settings), miner->settings.given[MINE_BY] != NULL};
    return done(cx);
}

static void add_rows(Miner *miner, const char *source, Text rows) {
    Ensue *engine = miner->engine;
    for (Text line; text_split(&rows, '\n', &line) && line.length > 0;) {
        miner->row.length = 0;
        buffer_append(&miner->row, line);
        memset(buffer_reserve(&miner->row, READER_PADDING), 0, READER_PADDING);
        const char *fault = json_parse(&miner->json, buffer_text(&miner->row));
        if (fault) {
            fail(&engine->cx, FAILURE_RUNNING, "cannot use a trend of %s: %s",
                 SHOWN(text_of(source)), fault);
        }
        arena_reset(&engine->ev.arena);
        logs_add(&miner->logs, &engine->arena, miner->settings.method, source,
                 json_value(&miner->json, miner->json.tokens.items, &engine->ev.arena));
    }
}

EnsueStatus miner_add(Miner *miner, const char *source, const char *rows, size_t length) {
    Context *cx = &miner->engine->cx;
    RETURN_ON_FAILURE(cx)
    add_rows(miner, source, (Text){rows, length});
    return done(cx);
}

EnsueStatus miner_finish(Miner *miner, MineResult *result) {
    Context *cx = &miner->engine->cx;
    RETURN_ON_FAILURE(cx)
    logs_check(&miner->logs, cx);
    Buffer summary = buffer_make(cx);
    MineFindings *findings = NEW(cx, MineFindings);
    result->findings = findings;
    result->json =
        reference_of(&miner->engine->ev, &miner->logs, &miner->settings, &summary, findings);
    result->summary = buffer_string(&summary);
    return done(cx);
}

const char *miner_message(const Miner *miner) {
    return miner->engine->cx.failure == FAILURE_MEMORY
               ? "out of memory for the logs' trends; mine fewer logs, or raise --max-memory"
               : ensue_message(miner->engine);
}
