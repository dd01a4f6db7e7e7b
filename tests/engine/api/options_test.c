/* The table of options agrees with what the engine takes. */
#include "api_test.h"

void test_options(void) {
    const EnsueOption *option;
    for (size_t i = 0; (option = ensue_option_at(i)); i++) {
        const EnsueOption *first = ensue_option_named(option->name, ~0U);
        CHECK_SHOWING(first->kind == option->kind && !first->value == !option->value, option->name);
        CHECK_SHOWING(!(option->shown_by & ~option->taken_by) && !option->shown_by == !option->help,
                      option->name);
        Run run = {0};
        CHECK(create(&run));
        ensue_option(run.engine, option->name, option->value ? "1" : NULL);
        bool is_known = !strstr(ensue_message(run.engine), "there is no option");
        CHECK_SHOWING(is_known == (option->kind <= ENSUE_RUN_OPTION), option->name);
        stop(&run);
    }
    CHECK(ensue_option_named("max_within", ENSUE_LEARN) &&
          !ensue_option_named("max-within", ENSUE_SCORE));
    CHECK(ensue_time_unit("min") == 60 * SECOND && !ensue_time_unit("moon"));
}
