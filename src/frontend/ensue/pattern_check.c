/* The patterns that are refused, each with the reason and a way out. */
#include "frontend/ensue/compiler.h"

static void refuse_if(const Compiler *c, bool is_refused, uint32_t offset, const char *reason) {
    if (is_refused) {
        source_fail(c->source, offset, "%s", reason);
    }
}

static StepMask required_steps(const Pattern *pattern) {
    StepMask required = 0;
    EACH_STEP (step, pattern->positive) {
        required |= pattern->steps.items[step].least > 0 ? STEP_BIT(step) : 0;
    }
    return required;
}

static void check_step(const Compiler *c, const Pattern *pattern, const StepSyntax *syntax,
                       uint32_t number) {
    const Step *step = &pattern->steps.items[number];
    if (syntax->least) {
        uint32_t offset = syntax->least->offset;
        refuse_if(c, step->is_negated, offset, "a negated step takes no count: one event hits it");
        refuse_if(c, !pattern->is_ordered, offset,
                  "the steps of AND take no count; write the step once for each event, or use SEQ");
        refuse_if(c, step->most == 0, offset, "this step takes no event; to forbid one, write NOT");
        refuse_if(c,
                  pattern_selects_maximal(pattern) &&
                      (step->least == 0 || (step->most != UNBOUNDED && step->most != 1)),
                  offset,
                  "under PATHS and COMPLETE a count is + or {n,}; bound the length with HAVING "
                  "len(...), or use MATCH ALL");
        refuse_if(c, step->least > step->most, offset,
                  "a count is {least,most}: the smaller first");
    }
    if (!step->is_negated) {
        return;
    }
    refuse_if(
        c, pattern->slide, syntax->offset,
        "a pattern with SLIDE takes no NOT; leave SLIDE out, so that WITHIN bounds each match");
    StepMask sides[] = {steps_before(number), steps_after(number)};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        refuse_if(
            c, pattern->positive & sides[i] && !(required_steps(pattern) & sides[i]),
            syntax->offset,
            "this NOT has only optional steps on one side, so it has no fixed place; make one "
            "of them required, or write a rule for each case");
    }
    refuse_if(c, pattern_is_contiguous(pattern), syntax->offset,
              "CONTIGUOUS takes no NOT: it already lets no event of its streams come between");
}

static void check_policy(const Compiler *c, const Pattern *pattern, const PatternSyntax *syntax) {
    uint32_t offset = syntax->policy_offset;
    refuse_if(c, !syntax->within && !pattern_is_contiguous(pattern), syntax->offset,
              "this pattern needs WITHIN, or it would keep events for ever; add one such as WITHIN "
              "5 min, or WITHIN ALL for a recorded log");
    refuse_if(c, pattern_is_contiguous(pattern) && !pattern->is_ordered, offset,
              "CONTIGUOUS needs the steps in order; use SEQ, or another policy");
    refuse_if(c, pattern_selects_maximal(pattern) && !syntax->slide, offset,
              "PATHS and COMPLETE are decided when a window closes; add SLIDE after WITHIN");
    if (pattern_is_absence(pattern)) {
        refuse_if(c, pattern->within == TIME_NEVER, ARRAY_LAST(syntax->steps).offset,
                  "under WITHIN ALL an absence is never due; give WITHIN a duration");
        refuse_if(c, pattern->selection == SELECT_LATEST, offset,
                  "PER END cannot report an absence, whose deadline is set by its first event; use "
                  "PER START or ONCE");
    }
    refuse_if(c, syntax->slide && !pattern_selects_many(pattern), offset,
              "with SLIDE, each window gives its trends: use MATCH COMPLETE, PATHS or ALL, or "
              "leave SLIDE out");
    refuse_if(c, pattern_selects_maximal(pattern) && !pattern->is_ordered, offset,
              "PATHS and COMPLETE need the steps in order; use SEQ, or MATCH ALL");
}

void check_shape(Compiler *c, const Pattern *pattern, const PatternSyntax *syntax) {
    uint64_t counted = 0;
    for (uint32_t i = 0; i < pattern->steps.count; i++) {
        const Step *step = &pattern->steps.items[i];
        check_step(c, pattern, &syntax->steps.items[i], i);
        counted += step->most == UNBOUNDED ? step->least : step->most;
    }
    refuse_if(c, !required_steps(pattern), syntax->offset,
              "this pattern could match no event; it needs a step that is not negated or optional");
    if (counted > MAX_COUNTED_EVENTS) {
        source_fail(c->source, syntax->offset, "the counts of a pattern can add up to at most %d",
                    MAX_COUNTED_EVENTS);
    }
    check_policy(c, pattern, syntax);

    uint32_t last = last_step_of(pattern->positive);
    const Step *step = &pattern->steps.items[last];
    if (pattern->selection == SELECT_EARLIEST && step->most > MAX(step->least, 1)) {
        source_warn(c->source, syntax->steps.items[last].offset,
                    "under %s a repeated last step stops at its minimum of %u; for the whole run, "
                    "use MATCH CONTIGUOUS, or COMPLETE with SLIDE",
                    pattern->policy_name, step->least);
    }
}

void check_conjunct(Compiler *c, const Pattern *pattern, const Conjunct *conjunct,
                    uint32_t offset) {
    StepMask negated = conjunct->steps & pattern->negated;
    refuse_if(c, pattern_selects_maximal(pattern) && !conjunct_suits_paths(pattern, conjunct),
              offset,
              "under PATHS and COMPLETE a condition can join only two neighbours, such as s[i] and "
              "s[i-1], or a[last] and b[first]; move it to HAVING, or use MATCH ALL");
    refuse_if(c, negated & (negated - 1), offset,
              "a condition can name only one negated step; write one for each, joined by AND");
    for (uint32_t i = 0; i < conjunct->reference_count; i++) {
        Reference reference = conjunct->references[i];
        const Step *step = &pattern->steps.items[reference.step];
        refuse_if(c, reference.pick == PICK_PREVIOUS && step->most == 1, offset,
                  "[i-1] needs a repeated step; prev(s) is the event before, in whichever step");
        bool is_certain = step->least > 0 && !(PICK_BIT(reference.pick) & PICKS_BEHIND) &&
                          (step->most == 1 || reference.pick != PICK_EACH);
        refuse_if(c, negated && !is_certain, offset,
                  "a condition on a negated step can name only events that every match has: a "
                  "single step's, or [first] or [last] of a step that needs at least one");
    }
}
