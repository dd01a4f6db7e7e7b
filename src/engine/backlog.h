/* What the host has pushed into an input, and the merge has not asked for yet. */
#ifndef ENGINE_BACKLOG_H
#define ENGINE_BACKLOG_H

#include "engine/engine.h"
#include "formats/arrow/typed_reader.h"

typedef enum ParcelKind { PARCEL_BYTES, PARCEL_EVENTS, PARCEL_TIME, PARCEL_END_OF_FILE } ParcelKind;

typedef struct Parcel {
    ParcelKind kind;
    Text bytes;
    TypedEvents events;
    Time time; /* that the clock may move to */
    bool is_supplied;
    Arena arena;
    struct ArrowSchema schema;
    struct ArrowArray array;
} Parcel;

typedef struct Backlog {
    QUEUE(Parcel *) parcels;
    bool has_bytes, has_events; /* ever */
    bool has_ended;
} Backlog;

Backlog *backlog_of(Input *input);

/* An empty parcel, at the end. */
Parcel *backlog_add(Input *input, ParcelKind kind);

/* Gives an input that waits for more whatever comes next. False if there is nothing. */
bool backlog_serve(Input *input);

#endif
