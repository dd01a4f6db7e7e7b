/* The calls of ensue.h for learning and scoring. */
#include "base/digits.h"
#include "tools/learn/scorer.h"
#include "tools/learn/trainer.h"

#include <assert.h>
#include <inttypes.h>

/* Inputs with no name and no type are this stream. */
static const char reading_rules[] = "STREAM \"(history)\" = FROM events";

typedef struct Learner {
    Task task;
    bool only_scores;
    LearnSettings settings;
    Feed feed;
    History history;
    Trainer trainer;
    LearnResult result;
    Scorer scorer;
} Learner;

static void prepare(void *user) {
    Learner *learner = user;
    engine_want_whole_records(learner->feed.engine);
    engine_want_order(learner->feed.engine);
}

static void take_batch(void *user, const Batch *batch) {
    Learner *learner = user;
    for (uint32_t row = 0; row < batch->count; row++) {
        FedEvent event = feed_event(&learner->feed, batch, row);
        if (!learner->only_scores) {
            history_add(&learner->history, &event);
        } else if (event.is_mark) {
            scorer_add_mark(&learner->scorer, &event);
        }
    }
}

static void learn(Ensue *engine, Task *task) {
    Learner *learner = *engine_tool(engine, TOOL_LEARN);
    Trainer *trainer = &learner->trainer;
    feed_check_marks(&learner->feed);
    *trainer = (Trainer){engine, &learner->history, &learner->settings,
                         .time_style = engine_evaluator(engine)->time_style};
    history_close(&learner->history, &learner->feed);
    train_model(trainer);
    gather_findings(trainer, &learner->result);
    write_rule_file(trainer, &learner->result);
    task->summary = learner->result.summary;
    task->file = learner->result.file;
}

static Shown digits_shown(double real) {
    Shown shown = {""};
    digits_of_real(real, shown.string);
    return shown;
}

static void write_score(Ensue *engine, Task *task) {
    Learner *learner = *engine_tool(engine, TOOL_LEARN);
    feed_check_marks(&learner->feed);
    LearnScore score = scorer_finish(&learner->scorer);
    task->summary = arena_format(engine_arena(engine),
                                 "%" PRIu64 " of %" PRIu64 " detections were right, and %" PRIu64
                                 " of %" PRIu64 " marks found",
                                 score.right, score.detections, score.found, score.marks);
    task->file =
        arena_format(engine_arena(engine),
                     "{\"precision\":%s,\"recall\":%s,\"f1\":%s,\"detections\":%" PRIu64
                     ",\"marks\":%" PRIu64 "}\n",
                     digits_shown(score.precision).string, digits_shown(score.recall).string,
                     digits_shown(score.f1).string, score.detections, score.marks);
}

static Learner *attach(Ensue *engine, EnsueCommand command, const char *const *settings) {
    Learner *learner = NEW(engine_context(engine), Learner);
    learner->only_scores = command == ENSUE_SCORE;
    learner->task = (Task){learner->only_scores ? write_score : learn,
                           "out of memory for the history; give less of it, or raise --max-memory",
                           .takes_any_stream = !learner->only_scores};
    engine_take_task(engine, &learner->task);
    for (const Setting *setting = options_read_settings(engine, command, settings);
         setting->name.bytes; setting++) {
        LearnOption option = learn_option_named(setting->name.bytes);
        assert(option != NO_LEARN_OPTION);
        learner->settings.given[option] = setting->value.bytes;
    }
    learn_settings_complete(&learner->settings, learner->only_scores, engine_arena(engine));
    feed_open(&learner->feed, engine, &learner->settings);
    engine_observe(engine, (Observer){learner, take_batch, .prepare = prepare});
    *engine_tool(engine, TOOL_LEARN) = learner;
    return learner;
}

static void begin_learning(Ensue *engine, const Arguments *arguments) {
    engine_compile(engine, "learn", text_of(reading_rules), false);
    Learner *learner = attach(engine, ENSUE_LEARN, arguments->given);
    learner->history = history_make(engine_context(engine));
}

EnsueStatus ensue_learn(Ensue *engine, const char *const *settings) {
    return engine_call(engine, begin_learning, (Arguments){.given = settings});
}

static void begin_scoring(Ensue *engine, const Arguments *arguments) {
    const RunOptions *options = engine_options(engine);
    engine_require(engine, engine_source(engine)->name);
    if (options->compiling.only_counts || options->row_limit != UINT64_MAX) {
        fail(engine_context(engine), FAILURE_USAGE,
             "a score takes every row, so it goes with neither --count nor --limit");
    }
    Learner *learner = attach(engine, ENSUE_SCORE, arguments->given);
    scorer_init(&learner->scorer, &learner->feed);
    engine_observe(engine, (Observer){&learner->scorer.detector, .row = detector_take_row});
}

EnsueStatus ensue_score(Ensue *engine, const char *const *settings) {
    return engine_call(engine, begin_scoring, (Arguments){.given = settings});
}

const LearnResult *learner_result(Ensue *engine) {
    const Learner *learner = *engine_tool(engine, TOOL_LEARN);
    return learner && !learner->only_scores && learner->task.file ? &learner->result : NULL;
}
