/* ensue score */
#include "base/digits.h"
#include "cli/learning.h"

const char score_help[] =
    "Usage: ensue score RULES INPUT... (--target STREAM | --label EXPR) [OPTION...]\n"
    "\n"
    "Runs the rules over a history with marks of when a situation occurred, and prints the\n"
    "precision, recall and F1 of all printed rules together. RULES is a file, or -e 'text'.\n"
    "\n"
    "Examples:\n"
    "  ensue score examples/learning/fire.ensue examples/learning/building.csv --target fire\n"
    "  ensue score -e \"FROM login WHERE result = 'fail'\" examples/learning/logins.csv \\\n"
    "      --label 'locked = 1'\n"
    "\n"
    "Marks:\n"
    "  --target STREAM    the events of this stream\n"
    "  --label EXPR       or those for which this is true\n"
    "  --by FIELD         the key, which a detection and its mark share; A,B for several\n"
    "  --lead D           a mark must follow a detection by at least this long; by default 0\n"
    "  --tolerance D      and by at most this long; by default 0\n"
    "  --from TIME        count only the detections and the marks from then on\n"
    "\n"
    "It also takes -o, --stats, --set, --emit, --until, --max-memory, and the input options of\n"
    "'ensue run'.\n";

static Shown digits_shown(double real) {
    Shown shown = {""};
    digits_of_real(real, shown.string);
    return shown;
}

static EnsueStatus write_score(const Learning *learning, LearnScore score, double start) {
    char text[MESSAGE_SIZE];
    snprintf(text, sizeof text,
             "{\"precision\":%s,\"recall\":%s,\"f1\":%s,\"detections\":%llu,\"marks\":%llu}\n",
             digits_shown(score.precision).string, digits_shown(score.recall).string,
             digits_shown(score.f1).string, (unsigned long long)score.detections,
             (unsigned long long)score.marks);
    EnsueStatus status = learning_write(learning, text);
    if (status == ENSUE_OK) {
        snprintf(text, sizeof text,
                 "%llu of %llu detections were right, and %llu of %llu marks found",
                 (unsigned long long)score.right, (unsigned long long)score.detections,
                 (unsigned long long)score.found, (unsigned long long)score.marks);
        print_summary(&learning->line, text, start);
    }
    return status;
}

EnsueStatus score_command(CommandLine *line) {
    double start = seconds_now();
    Learning learning;
    EnsueStatus read = learning_read(&learning, line, PURPOSE_SCORE);
    EnsueStatus status = read;
    if (is_done(read)) {
        LearnScore score;
        status = learner_score(learning.learner, &score);
        status = status == ENSUE_OK ? write_score(&learning, score, start)
                                    : learning_checked(&learning, status);
    }
    learning_close(&learning);
    return status == ENSUE_OK ? read : status;
}
