/* ensue run */
#include "cli/cli.h"

const char run_help[] =
    "Usage: ensue run RULES [INPUT...] [OPTION...]\n"
    "\n"
    "Runs the rules over the inputs, merged by time, and prints their rows.\n"
    "RULES is a file, or -e 'text'. An INPUT is [NAME=]PATH, of a file or a folder of files,\n"
    "which may be in gzip or zstd; or - for standard input;\n"
    "or [NAME=]kafka://HOST:PORT/TOPIC, nats://HOST:PORT/SUBJECT or mqtt://HOST:PORT/TOPIC.\n"
    "\n"
    "Examples:\n"
    "  ensue run examples/break_in.ensue examples/auth.csv\n"
    "  ensue run -e \"FROM auth WHERE result = 'fail'\" examples/auth.csv --count\n"
    "  ensue run examples/unpaid.ensue examples/shop.jsonl --type type --until end\n"
    "\n"
    "Rules:\n"
    "  --set NAME=VALUE   define a constant, or override a CONST\n"
    "  --until TIME|end   at the end, move the clock on, so that absences fall due\n"
    "\n"
    "Inputs:\n"
    "  --type FIELD       the field that names each event's stream\n"
    "  --format F         csv, tsv, jsonl, json, xml or xes, by default from the name or "
    "contents;\n"
    "                     or for logs, logfmt, syslog, combined, zeek, w3c, cef, cri, auditd or "
    "text\n"
    "  --regex R          of text: its named groups are the fields\n"
    "  --record-start R   of text: a record has all lines up to the next that matches this regex\n"
    "  --encoding E       such as windows-1252; by default UTF-8, or UTF-16 with a byte order "
    "mark\n"
    "  --delimiter C      by default read off the header\n"
    "  --decimal M        point or comma; by default read off the numbers\n"
    "  --columns A,B      the names of the columns, for a file with no header\n"
    "  --records PATH     of XML: the elements that are events; by default the top-level ones;\n"
    "                     of JSON: the list of events, such as Records or data.items\n"
    "  --schema FILE      of XML: a DTD or XSD, for its entities and to skip more\n"
    "  --text A,B         fields that are never read as numbers\n"
    "  --time FIELD       or up to three, such as DATE,TIME; or row, or start for a roster;\n"
    "                     by default ts, time and the like\n"
    "  --time-format F    a strptime format, or excel; ISO 8601 and numbers need none\n"
    "  --time-unit U      of numbers: ns, us, ms, s, min, h or d; by default from their size\n"
    "  --tz ZONE          of times without an offset, and of the output; by default UTC\n"
    "  --year Y           of the first time, where times have none; by default the latest past "
    "one\n"
    "  --lateness D       hold events for this long, such as 30s, to put them in order\n"
    "  --sort             sort each input by time first, in TMPDIR if it is large\n"
    "  --rejects FILE     keep the records that are set aside, as JSON Lines\n"
    "  --strict           stop at the first such record\n"
    "\n"
    "Running live:\n"
    "  --follow           keep reading files as they grow, through rotation and truncation\n"
    "  --live             treat a pipe as live; --follow and brokers imply it\n"
    "  --idle D           after this much silence the clock moves on; by default 5s\n"
    "  --max-ahead D      set aside events dated further after the wall clock; by default 1h\n"
    "  --state DIR        save the state there, and go on from it; SIGHUP reloads the rules\n"
    "  --checkpoint D     how often it is saved; by default 5s\n"
    "  --metrics PORT     serve /metrics and /healthz on loopback, or on HOST:PORT\n"
    "  --broker-config F  a file with credentials and TLS settings\n"
    "\n"
    "Output:\n"
    "  -o FILE            write there, or to a broker; the extension picks the format\n"
    "  --to F             jsonl, csv, tsv, table or xml; by default a table on a terminal\n"
    "  --raw-csv          do not guard text that a spreadsheet would take for a formula\n"
    "  --emit A,B         print only the rows of these rules\n"
    "  --count            print only how many rows each rule has\n"
    "  --limit N          stop after N rows\n"
    "  --report FILE      also write a page of HTML with plots and funnels\n"
    "  --stats            print a summary on standard error\n"
    "  --max-memory SIZE  stop rather than grow past it; by default half of what there is\n"
    "  --threads N        the most threads to use\n"
    "  --shard WHEN       divide keys among them: always, never, or by default auto\n"
    "  --piece-memory S   the size of the pieces from which trends are listed; by default 8MB\n"
    "  --xml-without A,B  to measure them: unification, elimination, delay or reduction\n"
    "\n"
    "Exit status: 0 done, 1 failed, 2 bad rules or options, 3 done with records set aside.\n";

EnsueStatus run_command(CommandLine *line) {
    if (line->is_service) {
        return service_run(line);
    }
    double start = seconds_now();
    Job job;
    EnsueStatus status = job_open(&job, line, NULL);
    if (status == ENSUE_OK) {
        status = job_open_sink(&job, &job.rows, line->output_path ? line->output_path : "-");
    }
    if (status == ENSUE_OK && line->rejects_path) {
        status = job_open_sink(&job, &job.rejects, line->rejects_path);
    }
    if (status == ENSUE_OK) {
        status = output_close(&job.rows, line->output_path, job_run(&job));
        status = output_close(&job.rejects, line->rejects_path, status);
        status = line->report_path ? report_end(&job, status) : status;
    }
    if (is_done(status)) {
        print_summary(line, ensue_summary(job.engine), start);
    }
    job_close(&job);
    return status;
}
