/* One address in use, with the thread that talks to its broker.
 *
 *     main thread ── broker.h ──▶ sources or sink ◀── broker_adapter.h ── the link's thread
 *
 * The thread reports how the connection fares. The link turns that into one notice for each loss
 * and one for each return, and keeps the first fault for the main thread to find. */
#ifndef CONNECT_BROKER_BROKER_LINK_H
#define CONNECT_BROKER_BROKER_LINK_H

#include "connect/background.h"
#include "connect/broker/broker_address.h"
#include "connect/broker/broker_settings.h"
#include "connect/broker/message_form.h"

enum {
    LINK_TICK_MS = 100,     /* the longest that a thread waits without looking at the link */
    LINK_PROBE_MS = 250,    /* between the signs of life that a silent source asks for */
    LINK_TIMEOUT_MS = 10000 /* for an answer from the broker */
};

typedef enum LinkState { LINK_NEW, LINK_UP, LINK_DOWN, LINK_FAILED } LinkState;

typedef struct BrokerLink {
    /* These do not change once the thread runs. */
    const struct BrokerAdapter *adapter;
    BrokerAddress address;
    BrokerSettings settings;
    MessageForm form; /* of a sink */
    char *url;        /* of a webhook, with its secrets; or null */
    bool keeps_refused_rows;
    Shown shown;
    char *identity;           /* or null */
    int state_folder;         /* if there is an identity */
    unsigned duplicate_count; /* how many links with this address were open before it */
    bool is_raw;
    void (*notice)(const char *message);
    bool (*is_stopping)(void);
    void (*on_change)(struct BrokerLink *link); /* of the state, with the lock held; or null */

    /* The main thread's. */
    struct BrokerLink *next_open;
    pthread_t thread;
    bool has_thread;
    size_t opened_count, started_count, closed_count;

    /* The thread's. */
    _Atomic bool was_ever_up;
    unsigned failed_tries;
    size_t host_turn;

    /* The lock also guards the queues of the sources or the sink. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    BrokerSource **sources;
    _Atomic size_t source_count; /* which only the link's thread adds to, once that runs */
    LinkState state;
    BrokerFault fault;
    bool is_closing, is_woken;
} BrokerLink;

/* For the main thread. */
BrokerLink *link_open(const BrokerSetup *setup, bool is_sink, BrokerFault *fault);
bool link_start(BrokerLink *link, void *(*work)(void *argument), void *argument,
                BrokerFault *fault);
void link_free(BrokerLink *link);

/* Ends the thread. False if that is stuck in a call, and all that it uses must be left to it. */
bool link_stop(BrokerLink *link);

/* For the link's thread. */
bool link_is_running(BrokerLink *link); /* it has not failed, and is not being closed */
bool link_has_failed(BrokerLink *link);
void link_set_state(BrokerLink *link, LinkState state); /* up or down, with no notice */
bool link_is_up(BrokerLink *link);
void link_up(BrokerLink *link);
void link_down(BrokerLink *link, const char *why);
void link_fail(BrokerLink *link, const char *format, ...) PRINTF_LIKE(2, 3);
void link_refuse(BrokerLink *link, const char *format, ...)
    PRINTF_LIKE(2, 3); /* a fault of usage */
void link_notice(const BrokerLink *link, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The host to try, and its port. */
Host link_host(const BrokerLink *link);

/* Waits, longer after each try that failed, and turns to the next host. */
void link_back_off(BrokerLink *link);
void link_pause_until(BrokerLink *link, int64_t deadline); /* or until it stops running */

/* Waits for at most a tick, or until any thread has woken the link. */
void link_sleep(BrokerLink *link);
void link_wake(BrokerLink *link);

uint64_t random_number(void);

#endif
