/* A file that is not in time order is sorted, though no option asks for that.
 *
 *   unchecked ─┬─▶ in order
 *              └─▶ sorting ─▶ (in a resumable run) read on, since the file may grow
 *
 * Unless the run is speculative, an unchecked file is checked before its next record is read. What
 * is checked and sorted is the rest of the file, which is all of it unless the run was resumed.
 * While that is being sorted, a checkpoint has the input as it was before, and how far it has got
 * since. A resumed run then sorts the very same bytes, and passes over what was done. */
#ifndef ENGINE_ORDER_FILE_ORDER_H
#define ENGINE_ORDER_FILE_ORDER_H

#include "engine/order/order_check.h"

/* The part of a file that is being sorted, in a resumable run. */
typedef struct SortedPart {
    Buffer start;    /* the input's checkpoint before it; empty if there is no such part */
    uint64_t offset; /* how many bytes the reader had been supplied by then */
    uint64_t length; /* if a run before this one has seen its end; else UINT64_MAX */
} SortedPart;

typedef struct FileOrder {
    bool is_unchecked, is_sorting;
    uint64_t late_line; /* of a record that an abandoned pass has found out of order; else 0 */
    OrderCheck *check;  /* or null */
    SortedPart part;
    uint64_t owed_bytes; /* by which the host has yet to go back, after a checkpoint was loaded */
} FileOrder;

/* Of all files together. */
typedef struct FileOrders {
    uint32_t unchecked_count, sorted_count;
} FileOrders;

void file_order_open(Input *input);
void file_order_settle(Input *input); /* it needs no check after all */

/* Before each read. False if it needs bytes. */
bool file_order_prepare(Input *input);

/* Checks the rest of the file, or all of it. Unless `goes_on`, the input is not read again. */
OrderVerdict file_order_check(Input *input, bool is_from_start, bool goes_on);

/* Whether the input is read further once all that was sorted has been run. The second says that it
 * has been, and returns the same. */
bool file_order_reads_on(const Input *input);
bool file_order_end_sorting(Input *input);

/* The most bytes that the input's reader may be supplied now. */
uint64_t file_order_room(const Input *input);

/* Returns whether that was all of the input's checkpoint. */
bool file_order_serialize(Input *input, Snapshot *s);

#endif
