/* A page as it is written. Markup goes in through page_add, and all else through page_text. */
#ifndef TOOLS_REPORT_PAGE_H
#define TOOLS_REPORT_PAGE_H

#include "ensue.h"
#include "tools/explain/words.h"

enum { SERIES_COLOURS = 6 };

typedef struct Page {
    Buffer html;
    Evaluator *ev;
    Buffer words; /* not yet escaped */
} Page;

Page page_make(Evaluator *ev);
void page_open(Page *page, const char *kind, const char *subject);
const char *file_name_of(const char *path);
const char *page_close(Page *page);

#define page_add(page, ...) buffer_format(&(page)->html, __VA_ARGS__)
void page_text(Page *page, const char *text);
void page_words(Page *page); /* moves `words` to the page */

/* `opening` is a tag's name, perhaps with attributes. */
void page_element(Page *page, const char *opening, const char *text);
void page_figure(Page *page, const char *figure, const char *caption); /* in a div of "figures" */

/* A table cell with a bar in it; `share` is from 0 to 1. */
void page_bar(Page *page, double share, const char *class_name);

/* Four digits or so. */
Shown number_shown(double number);
#define NUMBER(number) (number_shown(number).string)

#endif
