/* The search for rules, and what its parts share. The calls are search_init, learn_rule_set and
 * search_destroy.
 *
 *   end event   an event at which a match of the candidate rule ends
 *   hit         an end event that a mark follows
 *   near miss   an end event that no mark follows
 *   trial       a run of a candidate that finds its end events and counts them
 *   merit       the bits that a candidate saves in describing the marks, less its own length
 *   trace       the window before a mark, or before some other event
 *   zone        the part of a match's window in which a negated step is forbidden
 *
 * The search follows the principle of minimum description length. Each refine_ function proposes
 * a change from one trial, often of the candidate with a part left out, and keeps it only if a
 * trial of the changed rule shows no less merit. A trial samples the marks and the other events,
 * so its cost grows with the history only for a candidate that has few near misses. */
#ifndef TOOLS_LEARN_SEARCH_SEARCH_H
#define TOOLS_LEARN_SEARCH_SEARCH_H

#include "tools/learn/rule/finder.h"
#include "tools/learn/search/gain.h"

typedef struct TrialCounts {
    double right, wrong; /* detections */
    double found;        /* marks */
} TrialCounts;

typedef struct ScoredRule {
    CandidateRule rule;
    TrialCounts counts;
    double merit;
} ScoredRule;

/* An event that could fill the step in question, or a duration, at one of a trial's end events. */
typedef struct Observation {
    HistoryCell cell;
    uint32_t end_event, position;
} Observation;

typedef ARRAY(Observation) Observations;

typedef struct RuleSearch {
    Context *cx;
    History *history;
    TrainingSet *training;
    const LearnSettings *settings;
    const Ensue *engine; /* for progress */
    Arena arena;
    Time horizon; /* the longest window */

    bool *is_uncovered; /* for each mark: it is in the sample, and no other rule explains it */
    double share;       /* of the marks that are in the sample */
    double base_rate;   /* at which a mark follows an event */
    double chance;      /* the precision that is worth nothing; at first the base rate */
    double bound_bits;  /* what it costs to state a number */
    uint32_t rule_number;

    /* Of the last trial. Where a candidate fires often, the wrong end events are a sample. */
    EndEvents end_events;
    double wrong_weight; /* what each sampled near miss counts for */
    Observations observations;

    /* The counts of some of those end events. */
    TrialCounts counts;
    uint32_t *partners; /* for each mark, how many of them it follows */

    /* Room to work in. */
    Observations sorted, spare;
    Indexes groups, hits;
    Examples examples;
    Leaves leaves;
} RuleSearch;

/* trial.c */
void search_init(RuleSearch *search, TrainingSet *training, const LearnSettings *settings);
void search_destroy(RuleSearch *search);

/* The marks that earlier rules cover count for nothing in later trials. */
void uncover_marks(RuleSearch *search);
TrialCounts cover_marks_of(RuleSearch *search, const CandidateRule *rule);

/* Replaces the search's end events, and empties its observations for the visitor to fill. */
TrialCounts run_trial(RuleSearch *search, const CandidateRule *rule, MatchVisitor visitor);
double gain_of_counts(const RuleSearch *search, TrialCounts counts); /* in bits */

/* Tidies a copy and runs a trial of it. A rule that cannot be written has a merit of -INFINITY. */
ScoredRule score_rule(RuleSearch *search, const CandidateRule *rule);

/* These keep `counts` for a part of the last trial's end events. `change` is 1 or -1. */
void reset_counts(RuleSearch *search);
void count_end_event(RuleSearch *search, const EndEvent *end_event, int change);

/* Scores the rule, and puts it in `best` if it has a hit and no less merit. */
void keep_if_no_worse(RuleSearch *search, ScoredRule *best, const CandidateRule *rule);

/* sweep.c: the observations by value, in groups of equal ones that can be switched on and off. An
 * end event counts while one of its observations is on; or, for a negation, while none is. */
typedef struct Sweep {
    RuleSearch *search;
    bool is_negated;
    uint32_t number_count, group_count; /* the groups of symbols follow those of numbers */
} Sweep;

typedef struct GroupSpan {
    uint32_t first, end; /* groups */
} GroupSpan;

Sweep sweep_make(RuleSearch *search, bool is_negated);
void sweep_reset(const Sweep *sweep);
void sweep_switch(const Sweep *sweep, GroupSpan span, int change);
HistoryCell sweep_cell(const Sweep *sweep, uint32_t group);

/* Moves one end of a span that is on to the best place within `room`, and leaves that on. */
GroupSpan sweep_fit_end(const Sweep *sweep, GroupSpan span, GroupSpan room, bool moves_first,
                        double bound_bits);

/* ranking.c: what the window before a mark holds, against the window before other events. */
typedef enum TraceSummary {
    SUMMARY_PRESENCE,
    SUMMARY_LAST,
    SUMMARY_LEAST,
    SUMMARY_GREATEST,
    SUMMARY_MEAN
} TraceSummary;

typedef struct TraceVariable {
    uint32_t stream, column;
    TraceSummary summary;
    double gain_ratio;
} TraceVariable;

typedef struct Ranking {
    Indexes ends[2]; /* of the traces without a mark, and with one */
    Time window;
    ARRAY(TraceVariable) variables; /* in that window, the most telling first */
    ARRAY(LearnWindow) curve;
} Ranking;

extern const double least_relevant_gain;

void ranking_choose_traces(RuleSearch *search, Ranking *ranking);
double rank_variables(RuleSearch *search, Ranking *ranking); /* gives the window's information */
void ranking_examples(RuleSearch *search, const Ranking *ranking, TraceVariable variable);
LookBack ranking_trace(const RuleSearch *search, const Ranking *ranking, uint32_t stream,
                       uint32_t end);

/* window.c */
void rank_windows(RuleSearch *search, Ranking *ranking);
void fit_window(RuleSearch *search, CandidateRule *rule);
void refine_times(RuleSearch *search, ScoredRule *best);
void refine_gaps(RuleSearch *search, ScoredRule *best);
Time fit_duration(RuleSearch *search, bool is_negated); /* to observations in ticks; -1 with none */
Time round_duration(const RuleSearch *search, Time least, Time too_long);
void observe_least(RuleSearch *search, Time duration);

/* predicates.c */
bool is_literal(const RuleSearch *search, HistoryCell symbol);
bool test_from_tree(RuleSearch *search, uint32_t column, bool takes_positive, FieldTest *test);
TrialCounts observe_step(RuleSearch *search, const CandidateRule *rule, uint32_t step);
double fit_test(RuleSearch *search, uint32_t column, bool is_negated, FieldTest *test);
void refine_tests(RuleSearch *search, ScoredRule *best, uint32_t step);

/* sequences.c */
void order_by_traces(RuleSearch *search, const Ranking *ranking, CandidateRule *rule);
void refine_order(RuleSearch *search, ScoredRule *best);

/* negations.c */
double share_of_traces(RuleSearch *search, const Ranking *ranking, const CandidateStep *step,
                       bool with_mark);
TrialCounts observe_negated_step(RuleSearch *search, const CandidateRule *rule, uint32_t step);
void refine_negation(RuleSearch *search, ScoredRule *best, uint32_t step);

/* joins.c, repeats.c, means.c */
void refine_joins(RuleSearch *search, ScoredRule *best);
void refine_repeats(RuleSearch *search, ScoredRule *best);
void refine_means(RuleSearch *search, ScoredRule *best);

/* step_search.c: steps that a candidate may lack, the most promising first. */
enum { MAX_PROPOSALS = 4 };

typedef struct StepProposal {
    double gain;
    uint32_t stream, column; /* NO_COLUMN if any event will do */
    bool is_negated;
    Time reach;
    uint8_t after, until;
    uint8_t partner; /* the step whose column this one equals, or NO_CANDIDATE_STEP */
    uint32_t partner_column;
} StepProposal;

typedef struct StepProposals {
    StepProposal items[MAX_PROPOSALS];
    uint32_t count;
} StepProposals;

StepProposals propose_steps(RuleSearch *search, const CandidateRule *rule);

/* initial_rule.c, steps.c, refine.c, finish.c */
bool make_initial_rule(RuleSearch *search, const Ranking *ranking, CandidateRule *rule);
void add_missing_step(RuleSearch *search, ScoredRule *best);
void refine(RuleSearch *search, ScoredRule *best);
void finish_rule(RuleSearch *search, ScoredRule *best);

/* covering.c: returns the rules' F1 on the training set, less a little for their length. */
double learn_rule_set(RuleSearch *search, Ranking *ranking, RuleSet *rule_set);

static inline bool is_followed_by_mark(const EndEvent *end_event) {
    return end_event->marks.first < end_event->marks.end;
}

static inline bool may_use(const RuleSearch *search, Feature feature) {
    return !search->settings->is_without[feature];
}

static inline bool is_window_given(const RuleSearch *search) {
    return search->settings->within != TIME_NEVER;
}

static inline double precision_of(TrialCounts counts) {
    return counts.right > 0 ? counts.right / (counts.right + counts.wrong) : 0;
}

#endif
