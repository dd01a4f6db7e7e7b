/* What every module is handed in place of global state: memory, failure and notices.
 *
 * A failure does not return. It jumps to the trap that the API call set, and since every block
 * belongs to the context, destroying the context frees whatever was half built. */
#ifndef BASE_CONTEXT_H
#define BASE_CONTEXT_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOT_INLINE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum { MESSAGE_SIZE = 4096, SIZE_CLASS_STEP = 16, LARGEST_SMALL_BLOCK = 512 };

typedef enum Failure {
    FAILURE_NONE,
    FAILURE_RUNNING, /* input, output or a limit */
    FAILURE_USAGE,   /* the rules or the options */
    FAILURE_MEMORY,
    FAILURE_ENOUGH, /* no fault: nobody wants more rows */
} Failure;

/* See allocator/slabs.h. */
typedef struct Slabs {
    char *next; /* in the gap from which blocks are being cut */
    size_t room;
    struct SlabGap *gaps;
    struct HostBlock *all;
    size_t bytes, last_size;
    size_t longest_joined; /* free blocks up to this size may be joined ones, to be cut up */
    ptrdiff_t least_idle;  /* since they were last coalesced */
} Slabs;

/* The host's measure of the whole process, which has more than the blocks that are counted. */
typedef struct MemoryGauge {
    size_t (*spare)(void *user, size_t wanted); /* or null */
    void *user;
    _Atomic ptrdiff_t credit; /* how much may be taken before the host is asked again */
} MemoryGauge;

/* Sees each notice first, and says whether to give it. */
typedef struct NoticeFilter {
    bool (*admits)(void *owner, const char *message); /* or null */
    void *owner;
} NoticeFilter;

/* The first period in which some warning may be given again. It starts as 0. */
typedef uint32_t NoticeMark;

typedef struct Context {
    void *free_blocks[LARGEST_SMALL_BLOCK / SIZE_CLASS_STEP + 1];
    size_t used;             /* bytes in live blocks */
    _Atomic size_t reserved; /* bytes taken from the host, which is what `limit` bounds */
    _Atomic size_t peak;
    size_t limit;
    Slabs slabs;
    struct HostBlock *large_blocks;
    size_t large_bytes;
    size_t reviewed_at;      /* the least that was reserved since idle memory was looked for */
    _Atomic size_t headroom; /* above the limit, for work that soon gives it back */
    MemoryGauge gauge;
    struct Cleanup *cleanups;
    uint64_t hash_seed;
    uint32_t thread_count; /* that it may use, with its own */
    struct WorkerPool *pool;
    struct Context *root;   /* whose allocator and limit it uses; null if it is that one */
    struct Context *parent; /* which takes its failures while it has no trap */
    bool is_scope;          /* so it has its parent's threads */
    struct Context *scopes, *next_scope, **scope_link;

    void *user;
    void *(*reallocate)(void *user, void *block, size_t size);
    void (*notice)(void *user, const char *message);
    int (*read_file)(void *user, const char *path, void *sink,
                     int (*append)(void *sink, const char *bytes, size_t length));

    /* Of the root. A run that ends has only the period 0. */
    uint32_t notice_period;
    NoticeFilter notice_filter;

    jmp_buf *trap;
    Failure failure;
    char message[MESSAGE_SIZE];
} Context;

void context_init(Context *cx);
void context_destroy(Context *cx);

/* For work on another thread. It shares the parent's allocator and limit, and while it has no trap
 * its failures are the parent's. */
void context_init_child(Context *cx, Context *parent);

/* A child whose blocks can all be freed at once, long before its parent is destroyed. It sends its
 * notices where the parent does. */
Context *scope_create(Context *parent);
void scope_destroy(Context *scope);

/* The one whose limit and count of bytes it shares. */
static inline Context *payer_of(Context *cx) {
    return cx->root ? cx->root : cx;
}

/* Scopes are on their parent's thread, and any other child has a thread of its own. */
static inline Context *context_of_thread(Context *cx) {
    while (cx->is_scope) {
        cx = cx->parent;
    }
    return cx;
}

/* Has `release(object)` run when the context is destroyed: for what other libraries own. Returns
 * where to put the object, so that it can be made after the last thing that may fail. */
void **context_on_destroy(Context *cx, void (*release)(void *object));

__attribute__((noreturn)) void fail(Context *cx, Failure failure, const char *format, ...)
    PRINTF_LIKE(3, 4);
void notify(Context *cx, const char *format, ...) PRINTF_LIKE(2, 3);

/* For a warning that is given once in each period. The second takes it as given. */
static inline bool notice_may_be_due(const Context *cx, NoticeMark mark) {
    return mark <= (cx->root ? cx->root : cx)->notice_period;
}

bool notice_is_due(const Context *cx, NoticeMark *mark);

/* Fails the parent as the child has failed. */
__attribute__((noreturn)) void fail_upward(Context *child);

/* After an ATTEMPT that failed: hands the failure to the next trap. */
__attribute__((noreturn)) void fail_again(Context *cx);

/* Makes the call under a trap of its own. `cx->failure` then says how it went. Calls may nest. */
#define ATTEMPT(cx, call)                 \
    do {                                  \
        jmp_buf trap;                     \
        jmp_buf *outer_trap = (cx)->trap; \
        (cx)->trap = &trap;               \
        if (!setjmp(trap)) {              \
            call;                         \
            (cx)->failure = FAILURE_NONE; \
        }                                 \
        (cx)->trap = outer_trap;          \
    } while (0)

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
