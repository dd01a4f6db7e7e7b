/* What a listing is made of. */
#ifndef MATCH_TRENDS_PIECES_H
#define MATCH_TRENDS_PIECES_H

#include "match/trends/trends.h"
#include "match/trends/window.h"

#define ROOT UINT32_MAX
#define NO_ANCHOR UINT32_MAX

typedef struct Piece {
    StoredEvent **events;
    uint8_t *steps;
    uint32_t length;
    uint32_t anchor; /* the node at which it stops, unless it ends a trend */
    uint64_t trend_count;
} Piece;

typedef struct Pieces {
    Piece *items;
    uint32_t count;
    uint32_t resume; /* the successor from which there may be more, or 0 */
    bool is_anchor;
} Pieces;

struct Listing {
    TrendWindow *window;
    const uint64_t *counts;
    uint64_t total;
    Pieces **built; /* for each node, and then for the root; null if there was no budget */
    bool is_whole;
};

static inline size_t node_count(const TrendWindow *window) {
    return (size_t)window->event_count * window->state_count;
}

static inline const Pieces *built_for(const Listing *listing, uint32_t node) {
    return listing->built ? listing->built[node == ROOT ? node_count(listing->window) : node]
                          : NULL;
}

#endif
