/* Counts the nodes that paths find in a file of issues, with libxml2's XPath. */
#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_DOCUMENT = 1 << 20, MAX_PATHS = 1000 };

int main(int argc, char **argv) {
    FILE *file = argc > 2 && argc < MAX_PATHS ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fputs("usage: reference-xpath FILE PATH...\n", stderr);
        return 2;
    }
    static char text[LONGEST_DOCUMENT];
    static xmlXPathCompExpr *paths[MAX_PATHS];
    for (int i = 2; i < argc; i++)
        paths[i] = xmlXPathCompile((const xmlChar *)argv[i]);
    long long count = 0;
    for (int length = 0; fgets(text + length, LONGEST_DOCUMENT - length, file);) {
        int is_last_line = strcmp(text + length, "</issue>\n") == 0;
        length += (int)strlen(text + length);
        if (!is_last_line)
            continue;
        xmlDoc *document = xmlReadMemory(text, length, NULL, NULL, 0);
        xmlXPathContext *context = xmlXPathNewContext(document);
        for (int i = 2; i < argc; i++) {
            xmlXPathObject *found = xmlXPathCompiledEval(paths[i], context);
            count += xmlXPathNodeSetGetLength(found->nodesetval);
            xmlXPathFreeObject(found);
        }
        xmlXPathFreeContext(context);
        xmlFreeDoc(document);
        length = 0;
    }
    fclose(file);
    printf("%lld\n", count);
    return 0;
}
