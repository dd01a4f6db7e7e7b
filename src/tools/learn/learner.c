/* The calls of learner.h. */
#include "tools/learn/scorer.h"
#include "tools/learn/trainer.h"

#include <stdio.h>

/* Inputs with no name and no type are this stream. */
const char learner_reading_rules[] = "STREAM \"(history)\" = FROM events";

struct Learner {
    Ensue *engine;
    LearnPurpose purpose;
    LearnSettings settings;
    Feed feed;
    bool is_open, is_read;
    History history;
    Trainer trainer;
    Scorer scorer;
};

/* What a call was given. */
typedef struct Call {
    Learner *learner;
    const char *name, *value;
    EnsueRequest *request;
    LearnResult *result;
    LearnScore *score;
} Call;

static EnsueStatus attempt(Ensue *engine, void (*action)(Ensue *, Call *), Call *call) {
    Context *cx = &engine->cx;
    if (engine->is_done) {
        return engine->status;
    }
    ATTEMPT(cx, action(engine, call));
    if (cx->failure != FAILURE_NONE) {
        engine->is_done = true;
        engine->status = cx->failure == FAILURE_USAGE ? ENSUE_REFUSED : ENSUE_FAILED;
    }
    if (engine->is_done && cx->failure == FAILURE_MEMORY) {
        snprintf(cx->message, sizeof cx->message,
                 "out of memory for the history; give less of it, or raise --max-memory");
    }
    return engine->status;
}

static void create(Ensue *engine, Call *call) {
    call->learner = NEW(&engine->cx, Learner);
    call->learner->engine = engine;
}

Learner *learner_create(Ensue *engine, LearnPurpose purpose) {
    Call call = {0};
    if (attempt(engine, create, &call) != ENSUE_OK || !call.learner) {
        return NULL;
    }
    call.learner->purpose = purpose;
    return call.learner;
}

bool learner_has_option(const char *name) {
    return learn_option_named(name) != NO_LEARN_OPTION;
}

const char *learner_option_like(const char *name) {
    Suggestion suggestion = {.wrong = text_of(name)};
    for (LearnOption option = 0; option < NO_LEARN_OPTION; option++) {
        suggestion_offer(&suggestion, text_of(learn_option_names[option]));
    }
    return suggestion.best.bytes;
}

static void require(Ensue *engine, bool is_in_order) {
    if (!is_in_order) {
        fail(&engine->cx, FAILURE_USAGE,
             "the order of calls is rules, inputs, the learner's options, reading, and then "
             "learning or scoring, whichever the learner was made for");
    }
}

static void set_option(Ensue *engine, Call *call) {
    LearnOption option = learn_option_named(call->name);
    require(engine, !call->learner->is_open);
    if (option == NO_LEARN_OPTION) {
        fail(&engine->cx, FAILURE_USAGE, "there is no option --%s", SHOWN(text_of(call->name)));
    }
    const char **given = &call->learner->settings.given[option];
    if (*given || !call->value) {
        fail(&engine->cx, FAILURE_USAGE, "--%s %s", call->name,
             call->value ? "is given twice" : "needs a value");
    }
    *given = arena_copy(&engine->arena, text_of(call->value)).bytes;
}

EnsueStatus learner_option(Learner *learner, const char *name, const char *value) {
    return attempt(learner->engine, set_option, &(Call){learner, name, .value = value});
}

static void open_learner(Ensue *engine, Learner *learner) {
    require(engine, engine->source.name && !engine->bindings.are_made);
    learn_settings_complete(&learner->settings, learner->purpose == PURPOSE_SCORE, &engine->arena);
    feed_open(&learner->feed, engine, &learner->settings);
    learner->history = history_make(&engine->cx);
    scorer_init(&learner->scorer, &learner->feed);
    learner->is_open = true;
}

static void read_on(Ensue *engine, Call *call) {
    Learner *learner = call->learner;
    if (!learner->is_open) {
        open_learner(engine, learner);
    }
    FedEvent event;
    Readiness readiness;
    while ((readiness = feed_next(&learner->feed, &event)) == INPUT_READY) {
        if (learner->purpose == PURPOSE_SCORE) {
            scorer_add(&learner->scorer, &event);
        } else {
            history_add(&learner->history, &event);
        }
    }
    if (readiness == INPUT_NEEDS_BYTES) {
        call->request->input = engine->merge.waited_for->number;
        call->request->room = reader_room(&engine->merge.waited_for->reader, &call->request->size);
        return;
    }
    engine->merge.waited_for = NULL;
    learner->is_read = true;
    if (engine->rejects.count > 0) {
        report_set_aside(engine);
    }
    feed_check_marks(&learner->feed);
}

EnsueStatus learner_read(Learner *learner, EnsueRequest *request) {
    EnsueStatus status = attempt(learner->engine, read_on, &(Call){learner, .request = request});
    return status != ENSUE_OK                   ? status
           : !learner->is_read                  ? ENSUE_NEEDS_INPUT
           : learner->engine->rejects.count > 0 ? ENSUE_SET_ASIDE
                                                : ENSUE_OK;
}

static void learn(Ensue *engine, Call *call) {
    Learner *learner = call->learner;
    Trainer *trainer = &learner->trainer;
    require(engine, learner->is_read && learner->purpose == PURPOSE_LEARN && !trainer->engine);
    *trainer = (Trainer){engine, &learner->history, &learner->settings, trainer->progress,
                         .time_style = feed_time_style(&learner->feed)};
    history_close(&learner->history, &learner->feed);
    train_model(trainer);
    gather_findings(trainer, call->result);
    write_rule_file(trainer, call->result);
}

EnsueStatus learner_learn(Learner *learner, LearnProgress progress, LearnResult *result) {
    learner->trainer.progress = progress;
    return attempt(learner->engine, learn, &(Call){learner, .result = result});
}

static void finish_score(Ensue *engine, Call *call) {
    Learner *learner = call->learner;
    require(engine, learner->is_read && learner->purpose == PURPOSE_SCORE);
    learner->is_read = false;
    *call->score = scorer_finish(&learner->scorer);
}

EnsueStatus learner_score(Learner *learner, LearnScore *score) {
    return attempt(learner->engine, finish_score, &(Call){learner, .score = score});
}
