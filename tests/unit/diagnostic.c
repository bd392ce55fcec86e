/* Sources, messages and guards. */
#include "tests/unit/fixture.h"

static const char *report_at(Fixture *fixture, const char *text, uint32_t offset)
{
    Source source = diagnostics_add_source(&fixture->diagnostics, "in.ll", string_of(text));
    fixture->diagnostics.messages.length = 0;
    diagnostics_report(&fixture->diagnostics, SEVERITY_ERROR, source.start + offset, "bad");
    return diagnostics_text(&fixture->diagnostics);
}

static void a_message_shows_its_line_and_a_caret(void **state)
{
    assert_string_equal(report_at(*state, "one\n\ttwo three\nfour", 9),
                        "in.ll:2:6: error: bad\n\ttwo three\n\t    ^\n");
    assert_string_equal(report_at(*state, "end", 3), "in.ll:1:4: error: bad\nend\n   ^\n");
}

static void a_byte_order_mark_and_crlf_change_nothing(void **state)
{
    assert_string_equal(report_at(*state, "\xef\xbb\xbfx\r\ny z\r\n", 5),
                        "in.ll:2:3: error: bad\ny z\n  ^\n");
}

static void quoted_input_keeps_utf8_and_loses_control_bytes(void **state)
{
    assert_string_equal(report_at(*state, "\xc3\xa9\x1b\xffx", 4),
                        "in.ll:1:5: error: bad\n\xc3\xa9??x\n   ^\n");
}

static void a_long_line_is_clipped_around_the_caret(void **state)
{
    Fixture *fixture = *state;
    const char *line = string_format(&fixture->arena, "%50000s%50000s", "here", "");
    const char *message = report_at(fixture, line, 49996);
    assert_non_null(strstr(message, "here"));
    assert_in_range(strlen(message), 1, 500);
}

static void add_utf16_source(void *fixture)
{
    diagnostics_add_source(&((Fixture *)fixture)->diagnostics, "in.ll", (String){"\xff\xfex\0", 4});
}

static void read_folder(void *fixture)
{
    diagnostics_read_source(&((Fixture *)fixture)->diagnostics, ".", NO_LOCATION);
}

static void an_unusable_source_is_refused_with_the_cause(void **state)
{
    assert_fails(*state, add_utf16_source, "UTF-16");
    assert_fails(*state, read_folder, "cannot read '.'");
}

static void report_endlessly(void *fixture)
{
    for (;;)
        diagnostics_report(&((Fixture *)fixture)->diagnostics, SEVERITY_ERROR, NO_LOCATION, "bad");
}

static void errors_stop_at_their_limit(void **state)
{
    assert_fails(*state, report_endlessly, "too many errors");
    assert_int_equal(((Fixture *)*state)->diagnostics.error_count, DIAGNOSTIC_ERROR_LIMIT);
}

static void fail_at_once(void *diagnostics)
{
    diagnostics_fail(diagnostics, NO_LOCATION, "inner");
}

static void fail_after_inner_failure(void *fixture)
{
    Diagnostics *diagnostics = &((Fixture *)fixture)->diagnostics;
    assert_false(diagnostics_guard(diagnostics, fail_at_once, diagnostics));
    diagnostics_fail(diagnostics, NO_LOCATION, "outer");
}

static void a_failure_unwinds_to_the_innermost_guard(void **state)
{
    assert_fails(*state, fail_after_inner_failure, "error: inner\nerror: outer\n");
}

static void warn(void *diagnostics)
{
    diagnostics_report(diagnostics, SEVERITY_WARNING, NO_LOCATION, "odd");
}

static void a_warning_is_no_failure(void **state)
{
    Diagnostics *diagnostics = &((Fixture *)*state)->diagnostics;
    assert_true(diagnostics_guard(diagnostics, warn, diagnostics));
    assert_string_equal(diagnostics_text(diagnostics), "warning: odd\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_message_shows_its_line_and_a_caret),
        FIXTURE_TEST(a_byte_order_mark_and_crlf_change_nothing),
        FIXTURE_TEST(quoted_input_keeps_utf8_and_loses_control_bytes),
        FIXTURE_TEST(a_long_line_is_clipped_around_the_caret),
        FIXTURE_TEST(an_unusable_source_is_refused_with_the_cause),
        FIXTURE_TEST(errors_stop_at_their_limit),
        FIXTURE_TEST(a_failure_unwinds_to_the_innermost_guard),
        FIXTURE_TEST(a_warning_is_no_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
