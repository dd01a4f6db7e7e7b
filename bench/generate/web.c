/* A web log, in which 2,000,000 rows span a day. Both formats hold the same events for the same
 * arguments, and no two events have the same time. */
#include "generate.h"

#include <stdbool.h>
#include <string.h>
#include <time.h>

enum { USERS = 20000, ADDRESSES_PER_USER = 3, MAX_STEP_MS = 85, ITEMS = 5000, MAX_BYTES = 50000 };

#define PICK(state, choices) (choices)[random_below(state, sizeof(choices) / sizeof *(choices))]

/* A choice that is repeated is that much more likely. */
static const char *const hosts[] = {"web-1", "web-2", "web-3", "api-1", "api-2"};
static const char *const actions[] = {"view",   "view", "view", "view",  "search",
                                      "search", "cart", "buy",  "login", "logout"};
static const char *const folders[] = {"/products",      "/products",    "/api/v2/orders",
                                      "/static/assets", "/Admin/Users", "/account/settings",
                                      "/blog/archive",  "/wp-admin"};
static const char *const endings[] = {"", "", ".html", ".html", ".json", ".js", ".png", ".php"};
static const int successes[] = {200, 200, 200, 200, 200, 200, 302, 304};
static const int failures[] = {401, 403, 404, 404, 500, 503};

static const char csv_row[] =
    "%s.%03lldZ,user%07lld@example.com,10.%u.%u.%u,%s,%s,%s/%lld%s,%d,%lld.%lld,%lld\n";
static const char json_row[] =
    "{\"ts\":\"%s.%03lldZ\",\"user\":{\"name\":\"user%07lld@example.com\",\"ip\":\"10.%u.%u.%u\"},"
    "\"host\":\"%s\",\"action\":\"%s\",\"http\":{\"path\":\"%s/%lld%s\",\"status\":%d,"
    "\"latency\":%lld.%lld,\"bytes\":%lld}}\n";

/* The cube of a uniform share: a tenth of the users have nearly half of the rows. */
static long long skewed_user(uint64_t *state) {
    long long share = random_below(state, 1 << 16);
    return share * share * share * USERS >> 48;
}

/* From 5 to 200 ms, and for one request in fifty up to 3 s. */
static long long latency_in_tenths(uint64_t *state) {
    return 50 + random_below(state, random_below(state, 50) == 0 ? 30000 : 1950);
}

static void print_row(uint64_t *state, long long ms, bool csv) {
    char second[sizeof "2023-11-14T00:00:00"];
    strftime(second, sizeof second, "%Y-%m-%dT%H:%M:%S", gmtime(&(time_t){ms / 1000}));
    long long user = skewed_user(state);
    uint64_t device =
        (uint64_t)(user * ADDRESSES_PER_USER + random_below(state, ADDRESSES_PER_USER));
    unsigned ip = (unsigned)random_bits(&device);
    /* Drawn one by one, since C leaves the order of a call's arguments open. */
    const char *host = PICK(state, hosts);
    const char *action = PICK(state, actions);
    const char *folder = PICK(state, folders);
    long long item = random_below(state, ITEMS);
    const char *ending = PICK(state, endings);
    int status = random_below(state, 10) == 0 ? PICK(state, failures) : PICK(state, successes);
    long long latency = latency_in_tenths(state);
    long long bytes = random_below(state, MAX_BYTES);
    printf(csv ? csv_row : json_row, second, ms % 1000, user, ip >> 16 & 255, ip >> 8 & 255,
           ip & 255, host, action, folder, item, ending, status, latency / 10, latency % 10, bytes);
}

int main(int argc, char **argv) {
    if (argc != 4 || (strcmp(argv[3], "csv") != 0 && strcmp(argv[3], "jsonl") != 0)) {
        fputs("usage: generate-web SEED ROWS csv|jsonl\n", stderr);
        return 2;
    }
    uint64_t state = (uint64_t)positive_argument(argv[1]);
    long long rows = positive_argument(argv[2]);
    bool csv = strcmp(argv[3], "csv") == 0;

    if (csv)
        puts("ts,user,ip,host,action,path,status,latency,bytes");
    for (long long row = 0, ms = START_MS; row < rows; row++) {
        ms += 1 + random_below(&state, MAX_STEP_MS);
        print_row(&state, ms, csv);
    }
    return finish_output();
}
