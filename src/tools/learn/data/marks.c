#include "tools/learn/data/marks.h"

uint32_t key_of_cells(Context *cx, Names *keys, const HistoryCell *cells, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (cells[i] == NULL_CELL) {
            return NO_KEY;
        }
    }
    return count == 0 ? 0 : names_add(cx, keys, (Text){(const char *)cells, count * sizeof *cells});
}

static int occurrence_order(const void *left, const void *right) {
    const Occurrence *a = left;
    const Occurrence *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->time, b->time);
}

void marks_sort(Marks *marks) {
    ARRAY_SORT(marks->all, occurrence_order);
}

static uint32_t first_not_before(const Marks *marks, Occurrence wanted) {
    uint32_t low = 0;
    for (uint32_t high = marks->all.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (occurrence_order(&marks->all.items[middle], &wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

MarkRange marks_following(const Marks *marks, Occurrence detection) {
    if (detection.key == NO_KEY) {
        return (MarkRange){0, 0};
    }
    Time earliest = time_plus(detection.time, marks->lead);
    Time too_late = time_plus(time_plus(detection.time, marks->tolerance), 1);
    return (MarkRange){first_not_before(marks, (Occurrence){earliest, detection.key}),
                       first_not_before(marks, (Occurrence){too_late, detection.key})};
}

LearnScore marks_score(Context *cx, const Marks *marks, const Occurrences *detections, Time from,
                       bool *is_found) {
    LearnScore score = {0};
    /* How many more detections are right about each mark than about the one before it. */
    int64_t *rises = NEW_ARRAY(cx, int64_t, (size_t)marks->all.count + 1);
    EACH (detection, *detections) {
        MarkRange range = marks_following(marks, *detection);
        rises[range.first]++;
        rises[range.end]--;
        score.detections += detection->time >= from;
        score.right += detection->time >= from && range.first < range.end;
    }
    int64_t partners = 0;
    for (uint32_t i = 0; i < marks->all.count; i++) {
        partners += rises[i];
        score.marks += marks->all.items[i].time >= from;
        score.found += marks->all.items[i].time >= from && partners > 0;
        if (is_found) {
            is_found[i] = partners > 0;
        }
    }
    FREE_ARRAY(cx, rises, (size_t)marks->all.count + 1);
    score.precision = (double)score.right / (double)MAX(score.detections, 1);
    score.recall = (double)score.found / (double)MAX(score.marks, 1);
    double sum = score.precision + score.recall;
    score.f1 = sum > 0 ? 2 * score.precision * score.recall / sum : 0;
    return score;
}
