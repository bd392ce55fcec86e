/* The part of a test program that runs the tests and compares. */
#ifndef ISEL_GEN_EXERCISE_DRIVER_H
#define ISEL_GEN_EXERCISE_DRIVER_H

#include "runtime/support/text.h"

/* What follows the function's address in a row of @isel_tests. The first four are places in
 * @isel_test_data. A null function ends the table. */
typedef enum TestField {
    TEST_NAME,
    TEST_AREAS,
    TEST_EXPECTED,
    TEST_DEFINED,
    TEST_CASE_COUNT,
    TEST_AREA_SIZE,
    TEST_CHECKED_START,
    TEST_CHECKED_SIZE,
    TEST_FIELD_COUNT
} TestField;

/* IR that declares those two, @isel_test_area and @isel_test_elsewhere, which nothing defines. It
 * calls nothing but `putchar`. */
void write_driver(Text *text, bool traces);

#endif
