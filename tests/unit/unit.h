/* cmocka, after the headers that it needs. */
#ifndef ISEL_TESTS_UNIT_H
#define ISEL_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
