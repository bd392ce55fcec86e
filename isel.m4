# serial 1
#
# ISEL_CHECK([MINIMUM-VERSION], [ACTION-IF-FOUND], [ACTION-IF-NOT-FOUND])
#
# Finds isel with pkg-config, and substitutes ISEL_CFLAGS, ISEL_LIBS and ISEL_GEN, which is the
# isel-gen that writes tables for that library. Each may be given to configure instead, as a cross
# build must give ISEL_GEN. By default it is an error if isel is missing.
AC_DEFUN([ISEL_CHECK], [
AC_REQUIRE([PKG_PROG_PKG_CONFIG])
PKG_CHECK_MODULES([ISEL], [isel >= m4_default([$1], [0])], [isel_found=yes], [isel_found=no])
PKG_CHECK_VAR([ISEL_GEN], [isel], [isel_gen], [], [isel_found=no])
AS_IF([test "$isel_found" = yes], [m4_default([$2], [:])],
      [m4_default([$3], [AC_MSG_ERROR([isel m4_ifval([$1], [$1 or later ])was not found; set PKG_CONFIG_PATH])])])
])
