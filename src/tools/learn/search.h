/* What the parts of the search share.
 *
 * A trial runs a draft at the events where it could end. Those where it fires and no mark follows
 * are its near misses. A draft's merit is the bits that it saves in describing the marks, less its
 * own length. Each learner proposes a change from one trial, often of a draft with a part left out,
 * and the change stands only if a trial of its own shows more merit. */
#ifndef TOOLS_LEARN_SEARCH_H
#define TOOLS_LEARN_SEARCH_H

#include "tools/learn/finder.h"
#include "tools/learn/gain.h"

typedef struct Counts {
    double right, wrong; /* detections */
    double found;        /* marks */
} Counts;

typedef struct Candidate {
    Draft draft;
    Counts counts;
    double merit;
} Candidate;

/* An event that could fill the step in question, or a duration, at one of a trial's endings. */
typedef struct Sighting {
    Cell cell;
    uint32_t ending, place;
} Sighting;

typedef ARRAY(Sighting) Sightings;

typedef struct Search {
    Context *cx;
    History *history;
    Timeline *timeline;
    const LearnSettings *settings;
    LearnProgress progress;
    Arena arena;
    Time horizon; /* the longest window */

    bool *is_open;     /* for each mark: it is in the sample, and no other rule explains it */
    double share;      /* of the marks that are in the sample */
    double base_rate;  /* at which a mark follows an event */
    double chance;     /* the precision that is worth nothing; at first the base rate */
    double bound_bits; /* what it costs to state a number */
    uint32_t rule_number;

    /* Of the last trial. Where a draft fires often, the wrong endings are a sample. */
    Endings endings;
    double wrong_weight;
    Sightings sightings;

    /* The counts of some of those endings. */
    Counts tally;
    uint32_t *partners; /* for each mark */

    /* Room to work in. */
    Sightings sorted, spare;
    Indexes groups, hits;
    Examples examples;
    Leaves leaves;
} Search;

/* trial.c */
void search_init(Search *search, Timeline *timeline, const LearnSettings *settings);
void search_destroy(Search *search);
void open_marks(Search *search);
Counts close_marks_of(Search *search, const Draft *draft);
Counts run_trial(Search *search, const Draft *draft, Onlooker onlooker);
double gain_of_counts(const Search *search, Counts counts);
Candidate judged(Search *search, const Draft *draft);
void count_no_ending(Search *search);
void count_ending(Search *search, const Ending *ending, int change);

/* Takes the draft if it is no worse. */
void consider(Search *search, Candidate *best, const Draft *draft);

/* sweep.c: the sightings by value, in groups of equal ones that can be switched on and off. An
 * ending counts while one of its sightings is on; or, for a negation, while none is. */
typedef struct Sweep {
    Search *search;
    bool is_negated;
    uint32_t number_count, group_count; /* the groups of symbols follow those of numbers */
} Sweep;

typedef struct Span {
    uint32_t first, end; /* groups */
} Span;

Sweep sweep_make(Search *search, bool is_negated);
void sweep_reset(const Sweep *sweep);
void sweep_switch(const Sweep *sweep, Span span, int change);
Cell sweep_cell(const Sweep *sweep, uint32_t group);

/* Moves one end of a span that is on to the best place within `room`, and leaves that on. */
Span sweep_fit_end(const Sweep *sweep, Span span, Span room, bool moves_first, double bound_bits);

/* events.c: what the window before a mark holds, against the window before other events. */
typedef enum Summary {
    SUMMARY_PRESENCE,
    SUMMARY_LAST,
    SUMMARY_LEAST,
    SUMMARY_GREATEST,
    SUMMARY_MEAN
} Summary;

typedef struct Variable {
    uint32_t stream, column;
    Summary summary;
    double gain_ratio;
} Variable;

typedef struct Survey {
    Indexes ends[2]; /* of the traces without a mark, and with one */
    Time window;
    ARRAY(Variable) variables; /* in that window, the most telling first */
    ARRAY(LearnWindow) curve;
} Survey;

extern const double least_relevant_gain;

void survey_choose_traces(Search *search, Survey *survey);
double survey_variables(Search *search, Survey *survey); /* gives the window's information */
void survey_examples(Search *search, const Survey *survey, Variable variable);
LookBack survey_trace(const Search *search, const Survey *survey, uint32_t stream, uint32_t end);

/* window.c */
void survey_windows(Search *search, Survey *survey);
void fit_window(Search *search, Draft *draft);
void refine_times(Search *search, Candidate *best);
void refine_gaps(Search *search, Candidate *best);
Time fit_duration(Search *search, bool is_negated); /* to sightings in ticks; -1 with none */
Time round_duration(const Search *search, Time least, Time too_long);
void sight_least(Search *search, Time duration);

/* predicates.c */
bool is_literal(const Search *search, Cell symbol);
bool test_from_tree(Search *search, uint32_t column, bool takes_positive, Test *test);
Counts sight_step(Search *search, const Draft *draft, uint32_t step);
double fit_test(Search *search, uint32_t column, bool is_negated, Test *test);
void refine_tests(Search *search, Candidate *best, uint32_t step);

/* sequences.c */
void order_by_traces(Search *search, const Survey *survey, Draft *draft);
void refine_order(Search *search, Candidate *best);

/* negations.c */
double share_of_traces(Search *search, const Survey *survey, const DraftStep *step, bool with_mark);
Counts sight_negated_step(Search *search, const Draft *draft, uint32_t step);
void refine_negation(Search *search, Candidate *best, uint32_t step);

/* joins.c, repeats.c, means.c */
void refine_joins(Search *search, Candidate *best);
void refine_repeats(Search *search, Candidate *best);
void refine_means(Search *search, Candidate *best);

/* scout.c: steps that a draft may lack, from what lies before its hits and its near misses. */
enum { MAX_CLUES = 4 };

typedef struct Clue {
    double gain;
    uint32_t stream, column; /* NO_COLUMN if any event will do */
    bool is_negated;
    Time reach;
    uint8_t after, until;
    uint8_t partner; /* the step whose column this one equals, or NO_DRAFT_STEP */
    uint32_t partner_column;
} Clue;

typedef struct Clues {
    Clue items[MAX_CLUES];
    uint32_t count;
} Clues;

Clues scout_for_steps(Search *search, const Draft *draft);

/* outline.c, steps.c, refine.c, finish.c, causes.c */
bool outline_rule(Search *search, const Survey *survey, Draft *draft);
void add_missing_step(Search *search, Candidate *best);
void refine(Search *search, Candidate *best);
void finish_draft(Search *search, Candidate *best);
double learn_causes(Search *search, Survey *survey, Causes *causes); /* gives their worth */

static inline bool is_right_ending(const Ending *ending) {
    return ending->marks.first < ending->marks.end;
}

static inline bool may_use(const Search *search, Feature feature) {
    return !search->settings->is_without[feature];
}

static inline bool is_window_given(const Search *search) {
    return search->settings->within != TIME_NEVER;
}

static inline double precision_of(Counts counts) {
    return counts.right > 0 ? counts.right / (counts.right + counts.wrong) : 0;
}

#endif
