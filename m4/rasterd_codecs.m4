# RASTERD_FORMAT(NAME, MODULES, DAEMON-LIBS, [OWN-HELPER]): an optional format. Sets HAVE_NAME, to 0 or
# 1 for C and as an Automake conditional. The daemon links what its writer needs. rasterd-decoder
# links all of MODULES, unless the format has a helper of its own, which links NAME_LIBS.
AC_DEFUN([RASTERD_FORMAT], [
  AC_ARG_WITH(m4_tolower([$1]),
    [AS_HELP_STRING([--without-]m4_tolower([$1]), [build without the $1 format])])
  have_format=0
  AS_IF([test "x$with_]m4_tolower([$1])[" != xno],
    [PKG_CHECK_MODULES([$1], [$2], [have_format=1], [:])])
  AS_IF([test $have_format = 1], [
    CODEC_CFLAGS="$CODEC_CFLAGS $$1_CFLAGS"
    CODEC_LIBS="$CODEC_LIBS $3"
    m4_ifblank([$4], [HELPER_LIBS="$HELPER_LIBS $$1_LIBS"])
    codec_summary="$codec_summary $1"
  ], [
    AS_IF([test "x$with_]m4_tolower([$1])[" = xyes], [AC_MSG_ERROR([$1 needs $2])])
    codecs_lacking="$codecs_lacking $1"
  ])
  AC_DEFINE_UNQUOTED([HAVE_$1], [$have_format], [1 if the build has the $1 format, else 0.])
  AM_CONDITIONAL([HAVE_$1], [test $have_format = 1])
])

# RASTERD_CODECS: finds the image libraries. Sets CODEC_CFLAGS, CODEC_LIBS for the daemon,
# HELPER_LIBS for rasterd-decoder, and $codec_summary.
AC_DEFUN([RASTERD_CODECS], [
  PKG_CHECK_MODULES([CODEC], [libjpeg libdeflate libisal zlib])
  PKG_CHECK_MODULES([SERVING], [lcms2 libseccomp])
  PKG_CHECK_MODULES([HELPER], [libpng lcms2])
  AC_CHECK_HEADER([stb/stb_image.h], [], [AC_MSG_ERROR([stb_image is missing (libstb-dev)])])
  CODEC_CFLAGS="$CODEC_CFLAGS $SERVING_CFLAGS $HELPER_CFLAGS"
  codec_summary="JPEG PNG BMP TGA PNM"
  codecs_lacking=
  RASTERD_FORMAT([WEBP], [libwebp libwebpdemux libwebpmux], [$WEBP_LIBS])
  RASTERD_FORMAT([AVIF], [libavif >= 0.11 dav1d >= 1.0], [])
  RASTERD_FORMAT([TIFF], [libtiff-4 >= 4.5 libdeflate], [$TIFF_LIBS])
  RASTERD_FORMAT([GIF], [libgif >= 5.2], [$GIF_LIBS])
  RASTERD_FORMAT([HEIC], [libde265 >= 1.0.11], [])
  RASTERD_FORMAT([ICO], [libpng], [])
  RASTERD_FORMAT([JXL], [libjxl >= 0.7 libjxl_threads], [], [own])
  RASTERD_FORMAT([RAW], [libraw_r >= 0.20], [], [own])
  RASTERD_FORMAT([SVG], [librsvg-2.0 >= 2.54 pangocairo fontconfig], [], [own])
  RASTERD_FORMAT([PDF], [poppler-glib >= 0.82 fontconfig], [], [own])
  AM_CONDITIONAL([HAVE_HEIF], [test -z "$HAVE_AVIF_TRUE" || test -z "$HAVE_HEIC_TRUE"])
  AM_COND_IF([HAVE_HEIF], [
    AC_CHECK_HEADER([libyuv/scale.h], [], [AC_MSG_ERROR([AVIF and HEIC need libyuv (libyuv-dev)])])
    HELPER_LIBS="$HELPER_LIBS -lyuv"
  ])
  # Only NVDEC's headers are needed: its library is loaded at run time.
  have_nvdec=0
  AM_COND_IF([HAVE_HEIC], [
    PKG_CHECK_MODULES([NVDEC], [ffnvcodec >= 11.1], [have_nvdec=1],
      [codecs_lacking="$codecs_lacking HEIC-on-the-GPU"])
    CODEC_CFLAGS="$CODEC_CFLAGS $NVDEC_CFLAGS"
  ])
  AC_DEFINE_UNQUOTED([HAVE_NVDEC], [$have_nvdec], [1 if a GPU may decode HEIC, else 0.])
  AM_CONDITIONAL([HAVE_NVDEC], [test $have_nvdec = 1])
  codec_summary="$codec_summary${codecs_lacking:+; lacking:$codecs_lacking}"
])
