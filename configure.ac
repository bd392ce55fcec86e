AC_PREREQ([2.69])
AC_INIT([isel], [0.1.0])
AC_CONFIG_SRCDIR([runtime/ir/opcode.def])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
LT_INIT
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
AM_CONDITIONAL([NATIVE], [test "$cross_compiling" != yes])

PKG_CHECK_MODULES([XML], [libxml-2.0 >= 2.9])
# The XML reader loads libxml2 when it is needed, by the name that linking would record.
isel_libs=$LIBS
LIBS="$XML_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_CALL([], [xmlInitParser])],
               [XML_SONAME=$($OBJDUMP -p conftest$EXEEXT | sed -n 's/^ *NEEDED *libxml2/libxml2/p')])
AS_IF([test -z "$XML_SONAME"], [AC_MSG_ERROR([isel needs libxml2 as a shared library])])
AC_SUBST([XML_SONAME])
LIBS=
AC_SEARCH_LIBS([dlopen], [dl])
AC_SUBST([DL_LIBS], [$LIBS])
LIBS=$isel_libs

AC_ARG_VAR([FLEX], [the flex scanner generator])
AC_ARG_VAR([BISON], [the bison parser generator])
AC_CHECK_PROGS([FLEX], [flex])
AC_CHECK_PROGS([BISON], [bison])
AS_IF([test -z "$FLEX" || test -z "$BISON"], [AC_MSG_ERROR([isel needs flex and bison])])

AC_ARG_VAR([ISEL_GEN], [an isel-gen that runs on the build machine, for a cross build])
AM_CONDITIONAL([OWN_GENERATOR], [test -z "$ISEL_GEN"])
AS_IF([test "$cross_compiling" = yes && test -z "$ISEL_GEN"],
      [AC_MSG_ERROR([a cross build needs ISEL_GEN set to a native isel-gen])])

AC_ARG_WITH([z3], [AS_HELP_STRING([--without-z3], [build isel-gen without --prove])])
AS_IF([test "$with_z3" != no],
      [PKG_CHECK_MODULES([Z3], [z3], [],
                         [AC_MSG_ERROR([isel-gen --prove needs Z3; or give --without-z3])])])
AM_CONDITIONAL([HAVE_Z3], [test "$with_z3" != no])

# Only the tests and the demonstration use what follows.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AS_IF([test "$have_cmocka" = no], [AC_MSG_WARN([no cmocka: make check will skip the unit tests])])
AC_ARG_VAR([PYTHON], [Python 3, for the tests])
AC_CHECK_PROGS([PYTHON], [python3], [python3])
AC_ARG_VAR([CLANG], [clang 14 or later, for the tests])
AC_ARG_VAR([LLD], [ld.lld, for the tests])
m4_define([ISEL_NEWEST_FIRST], [m4_for([version], [26], [14], [-1], [$1-version ])$1])
AC_PATH_PROGS([CLANG], ISEL_NEWEST_FIRST([clang]))
AC_PATH_PROGS([LLD], ISEL_NEWEST_FIRST([ld.lld]))
AC_PATH_PROG([XMLLINT], [xmllint])
AC_PATH_PROGS([QEMU_AARCH64], [qemu-aarch64 qemu-aarch64-static])
AC_PATH_PROGS([QEMU_ARM], [qemu-arm qemu-arm-static])
AC_PATH_PROGS([QEMU_HEXAGON], [qemu-hexagon qemu-hexagon-static])
AC_PATH_PROGS([QEMU_RISCV64], [qemu-riscv64 qemu-riscv64-static])

# The commands find these beside them until they are installed.
AC_CONFIG_COMMANDS([descriptions], [
    rm -rf descriptions && mkdir descriptions &&
    ln -s "$ac_abs_top_srcdir/tdesc/prelude" "$ac_abs_top_srcdir/targets" descriptions || exit])

AC_CONFIG_FILES([Makefile isel.pc isel-gen.pc tests/tools.ini])
AC_OUTPUT
