/* What a listing is made of. */
#ifndef MATCH_TRENDS_PIECES_H
#define MATCH_TRENDS_PIECES_H

#include "match/trends/trends.h"
#include "match/trends/window.h"

#define ROOT UINT32_MAX
#define NO_ANCHOR UINT32_MAX

/* A piece is copied in whole blocks of events, since a loop over each would end unpredictably. */
enum { PIECE_BLOCK = 4 };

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

static inline size_t piece_room(uint32_t length) {
    return ((size_t)length + PIECE_BLOCK - 1) / PIECE_BLOCK * PIECE_BLOCK;
}

/* Makes room for its `length`. */
static inline void piece_allocate(Piece *piece, Arena *arena) {
    piece->events = ARENA_ARRAY(arena, StoredEvent *, piece_room(piece->length));
    piece->steps = ARENA_ARRAY(arena, uint8_t, piece_room(piece->length));
}

static inline size_t node_count(const TrendWindow *window) {
    return (size_t)window->event_count * window->state_count;
}

static inline const Pieces *built_for(const Listing *listing, uint32_t node) {
    return listing->built ? listing->built[node == ROOT ? node_count(listing->window) : node]
                          : NULL;
}

#endif
