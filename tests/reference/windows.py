"""Cuts sliding and hopping windows out of a key's rows."""


def sliding(history, size, offset):
    """The rows of `OVER size OFFSET offset` for the last of `history`, or None if too few."""
    now = history[-1].time
    if offset and offset.counts_rows:
        history = history[:max(0, len(history) - offset.amount)]
    elif offset:
        now -= offset.amount
        history = [row for row in history if row.time <= now]
    if size.counts_rows:
        return history[-size.amount:] if len(history) >= size.amount else None
    return [row for row in history if row.time > now - size.amount]


def hopping(rows, within, slide, last_start):
    """Yields (start, rows) for each window from the first to end after the first row."""
    def moment(row):
        return row.time - 0.5 if row.ends_window else row.time

    first_start = int((moment(rows[0]) - within) // slide + 1) * slide
    for start in range(first_start, last_start + 1, slide):
        yield start, [row for row in rows if start <= moment(row) < start + within]
