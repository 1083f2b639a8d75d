# RASTERD_CODECS: finds the image libraries, and sets CODEC_CFLAGS, CODEC_LIBS and $codec_summary.
AC_DEFUN([RASTERD_CODECS], [
  PKG_CHECK_MODULES([CODEC], [libjpeg libpng libdeflate lcms2])
  m4_foreach_w([name], [WEBP AVIF TIFF GIF HEIC], [AC_DEFINE([HAVE_]name, [0], [Has the format.])])
  codec_summary="JPEG, PNG"
])
