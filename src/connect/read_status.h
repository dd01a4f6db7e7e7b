/* What a read from a file, a pipe or a broker can give. */
#ifndef CONNECT_READ_STATUS_H
#define CONNECT_READ_STATUS_H

typedef enum ReadStatus {
    READ_BYTES,
    READ_IDLE,           /* there is nothing now, and nothing is known to be on its way */
    READ_BEHIND,         /* there is nothing now, but a connection is down or a backlog is coming */
    READ_NEXT_FILE,      /* the bytes that follow are from the start of another file */
    READ_NEXT_AFTER_CUT, /* the same, and the last may have stopped inside a record */
    READ_LEFTOVER,       /* the unpacker has bytes to set aside, and the end comes next */
    READ_END,
    READ_FAILED,
} ReadStatus;

#endif
