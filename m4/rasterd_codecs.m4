# RASTERD_CODECS: finds the image libraries, and sets CODEC_CFLAGS, CODEC_LIBS and $codec_summary.
AC_DEFUN([RASTERD_CODECS], [
  PKG_CHECK_MODULES([CODEC], [libjpeg libpng libdeflate lcms2])
  codec_summary="JPEG, PNG"
])
