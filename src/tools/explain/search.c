/* Judges one attempt: a depth-first search for the candidates that start with its event. */
#include "tools/explain/tracker.h"

enum { MAX_WORK_FOR_ATTEMPT = 2000000, LONGEST_PATH = MAX_COUNTED_EVENTS + 1000 };

typedef enum Aim {
    AIM_FURTHEST,  /* any candidate, as if there were no NOT */
    AIM_UNHIT,     /* one that no NOT hits */
    AIM_LEFT_OVER, /* all that end with an event which is in no match */
} Aim;

typedef struct Search {
    Tracker *t;
    Trial *trial;
    Aim aim;
    Time deadline;
    StepMask unconditional, stretchable;
    Recall recall;
    int64_t work, most_work;
    bool is_found, has_given_up, met_end, met_deadline;
    /* Of the tracker's `furthest`. */
    uint32_t depth;
    uint64_t progress;
    uint32_t shared; /* events at its start that the trial still has */
} Search;

static uint64_t mixed(uint64_t a, uint64_t b) {
    return hash_word(hash_word(a, 0x243F6A8885A308D3) + b, 0x13198A2E03707344);
}

static uint64_t events_bound(const Search *s) {
    const Trial *trial = s->trial;
    if (!s->t->pattern->is_ordered || trial->path.count == 0) {
        return trial->path.count;
    }
    uint32_t step = ARRAY_LAST(trial->path).step;
    return s->t->checks[step].events_before +
           MIN(trial_count(trial, step), s->t->pattern->steps.items[step].shortest);
}

/* Of runs that are equally far, the longest shows what broke them. */
static void note_progress(Search *s, uint32_t depth) {
    Tracker *t = s->t;
    const Bounds *path = &s->trial->path;
    uint64_t progress = events_bound(s) << 32 | depth;
    bool is_longer = t->pattern->policy == POLICY_CONTIGUOUS && path->count > t->furthest.count &&
                     progress >> 32 == s->progress >> 32;
    s->depth = MAX(s->depth, depth);
    if (s->aim == AIM_FURTHEST && path->count > 0 && (progress > s->progress || is_longer)) {
        s->progress = MAX(s->progress, progress);
        for (t->furthest.count = s->shared; s->shared < path->count; s->shared++) {
            ARRAY_PUSH(t->cx, t->furthest, path->items[s->shared]);
        }
    }
}

static void step_back(Search *s) {
    trial_pop(s->trial);
    s->shared = MIN(s->shared, s->trial->path.count);
}

/* The steps of the funnel that the trial has passed, if its last step has passed `passed`
 * conjuncts. */
static uint32_t funnel_depth(const Search *s, uint32_t passed) {
    const Pattern *pattern = s->t->pattern;
    uint32_t step = ARRAY_LAST(s->trial->path).step;
    uint32_t needed = pattern->steps.items[step].shortest;
    if (!pattern->is_ordered) {
        return s->trial->path.count - (passed < s->t->checks[step].conjuncts.count);
    }
    bool has_enough = needed > 0 && trial_count(s->trial, step) >= needed;
    return s->t->checks[step].first_funnel_step + (has_enough ? 1 + passed : 0);
}

static void note_left_over(Search *s) {
    Tracker *t = s->t;
    Entry *last = ARRAY_LAST(s->trial->path).entry;
    Standing standing = standing_of(t, s->trial->path.items->entry, PROGRESS_COMPLETE);
    last->is_left_over = true;
    bool is_news = t->rule->profile->focus.has_time || !t->misses[REASON_USED_UP];
    if (is_news && standing_compare(standing, t->best) >= 0) {
        last->left_over_miss = miss_make(t, &s->trial->path, standing, FATE_USED_UP);
    }
}

/* These return whether the search is over. */
static bool take_candidate(Search *s) {
    const Entry *last = ARRAY_LAST(s->trial->path).entry;
    uint32_t step;
    if (s->aim == AIM_LEFT_OVER) {
        if (!last->is_matched && !last->is_left_over &&
            !trial_find_hit(s->trial, &step, &s->work)) {
            note_left_over(s);
        }
        return false;
    }
    return s->is_found = s->aim == AIM_FURTHEST || !trial_find_hit(s->trial, &step, &s->work);
}

static bool try_event(Search *s, Entry *entry, uint32_t step, uint64_t history);

/* Leaves out the steps that no later event fits, unless it matters where the scan would end. */
static StepMask worth_seeking(const Search *s, StepMask steps) {
    const Tracker *t = s->t;
    bool must_scan =
        t->pattern->policy == POLICY_CONTIGUOUS || t->rule->rule->forget_after != TIME_NEVER;
    EACH_STEP (step, must_scan ? 0 : steps) {
        steps &= t->latest[step] > ARRAY_LAST(s->trial->path).entry->kept->order ? steps
                                                                                 : ~STEP_BIT(step);
    }
    return steps;
}

static bool try_followers(Search *s, StepMask open, uint64_t history) {
    const Pattern *pattern = s->t->pattern;
    open = worth_seeking(s, open);
    for (Entry *entry = ARRAY_LAST(s->trial->path).entry->next; open; entry = entry->next) {
        s->met_end |= !entry;
        s->met_deadline |= entry && (entry->follows_gap || entry_time(entry) > s->deadline);
        if (!entry || entry->follows_gap || entry_time(entry) > s->deadline) {
            break;
        }
        if (++s->work > s->most_work || s->trial->path.count == LONGEST_PATH) {
            return s->has_given_up = true;
        }
        StepMask steps = entry->steps & open;
        EACH_STEP (step, steps) {
            if (try_event(s, entry, (uint32_t)step, history)) {
                return true;
            }
        }
        /* In AND, an event that fits two steps may be needed for the other. */
        open &= pattern->is_ordered || !(steps & (steps - 1)) ? ~(steps & s->unconditional) : open;
        open = pattern->policy == POLICY_CONTIGUOUS ? 0 : open;
    }
    return false;
}

static bool go_on_in_order(Search *s, uint64_t history) {
    uint32_t number = ARRAY_LAST(s->trial->path).step;
    const Step *step = &s->t->pattern->steps.items[number];
    const StepChecks *checks = &s->t->checks[number];
    uint32_t count = trial_count(s->trial, number);
    if (count < step->shortest) {
        return try_followers(s, STEP_BIT(number), history);
    }
    StepMask open = count < step->longest ? STEP_BIT(number) & s->stretchable : 0;
    uint32_t failed = trial_test_closing(s->trial);
    note_progress(s, funnel_depth(s, MIN(failed, checks->conjuncts.count)));
    if (failed == NOT_FOUND) {
        if (checks->may_end && take_candidate(s)) {
            return true;
        }
        open |= checks->following & (s->t->required | s->stretchable);
    }
    return try_followers(s, open, history);
}

static bool go_on_in_any_order(Search *s, uint64_t history) {
    StepMask open = s->t->pattern->positive;
    EACH (bound, s->trial->path) {
        open &= ~STEP_BIT(bound->step);
    }
    return open ? try_followers(s, open, history) : take_candidate(s);
}

/* A hash of all about the trial's earlier events that can still make a difference. */
static uint64_t history_with_newest(const Search *s, uint64_t history) {
    const Bounds *path = &s->trial->path;
    const Bound *newest = &ARRAY_LAST(*path);
    bool is_first = trial_count(s->trial, newest->step) == 1;
    if ((s->recall.each | (is_first ? s->recall.first : 0)) & STEP_BIT(newest->step)) {
        history += mixed(newest->entry->kept->order, newest->step);
    }
    if (is_first && path->count > 1 && s->recall.last & STEP_BIT(newest[-1].step)) {
        history += mixed(newest[-1].entry->kept->order, MAX_STEPS + newest[-1].step);
    }
    return history + (s->t->pattern->is_ordered ? 0 : mixed(UINT64_MAX, newest->step));
}

/* The memo may forget a state, which only costs the time to try it again. */
static bool was_tried(Search *s, uint64_t history) {
    const Bound *newest = &ARRAY_LAST(s->trial->path);
    const Step *step = &s->t->pattern->steps.items[newest->step];
    uint64_t count = trial_count(s->trial, newest->step);
    count = step->longest == UNBOUNDED ? MIN(count, step->shortest) : count;
    uint64_t state = mixed(history + newest->entry->kept->order, count * MAX_STEPS + newest->step);
    uint64_t *slot = &s->t->rule->profile->memo[state % MEMO_SIZE];
    bool is_known = *slot == state;
    *slot = state;
    return is_known;
}

static bool try_event(Search *s, Entry *entry, uint32_t step, uint64_t history) {
    Tracker *t = s->t;
    int64_t credit = t->credit;
    trial_push(s->trial, entry, step);
    uint32_t failed = trial_test_newest(s->trial);
    uint32_t depth = funnel_depth(s, MIN(failed, t->checks[step].first_closing));
    s->work += 2 + credit - t->credit;
    t->credit = credit;
    if (failed != NOT_FOUND) {
        step_back(s);
        note_progress(s, depth);
        return false;
    }
    note_progress(s, depth);
    history = history_with_newest(s, history);
    if (!was_tried(s, history) &&
        (t->pattern->is_ordered ? go_on_in_order : go_on_in_any_order)(s, history)) {
        return true;
    }
    step_back(s);
    return false;
}

static int64_t *credit_for(Tracker *t, const Entry *start) {
    bool is_asked_about =
        t->rule->profile->focus.has_time && standing_of(t, start, 0).distance == 0;
    return is_asked_about && t->focus_credit > t->credit ? &t->focus_credit : &t->credit;
}

/* If it finds a candidate, that is left in the trial. */
static Search search(Tracker *t, Entry *start, Aim aim) {
    const Pattern *pattern = t->pattern;
    int64_t *credit = credit_for(t, start);
    Search s = {t,
                &t->trial,
                aim,
                attempt_deadline(t, start),
                t->unconditional,
                t->stretchable,
                t->recall,
                .most_work = MIN(*credit / (aim == AIM_LEFT_OVER ? 16 : 2), MAX_WORK_FOR_ATTEMPT)};
    if (aim != AIM_FURTHEST) {
        StepMask fussy = pattern->negated ? pattern->positive : t->closing;
        s.unconditional &= ~fussy;
        s.stretchable |= fussy;
    }
    if (aim != AIM_FURTHEST && pattern->negated) {
        s.recall = (Recall){s.recall.each, pattern->positive, pattern->positive};
    }
    trial_load(s.trial, &(Bounds){0});
    uint64_t history = mixed(++t->rule->profile->search_count, 0);
    EACH_STEP (step, entry_time(start) <= s.deadline ? start->steps & t->opening : 0) {
        if (try_event(&s, start, (uint32_t)step, history)) {
            break;
        }
    }
    *credit = MAX(*credit - s.work, 0);
    return s;
}

/* It costs a second search, so it stops while there is still credit for attempts that missed. */
static void look_for_left_over(Tracker *t, Entry *start) {
    const Pattern *pattern = t->pattern;
    if (pattern->policy > POLICY_PER_START || pattern_is_absence(pattern)) {
        return;
    }
    Time deadline = attempt_deadline(t, start);
    int64_t *credit = credit_for(t, start);
    for (const Entry *entry = start->next; entry && entry_time(entry) <= deadline;
         entry = entry->next) {
        if (--*credit < MAX_WORK_FOR_ATTEMPT / 4) {
            t->may_have_more_left_over = true;
            return;
        }
        if (entry->steps & t->closing && !entry->is_matched && !entry->is_left_over) {
            t->may_have_more_left_over |= search(t, start, AIM_LEFT_OVER).has_given_up;
            return;
        }
    }
}

static bool needs_lost_events(const Tracker *t, const Entry *start) {
    const Pattern *pattern = t->pattern;
    bool looks_back =
        pattern->is_ordered ? pattern->steps.items->is_negated : pattern->negated != 0;
    return looks_back && t->lost_until != TIME_MIN &&
           t->lost_until >= time_back(entry_time(start), pattern->within);
}

/* Every step has its events, which are in the trial. */
static Fate judge_candidate(Tracker *t, Entry *start, Time deadline) {
    if (t->pattern->slide) {
        return FATE_MATCHED;
    }
    uint32_t step;
    int64_t work = 0;
    Entry *hit = trial_find_hit(&t->trial, &step, &work);
    t->credit -= work;
    Standing standing = standing_of(t, start, PROGRESS_COMPLETE);
    if (hit) {
        Miss *miss = miss_make(t, &t->trial.path, standing, FATE_HIT);
        miss->hit = entry_hold(hit);
        miss->step = step;
        Search unhit = search(t, start, AIM_UNHIT);
        bool is_hit = !unhit.is_found && !unhit.has_given_up;
        t->hits[step] += is_hit;
        (is_hit ? miss_offer : miss_free)(t, miss);
        if (!unhit.is_found) {
            return is_hit ? FATE_HIT : FATE_UNFOLLOWED;
        }
    }
    if (needs_lost_events(t, start)) {
        return FATE_UNFOLLOWED;
    }
    Fate fate = pattern_is_absence(t->pattern) && deadline >= t->rule->profile->clock
                    ? FATE_NOT_DUE
                    : FATE_USED_UP;
    miss_offer(t, miss_make(t, &t->trial.path, standing, fate));
    return fate;
}

static Fate judge_unfinished(Tracker *t, const Search *s, const Entry *start) {
    bool is_broken = t->pattern->policy == POLICY_CONTIGUOUS && !s->met_end && !s->met_deadline;
    bool is_over = s->met_deadline || t->pattern->slide || s->deadline < t->rule->profile->clock;
    Fate fate = is_broken ? FATE_BROKEN : is_over ? FATE_EXPIRED : FATE_OPEN;
    Standing standing = standing_of(t, start, s->progress >> 32);
    int order = standing_compare(standing, t->best);
    bool is_asked_about = t->rule->profile->focus.has_time && standing.distance == 0;
    if (s->progress > 0 && (order > 0 || (order == 0 && (t->clue_credit > 0 || is_asked_about)))) {
        Miss *miss = miss_make(t, &t->furthest, standing, fate);
        (miss_investigate(t, miss) ? tracker_park : miss_offer)(t, miss);
    }
    return fate;
}

void judge(Tracker *t, Entry *start, bool is_early) {
    Fate fate = start->is_matched ? FATE_MATCHED : FATE_UNFOLLOWED;
    uint32_t depth = start->is_matched ? t->funnel.count : 0;
    if (start->is_matched) {
        t->may_have_more_left_over |= is_early && t->pattern->policy <= POLICY_PER_START;
        look_for_left_over(t, start);
    } else if (!is_early || t->pattern->policy == POLICY_CONTIGUOUS) {
        Search s = search(t, start, AIM_FURTHEST);
        depth = s.depth;
        if (!s.has_given_up && !(is_early && (s.is_found || s.met_end))) {
            fate =
                s.is_found ? judge_candidate(t, start, s.deadline) : judge_unfinished(t, &s, start);
        }
    }
    t->attempts++;
    t->fates[fate]++;
    if (depth > 0) {
        t->funnel.items[depth - 1].stopped_after++;
    }
}
