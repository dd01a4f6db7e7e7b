/* ensue_mine and ensue_mine_into: an engine that stands for a miner, and those that read for it. */
#include "engine/api/call.h"
#include "tools/mine/miner.h"

typedef struct Mining {
    Task task;
    Miner *miner;
    MinePlan program;
    const char *file;
} Mining;

typedef struct LogReading {
    Ensue *engine;
    Miner *miner;
    Buffer row;
} LogReading;

static void heed_miner(Ensue *engine, const Miner *miner, EnsueStatus status) {
    if (status != ENSUE_OK) {
        fail(&engine->cx, status == ENSUE_REFUSED ? FAILURE_USAGE : FAILURE_RUNNING, "%s",
             miner_message(miner));
    }
}

static void combine(Ensue *engine, const Arguments *arguments) {
    Mining *mining = (Mining *)engine->task;
    if (!mining->file) {
        MineResult result;
        heed_miner(engine, mining->miner, miner_finish(mining->miner, &result));
        mining->file = result.json;
    }
    *(const char **)arguments->place = mining->file;
}

static EnsueStatus conclude(Ensue *engine, const char **file) {
    return engine_call(engine, combine, (Arguments){.place = file});
}

static void release_miner(void *miner) {
    miner_destroy(miner);
}

static void begin(Ensue *engine, const Arguments *arguments) {
    Context *cx = &engine->cx;
    engine_require(engine, !engine->source.name && !engine->task);
    Mining *mining = NEW(cx, Mining);
    void **cleanup = context_on_destroy(cx, release_miner);
    Miner *miner = *cleanup = mining->miner = miner_create(&engine->host);
    if (!miner) {
        fail(cx, FAILURE_MEMORY, "out of memory");
    }
    miner_engine(miner)->cx.limit = cx->limit;
    miner_engine(miner)->program.definitions = engine->program.definitions;
    for (const char *const *setting = arguments->given; *setting; setting += 2) {
        if (!miner_has_option(*setting)) {
            fail(cx, FAILURE_USAGE, "mine has no setting '%s'", SHOWN(text_of(*setting)));
        }
        heed_miner(engine, miner, miner_option(miner, setting[0], setting[1]));
    }
    heed_miner(engine, miner, miner_plan(miner, &mining->program));
    mining->task.conclude = conclude;
    engine->task = &mining->task;
}

EnsueStatus ensue_mine(Ensue *miner, const char *const *settings) {
    return engine_call(miner, begin, (Arguments){.given = settings});
}

static void take_log(void *user, const Stamp *stamp, Value record) {
    LogReading *reading = user;
    Ensue *engine = reading->engine;
    reading->row.length = 0;
    writer_format(&engine->writer, &reading->row, &(RowHeading){0},
                  engine->program.rules.items[stamp->rule].name, stamp->time, record);
    const char *source =
        engine->inputs.count == 1 ? engine->inputs.items[0]->reader.name : "inputs";
    heed_miner(engine, reading->miner,
               miner_add(reading->miner, source, reading->row.bytes, reading->row.length));
}

static void join(Ensue *engine, const Arguments *arguments) {
    const Ensue *miner = arguments->given;
    const Mining *mining = (const Mining *)miner->task;
    if (miner->is_done || !mining || mining->task.conclude != conclude || mining->file) {
        fail(&engine->cx, FAILURE_USAGE, "logs go to a miner, after ensue_mine and before its end");
    }
    LogReading *reading = NEW(&engine->cx, LogReading);
    *reading = (LogReading){engine, mining->miner, buffer_make(&engine->cx)};
    observers_add(&engine->cx, &engine->observers, (Observer){reading, .row = take_log});
    *(const char **)arguments->place = mining->program.rules;
}

EnsueStatus ensue_mine_into(Ensue *engine, Ensue *miner) {
    const char *rules = "";
    engine_call(engine, join, (Arguments){.given = miner, .place = &rules});
    return ensue_compile(engine, "mine", rules, strlen(rules));
}
