AC_INIT([rasterd], [0.1.0])
AC_CONFIG_SRCDIR([engine/engine.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O3 -g}"
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AM_CONDITIONAL([WERROR], [test "x$enable_werror" = xyes])

AC_CHECK_DECL([__x86_64__])
AM_CONDITIONAL([X86_64], [test "$ac_cv_have_decl___x86_64__" = yes])

PKG_CHECK_MODULES([GLIB], [glib-2.0])
PKG_CHECK_MODULES([SERVER], [libmicrohttpd >= 0.9.75 libcjson libsystemd inih gnutls
                             libcurl >= 7.87.0 libarchive])
PKG_CHECK_MODULES([TEXT], [pangoft2 >= 1.50 harfbuzz >= 4.0 fontconfig cairo])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_HEADER([zopfli/zopfli.h])
AM_CONDITIONAL([HAVE_ZOPFLI], [test "$ac_cv_header_zopfli_zopfli_h" = yes])

RASTERD_CODECS
RASTERD_CUDA

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([CUDA: $cuda_summary])
AC_MSG_NOTICE([formats: $codec_summary])
