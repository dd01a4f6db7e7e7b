/* libcurl is loaded only when a run has a webhook. It needs some thirty other libraries, and
 * linking them would double the time that the command takes to start. */
#ifndef CONNECT_HTTP_CURL_LIBRARY_H
#define CONNECT_HTTP_CURL_LIBRARY_H

#include "connect/broker/broker.h"

#include <curl/curl.h>

#define CURL_CALLS(X) \
    X(global_init)    \
    X(easy_init)      \
    X(easy_setopt)    \
    X(easy_perform)   \
    X(easy_getinfo)   \
    X(easy_cleanup)   \
    X(easy_strerror) X(slist_append) X(slist_free_all) X(url) X(url_set) X(url_cleanup)

#define CURL_MEMBER(name) __typeof__(curl_##name) *(name);

typedef struct CurlLibrary {
    CURL_CALLS(CURL_MEMBER)
} CurlLibrary;

/* The first call is on the main thread. Null after a fault. */
const CurlLibrary *curl_library(BrokerFault *fault);

#endif
