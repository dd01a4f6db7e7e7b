#include "tools/report/page.h"

#include "base/utf8.h"

#include <stdio.h>

static const char style[] =
    ":root{color-scheme:light dark;--back:#fff;--ink:#1c2330;--dim:#5b6675;--line:#dde2e9;"
    "--panel:#f4f6f9;--alert:#c8321f;--c0:#1f6fc5;--c1:#c26a00;--c2:#13876a;--c3:#9450c4;"
    "--c4:#c2417f;--c5:#6d7a1a}\n"
    "@media(prefers-color-scheme:dark){:root{--back:#14181f;--ink:#e4e8ee;--dim:#9aa5b4;"
    "--line:#303846;--panel:#1e242e;--alert:#ff7b6b;--c0:#64aaf5;--c1:#f2ab4a;--c2:#4cc9a4;"
    "--c3:#c394ec;--c4:#f184b6;--c5:#bccb5c}}\n"
    "body{margin:0 auto;padding:20px 16px 40px;max-width:880px;background:var(--back);"
    "color:var(--ink);font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{font-size:22px;margin:0}h1 span,.dim,figcaption span{color:var(--dim);font-weight:400}\n"
    "h2{font-size:19px;margin:32px 0 6px;padding-top:14px;border-top:1px solid var(--line)}\n"
    "h3,figcaption,summary{font-size:15px;font-weight:600;margin:20px 0 6px}\n"
    "p{margin:6px 0}a{color:var(--c0)}summary{cursor:pointer}\n"
    "pre,.code td{font:13px/1.5 ui-monospace,monospace;white-space:pre-wrap}\n"
    "pre,.finding{background:var(--panel);padding:10px 12px;border-radius:6px}\n"
    ".finding{border-left:3px solid var(--alert);margin:12px 0}\n"
    ".figures{display:flex;flex-wrap:wrap;gap:6px 28px;margin:12px 0;color:var(--dim)}\n"
    ".figures b{display:block;font-size:22px;color:var(--ink)}\n"
    "table{border-collapse:collapse;width:100%}.wide{overflow-x:auto}\n"
    ".wide td,.wide th{overflow-wrap:break-word}.long{min-width:22em}.code "
    ".time{white-space:nowrap}\n"
    "td,th{padding:2px 12px 2px 0;text-align:left;vertical-align:baseline}\n"
    "th{color:var(--dim);font-weight:400;border-bottom:1px solid "
    "var(--line);overflow-wrap:normal}\n"
    ".n,td.n{text-align:right;white-space:nowrap;width:1%;font-variant-numeric:tabular-nums}\n"
    "td.label{color:var(--dim);width:1%;overflow-wrap:normal;white-space:nowrap}\n"
    ".part .words{padding-left:16px}td{white-space:pre-wrap}.whole "
    "td{padding-top:7px;font-weight:600}\n"
    ".bar{width:30%;padding-right:0}.bar svg{width:100%;height:10px}\n"
    "figure{margin:0}svg{display:block;overflow:visible}\n"
    ".plot{padding:8px 10px 24px 50px}.plot>svg,.match svg{width:100%}\n"
    ".match{padding:0 10px 6px 8px;font-size:13px}\n"
    "text{fill:var(--dim);font-size:12px}.grid{stroke:var(--line)}\n"
    "rect,circle,.band{fill:currentColor}circle{stroke:var(--back)}\n"
    "path{stroke:currentColor;stroke-width:1.5;fill:none;stroke-linejoin:round;"
    "stroke-linecap:round;vector-effect:non-scaling-stroke}\n"
    ".band{fill-opacity:.45;stroke-width:1}.bars{fill:currentColor;stroke:none}\n"
    ".limit{stroke-dasharray:5 4}.faint{opacity:.16;stroke-width:1}\n"
    ".bold{stroke-width:3.5}.hollow{fill:var(--back);stroke:var(--ink);stroke-width:1.5}\n"
    ".ring{fill:none;stroke:var(--ink);stroke-width:2.5}.span{stroke:var(--dim)}.alert{color:var(--"
    "alert)}.ink{color:var(--ink)}\n"
    ".c0{color:var(--c0)}.c1{color:var(--c1)}.c2{color:var(--c2)}.c3{color:var(--c3)}"
    ".c4{color:var(--c4)}.c5{color:var(--c5)}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:0 16px;margin-bottom:6px;font-size:13px}\n"
    ".legend i{display:inline-block;width:14px;margin-right:6px;vertical-align:middle;"
    "border-top:3px solid}.legend .limit{border-top:2px dashed}\n"
    ".legend .dot,.legend .hollow{width:9px;height:9px;border:0;border-radius:50%;"
    "background:currentColor}.legend .hollow{background:none;border:1.5px solid}\n"
    "@media(max-width:520px){.minor{display:none}.bar{width:18%}td.label{white-space:normal}}\n";

Page page_make(Evaluator *ev) {
    return (Page){buffer_make(ev->cx), ev, buffer_make(ev->cx)};
}

void page_text(Page *page, const char *text) {
    static const char marks[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    for (Text rest = text_of(text); rest.length > 0;) {
        char escape[8];
        uint32_t code;
        const char *mark = strchr(marks, *rest.bytes);
        size_t length = *rest.bytes == '\n' ? 0 : text_escape_control(rest, escape);
        if (mark || length > 0) {
            say(&page->html, mark ? entities[mark - marks] : escape);
        } else {
            length = utf8_decode(rest, &code);
            buffer_append(&page->html, (Text){rest.bytes, length});
        }
        rest = text_after(rest, MAX(length, 1));
    }
}

void page_words(Page *page) {
    page_text(page, buffer_string(&page->words));
    page->words.length = 0;
}

void page_element(Page *page, const char *opening, const char *text) {
    page_add(page, "<%s>", opening);
    page_text(page, text);
    page_add(page, "</%.*s>", (int)strcspn(opening, " "), opening);
}

void page_open(Page *page, const char *kind, const char *subject) {
    Shown shown = text_shown(text_of(subject));
    page_add(page,
             "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
             "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" "
             "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
             "<title>ensue %s ",
             kind);
    page_text(page, shown.string);
    page_add(page, "</title>\n<style>\n%s</style></head>\n<body><h1><span>ensue %s</span> ", style,
             kind);
    page_text(page, shown.string);
    page_add(page, "</h1>\n");
}

const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *page_close(Page *page) {
    page_add(page, "</body></html>\n");
    return buffer_string(&page->html);
}

void page_figure(Page *page, const char *figure, const char *caption) {
    page_add(page, "<div>");
    page_element(page, "b", figure);
    page_text(page, caption);
    page_add(page, "</div>");
}

void page_bar(Page *page, double share, const char *class_name) {
    page_add(page,
             "<td class=\"bar\"><svg aria-hidden=\"true\"><rect class=\"%s\" height=\"10\" "
             "rx=\"2\" width=\"%.1f%%\"/></svg></td>",
             class_name, share > 0 ? fmin(fmax(100 * share, 0.8), 100) : 0);
}

Shown number_shown(double number) {
    Shown shown;
    bool is_whole = fabs(number) >= 1e4 && fabs(number) < 1e9;
    snprintf(shown.string, sizeof shown.string, is_whole ? "%.0f" : "%.4g", number + 0.0);
    return shown;
}
