/* Equalities between the fields of two steps. */
#include "tools/learn/search.h"

enum { MAX_PAIRS = 512 };

typedef struct Pair {
    Join join;
    uint32_t last_ending; /* at which it held, from 1 */
} Pair;

typedef struct JoinWatch {
    Search *search;
    Pair pairs[MAX_PAIRS];
    uint32_t count;
} JoinWatch;

static bool is_joined(const Draft *draft, const Join *wanted) {
    for (const Join *join = draft->joins; join < draft->joins + draft->join_count; join++) {
        int side = join->steps[0] != wanted->steps[0];
        if (join->steps[side] == wanted->steps[0] && join->steps[!side] == wanted->steps[1] &&
            join->columns[side] == wanted->columns[0] &&
            join->columns[!side] == wanted->columns[1]) {
            return true;
        }
    }
    return false;
}

static void list_pairs(JoinWatch *watch, const Draft *draft, uint8_t a, uint8_t b,
                       bool of_one_name) {
    const History *history = watch->search->history;
    EACH (left, history->tracks.items[draft->steps[a].stream].usable) {
        EACH (right, history->tracks.items[draft->steps[b].stream].usable) {
            Join join = {{a, b}, {*left, *right}};
            if (of_one_name ==
                    (history->columns.items[*left].field == history->columns.items[*right].field) &&
                watch->count < MAX_PAIRS && !is_joined(draft, &join)) {
                watch->pairs[watch->count++] = (Pair){.join = join};
            }
        }
    }
}

static void see_pairs(const Finder *finder, void *user) {
    JoinWatch *watch = user;
    Search *search = watch->search;
    for (uint32_t i = 0; i < watch->count; i++) {
        Pair *pair = &watch->pairs[i];
        const Join *join = &pair->join;
        Cell cell =
            timeline_cell(finder->timeline, join->columns[0], finder->found.last[join->steps[0]]);
        if (pair->last_ending != search->endings.count + 1 && cell != NULL_CELL &&
            cell == timeline_cell(finder->timeline, join->columns[1],
                                  finder->found.last[join->steps[1]])) {
            pair->last_ending = search->endings.count + 1;
            ARRAY_PUSH(search->cx, search->sightings,
                       (Sighting){cell_of_number(i), .ending = search->endings.count});
        }
    }
}

static void consider_join(Search *search, Candidate *best, const Draft *base, Join join) {
    Draft draft = *base;
    if (draft.join_count < MAX_JOINS) {
        draft.joins[draft.join_count++] = join;
        consider(search, best, &draft);
    }
}

static void join_steps(Search *search, Candidate *best, const Lineup *lineup) {
    JoinWatch watch = {.search = search};
    for (int of_one_name = 1; of_one_name >= 0; of_one_name--) {
        for (uint32_t i = 0; i < lineup->count; i++) {
            for (uint32_t j = i + 1; j < lineup->count; j++) {
                list_pairs(&watch, &best->draft, lineup->steps[i], lineup->steps[j], of_one_name);
            }
        }
    }
    if (watch.count == 0) {
        return;
    }
    double best_gain = gain_of_counts(
        search, run_trial(search, &best->draft, (Onlooker){see_pairs, &watch, lineup->all, 0}));
    const Join *chosen = NULL;
    Sweep sweep = sweep_make(search, false);
    for (uint32_t group = 0; group < sweep.group_count; group++) {
        sweep_switch(&sweep, (Span){group, group + 1}, 1);
        double gain = gain_of_counts(search, search->tally);
        sweep_switch(&sweep, (Span){group, group + 1}, -1);
        if (gain > best_gain) {
            best_gain = gain;
            chosen = &watch.pairs[(uint32_t)cell_number(sweep_cell(&sweep, group))].join;
        }
    }
    if (chosen) {
        consider_join(search, best, &best->draft, *chosen);
    }
}

/* A join lets fewer events hit, which no trial of the draft as it is would show. */
static void join_negation(Search *search, Candidate *best, const Lineup *lineup, uint8_t step) {
    JoinWatch watch = {.search = search};
    Draft base = best->draft;
    for (uint32_t i = 0; i < lineup->count; i++) {
        list_pairs(&watch, &base, step, lineup->steps[i], true);
    }
    for (uint32_t i = 0; i < watch.count; i++) {
        consider_join(search, best, &base, watch.pairs[i].join);
    }
}

void refine_joins(Search *search, Candidate *best) {
    if (!may_use(search, FEATURE_JOINS)) {
        return;
    }
    Lineup lineup = draft_lineup(&best->draft);
    if (best->counts.wrong > 0) {
        join_steps(search, best, &lineup);
    }
    for (uint32_t step = 0; step < best->draft.step_count; step++) {
        if (best->draft.steps[step].is_negated) {
            join_negation(search, best, &lineup, (uint8_t)step);
        }
    }
}
