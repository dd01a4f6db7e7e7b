/* Learns under each likely key, and without the streams that look like effects. */
#include "tools/learn/lesson.h"
#include "tools/learn/scorer.h"

enum { MIN_MARKS = 5, MAX_SUSPECTS = 8 };

static const double good_enough = 0.97;

static const double highest_base_rate = 0.9;

/* An effect has most of the marks' instants, and most of its own events are at them. */
static const double most = 0.5;
static const double nearly_all = 0.9;

typedef struct Suspect {
    uint32_t stream;
    double share; /* of its events that are at a mark's instant */
} Suspect;

typedef struct Suspects {
    Suspect items[MAX_SUSPECTS];
    uint32_t count;
} Suspects;

static int most_suspect_first(const void *left, const void *right) {
    const Suspect *a = left;
    const Suspect *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->stream, b->stream);
}

static Suspects find_suspects(const Course *course, const Timeline *timeline) {
    const Occurrences *marks = &timeline->marks.all;
    Suspects suspects = {0};
    for (uint32_t stream = 0; stream < course->history->tracks.count; stream++) {
        const StreamLane *lane = &timeline->lanes[stream];
        double events = 0;
        double instants = 0;
        uint32_t last_mark = UINT32_MAX;
        EACH (ending, lane->right) {
            if (marks->items[ending->marks.first].time == timeline_time(timeline, ending->place)) {
                events++;
                instants += ending->marks.first != last_mark;
                last_mark = ending->marks.first;
            }
        }
        if (instants > most * marks->count && events > most * lane->places.count &&
            course->history->tracks.items[stream].mark_count == 0 &&
            course->settings->streams.count == 0 && suspects.count < MAX_SUSPECTS) {
            suspects.items[suspects.count++] = (Suspect){stream, events / lane->places.count};
        }
    }
    sort_items(suspects.items, suspects.count, sizeof(Suspect), most_suspect_first);
    return suspects;
}

static void study(const Course *course, Lesson *lesson) {
    Search search;
    search_init(&search, &lesson->timeline, course->settings);
    search.progress = course->progress;
    lesson->base_rate = search.base_rate;
    if (search.base_rate < highest_base_rate && lesson->timeline.count > 0) {
        double by_chance = 2 * search.base_rate / (1 + search.base_rate);
        double worth = learn_causes(&search, &lesson->survey, &lesson->causes);
        lesson->worth =
            lesson->causes.count > 0 ? MAX((worth - by_chance) / (1 - by_chance), worth / 100) : 0;
    }
    search_destroy(&search);
    timeline_shed(&lesson->timeline);
}

static Lesson lesson_without(const Course *course, const Names *key, const Suspects *suspects,
                             uint32_t left_out) {
    History *history = course->history;
    Lesson lesson = {0};
    for (uint32_t i = 0; i < suspects->count; i++) {
        history->tracks.items[suspects->items[i].stream].is_usable = i >= left_out;
        if (i < left_out) {
            ARRAY_PUSH(history->cx, lesson.effects, suspects->items[i].stream);
        } else if (suspects->items[i].share >= nearly_all) {
            ARRAY_PUSH(history->cx, lesson.used_effects, suspects->items[i].stream);
        }
    }
    timeline_make(&lesson.timeline, history, course->settings, key, course->held_out_from);
    study(course, &lesson);
    for (uint32_t i = 0; i < left_out; i++) {
        history->tracks.items[suspects->items[i].stream].is_usable = true;
    }
    return lesson;
}

/* The last step of the true rule can look like an effect too, so suspects are let back in, the
 * least suspect first, for as long as little can be learned without them. */
static Lesson lesson_with_key(const Course *course, const Names *key) {
    Lesson lesson = {0};
    timeline_make(&lesson.timeline, course->history, course->settings, key, course->held_out_from);
    Suspects suspects = find_suspects(course, &lesson.timeline);
    if (suspects.count == 0) {
        study(course, &lesson);
        return lesson;
    }
    timeline_shed(&lesson.timeline);
    lesson = lesson_without(course, key, &suspects, suspects.count);
    for (uint32_t left_out = suspects.count; left_out-- > 0 && lesson.worth < most;) {
        Lesson other = lesson_without(course, key, &suspects, left_out);
        lesson = other.worth > lesson.worth ? other : lesson;
    }
    return lesson;
}

static bool ties_events(const History *history, const Draft *draft) {
    bool has_mean = false;
    for (uint32_t i = 0; i < draft->steps->test_count; i++) {
        has_mean |= history->columns.items[draft->steps->tests[i].column].mean_of != NO_COLUMN;
    }
    return has_mean || draft_needs_window(draft);
}

/* Whether no other key need be tried. A key that a target has, and that ties events to good effect,
 * is the key. One that ties none may be idle, and joins may be a key in disguise. */
static bool settles_key(const Course *course, const Lesson *lesson) {
    bool has_joins = false;
    bool uses_key = false;
    for (uint32_t i = 0; i < lesson->causes.count; i++) {
        has_joins |= lesson->causes.drafts[i].join_count > 0;
        uses_key |= ties_events(course->history, &lesson->causes.drafts[i]);
    }
    if (lesson->timeline.key_fields->count == 0) {
        return lesson->worth >= good_enough && !has_joins;
    }
    bool is_of_target = course->settings->given[LEARN_TARGET] && lesson->timeline.marks_have_key;
    return uses_key && lesson->worth >= (is_of_target ? most : good_enough);
}

static Lesson lesson_with_best_key(const Course *course) {
    History *history = course->history;
    if (course->settings->by.count > 0 || course->settings->is_without[FEATURE_JOINS]) {
        return lesson_with_key(course, &course->settings->by);
    }
    KeyChoices choices = choose_key_fields(history, course->settings->given[LEARN_LABEL]);
    Lesson best = {0};
    /* Having no key takes its turn after the likely fields, and wins a tie. */
    for (uint32_t turn = 0; turn <= choices.fields.count; turn++) {
        Names *key = NEW(history->cx, Names);
        if (turn != choices.likely_count) {
            uint32_t field = choices.fields.items[turn - (turn > choices.likely_count)];
            names_add(history->cx, key, history->fields.items[field]);
        }
        Lesson lesson = lesson_with_key(course, key);
        if (turn == 0 || lesson.worth > best.worth ||
            (lesson.worth == best.worth && key->count == 0)) {
            best = lesson;
        }
        if (settles_key(course, &best)) {
            break;
        }
    }
    return best;
}

static void check_marks(const Course *course) {
    const History *history = course->history;
    uint32_t count = 0;
    uint64_t keyless = 0;
    EACH (mark, history->marks) {
        Moment moment = history->moments.items[*mark];
        bool has_key = true;
        EACH (field, course->settings->by) {
            uint32_t column = history_column(history, moment.stream, *field);
            has_key &=
                column != NO_COLUMN && history_cell(history, column, moment.row) != NULL_CELL;
        }
        keyless += !has_key;
        count += moment.time < course->held_out_from;
    }
    check_keyless_marks(history->cx, course->settings, keyless, history->marks.count);
    if (count < MIN_MARKS) {
        fail(history->cx, FAILURE_RUNNING,
             "there are too few marks to learn from: %u in the first three quarters of the "
             "history, and it takes at least %d",
             count, MIN_MARKS);
    }
    if (time_plus(history->moments.items->time, course->settings->tolerance) >=
        course->held_out_from) {
        fail(history->cx, FAILURE_RUNNING,
             "--tolerance is longer than the part of the history that is learned from");
    }
    bool has_usable = false;
    EACH (track, history->tracks) {
        has_usable |= track->is_usable;
    }
    if (!has_usable) {
        fail(history->cx, FAILURE_RUNNING, "there are only marks, and no events to learn from");
    }
}

__attribute__((noreturn)) static void fail_without_rule(const Course *course) {
    const Lesson *lesson = &course->lesson;
    Context *cx = course->history->cx;
    if (lesson->base_rate >= highest_base_rate) {
        fail(cx, FAILURE_RUNNING,
             "no rule can be better than chance, since a mark follows nearly every event; give a "
             "shorter --tolerance, or a key with --by");
    }
    if (lesson->survey.ends[true].count == 0) {
        fail(cx, FAILURE_RUNNING,
             "no rule can be right, since no event comes %s; give a longer --tolerance",
             course->settings->tolerance == 0 ? "at the instant of a mark"
                                              : "between --lead and --tolerance before a mark");
    }
    fail(cx, FAILURE_RUNNING, "no rule was found that is better than chance");
}

void learn_lesson(Course *course) {
    const History *history = course->history;
    course->held_out_from = history->moments.items[(uint64_t)history->moments.count * 3 / 4].time;
    check_marks(course);
    say_stage(course, "looking at the events before the marks");
    course->lesson = lesson_with_best_key(course);
    if (course->lesson.causes.count == 0) {
        fail_without_rule(course);
    }
    EACH (stream, course->lesson.effects) {
        notify(history->cx,
               "warning: the stream '%s' shares most marks' instants, so it is probably an effect, "
               "and was left out; name it in --streams to use it",
               SHOWN(history->streams.items[*stream]));
    }
    EACH (stream, course->lesson.used_effects) {
        notify(history->cx,
               "warning: the stream '%s' shares most marks' instants, so it is probably an effect, "
               "but little could be learned without it; --lead and --tolerance ask for a rule that "
               "predicts",
               SHOWN(history->streams.items[*stream]));
    }
}
