/* The years of a series of times that are written without them, as syslog's are. */
#ifndef TIME_RUNNING_YEAR_H
#define TIME_RUNNING_YEAR_H

#include "time/time.h"

/* Where in the calendar the series has got to. Each Time is 0 while there is none. */
typedef struct RunningYear {
    int year;       /* 0 until it is known */
    int month;      /* of the last time, or 0 before the first */
    Time last;      /* the wall clock's last reading */
    Time step;      /* how far that was from the one before it */
    Time left;      /* where the series was before a leap, which may yet prove to be a stray's */
    Time landed;    /* where that leap took it; without `left`, where it is yet to take it */
    bool is_sorted; /* so a time that is too far ahead costs no other its place */
} RunningYear;

/* Gives `date` its year, and moves the series on. The date must exist in a leap year. */
void running_year_supply(RunningYear *series, Date *date, Time clock);

/* Whether the last time is one that an unset clock shows in the Americas. */
bool running_year_is_at_eve(const RunningYear *series);

static inline bool running_years_are_equal(const RunningYear *a, const RunningYear *b) {
    return a->year == b->year && a->month == b->month && a->last == b->last && a->step == b->step &&
           a->left == b->left && a->landed == b->landed && a->is_sorted == b->is_sorted;
}

#endif
