/* The times at which the situation occurred, and how well detections agree with them. A
 * detection is right if a mark of its key follows by at least the lead and at most the
 * tolerance.
 *
 * Add the marks and call marks_sort before the rest. With m marks, marks_following takes O(log
 * m), and scoring d detections O(d log m + m). */
#ifndef TOOLS_LEARN_DATA_MARKS_H
#define TOOLS_LEARN_DATA_MARKS_H

#include "tools/learn/data/cells.h"
#include "tools/learn/learner.h"

#define NO_KEY UINT32_MAX

/* A mark or a detection. */
typedef struct Occurrence {
    Time time;
    uint32_t key;
} Occurrence;

typedef ARRAY(Occurrence) Occurrences;

typedef struct Marks {
    Occurrences all; /* by key, then by time, once sorted */
    Time lead, tolerance;
} Marks;

typedef struct MarkRange {
    uint32_t first, end;
} MarkRange;

/* Numbers keys from 0. With no cells the key is 0, and with a null one NO_KEY. */
uint32_t key_of_cells(Context *cx, Names *keys, const HistoryCell *cells, uint32_t count);

void marks_sort(Marks *marks);

/* The marks that make a detection right. */
MarkRange marks_following(const Marks *marks, Occurrence detection);

/* Counts the detections and the marks from `from` on; earlier ones can still be their partners.
 * If `is_found` is not null, it is told for each mark whether a detection was right about it. */
LearnScore marks_score(Context *cx, const Marks *marks, const Occurrences *detections, Time from,
                       bool *is_found);

#endif
