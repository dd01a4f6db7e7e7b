/* Parses on other threads while the rules run on this one.
 *
 *   unread bytes:  | slice | slice | slice | slice | ... | tail |      Each ends at a line's end.
 *   slots:           taken   done    busy    busy
 *
 * Each slot has a copy of the reader, which makes one batch of a slice on the guess that a record
 * starts there. The batch is taken only if the slice before did end there, and the copy met nothing
 * new: no fault, no warning and no unknown field. Any other slice, such as one that starts inside a
 * quoted cell, is parsed again by the reader itself. So threads change no row and no message. */
#ifndef FORMATS_READ_AHEAD_H
#define FORMATS_READ_AHEAD_H

#include "formats/reader.h"

/* Less is not worth waking a thread for. */
enum { MIN_READ_AHEAD = 256 << 10 };

/* When bytes have just been supplied, to a reader whose kind can be split. */
void read_ahead_begin(Reader *reader);

/* In place of reader_fill. No thread is still at work once it has given false. */
bool read_ahead_fill(Reader *reader);

#endif
