#include "connect/http/curl_library.h"

#include "connect/broker/broker_fault.h"

#include <dlfcn.h>

#define CURL_LOAD(name) \
    is_whole &= (library.name = (__typeof__(library.name))dlsym(handle, "curl_" #name)) != NULL;

const CurlLibrary *curl_library(BrokerFault *fault) {
    static CurlLibrary library;
    static bool is_loaded;
    if (is_loaded) {
        return &library;
    }
    void *handle = dlopen("libcurl.so.4", RTLD_NOW);
    bool is_whole = handle;
    if (handle) {
        CURL_CALLS(CURL_LOAD)
    }
    if (!is_whole) {
        const char *why = dlerror();
        fault_of_running(fault, "webhooks need libcurl 7.66 or later: %s",
                         why ? why : "this one is older");
        return NULL;
    }
    CURLcode code = library.global_init(CURL_GLOBAL_DEFAULT);
    is_loaded = code == CURLE_OK ||
                fault_of_running(fault, "cannot start libcurl: %s", library.easy_strerror(code));
    return is_loaded ? &library : NULL;
}
