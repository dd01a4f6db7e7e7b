/* One condition as it was written: how many passed it, and which came nearest without passing. */
#ifndef TOOLS_EXPLAIN_GATE_H
#define TOOLS_EXPLAIN_GATE_H

#include "tools/explain/words.h"

/* The moment that the user asks about. */
typedef struct Focus {
    bool has_time;
    Time time;
} Focus;

/* An event that is remembered in words. */
typedef struct Witness {
    bool exists;
    uint64_t distance; /* from the focus */
    double margin;
    EventHead head;
    Buffer key, words;
} Witness;

/* The event or row that is being tested. */
typedef struct Subject {
    Evaluator *ev;
    const Focus *focus;
    const Terms *key_terms;
    const Value *key;
} Subject;

typedef struct Gate {
    const Term *term;
    uint64_t seen, passed;
    uint64_t unknown;    /* neither true nor false */
    uint64_t mismatched; /* failures in which text met a number */
    Witness nearest, mismatch;
} Gate;

typedef ARRAY(Gate) Gates;

/* Adds a gate for the term, or for each of its parts if it is an AND. */
void gates_add(Context *cx, Gates *gates, const Term *term);

/* Tests them in order, up to the first that fails. */
bool gates_pass(Gates *gates, const Subject *subject);

/* How far a condition that fails is from holding. Only margins of one condition compare. */
double term_margin(Evaluator *ev, const Term *term);

bool term_meets_text(Evaluator *ev, const Term *term); /* where it needs a number */

/* "x > 3 was false: x = 2". If that is long, each value gets a line of its own. */
void say_failure(Buffer *out, Evaluator *ev, const Term *term);

uint64_t focus_distance(const Focus *focus, Time time);

/* If the subject is nearer than the witness, it becomes the witness, with no words as yet. */
bool witness_offer(Witness *witness, const Subject *subject, double margin);

#endif
