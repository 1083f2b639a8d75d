# RASTERD_CUDA: finds the CUDA Toolkit, and sets NVCC, CUDA_CFLAGS, CUDA_LIBS, CUDA_TARGETS,
# the conditional HAVE_CUDA and $cuda_summary.
AC_DEFUN([RASTERD_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda=DIR], [the CUDA Toolkit, 12 or later (default: look for one)])],
    [], [with_cuda=auto])
  m4_define([default_archs], [75 80 86 89 90 100 120])
  AC_ARG_VAR([CUDA_ARCHS], [compute capabilities to compile for (default: ]default_archs[)])
  AC_ARG_VAR([NVCCFLAGS], [flags for nvcc])

  AS_CASE([$with_cuda],
    [no], [NVCC=],
    [yes|auto], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin:/opt/cuda/bin])],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])

  cuda_summary="not asked for; this build runs on the CPU only"
  AS_IF([test "x$with_cuda" != xno], [
    cuda_summary="no toolkit found; this build runs on the CPU only"
    cuda_release=$(${NVCC:-false} --version | sed -n 's/.*release \([[0-9]]*\)\..*/\1/p')
    AS_IF([test "${cuda_release:-0}" -lt 12], [
      NVCC=
      AS_IF([test "x$with_cuda" != xauto], [AC_MSG_ERROR([found no nvcc of CUDA 12 or later])])
    ])
  ])

  AS_IF([test -n "$NVCC"], [RASTERD_CUDA_TARGETS])
  AS_IF([test -n "$NVCC"], [
    # nvcc may be a link or a wrapper, so ask it where the rest is.
    cuda_root=$($NVCC --dryrun -c -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p')
    CUDA_CFLAGS="-isystem $cuda_root/include"
    # With the static runtime, the same binary starts where there is no NVIDIA library.
    CUDA_LIBS="-L$cuda_root/lib64 -L$cuda_root/lib -lcudart_static -lstdc++ -ldl -lrt"
  ])

  RASTERD_CUDA_PEER([nvjpeg], [NVJPEG], [nvjpeg])
  RASTERD_CUDA_PEER([npp], [NPP], [nppial nppicc nppidei nppif nppig nppim nppist nppitc nppc])
  AC_SUBST([CUDA_CFLAGS])
  AC_SUBST([CUDA_LIBS])
  AC_SUBST([CUDA_TARGETS])
  AM_CONDITIONAL([HAVE_CUDA], [test -n "$NVCC"])
])

# RASTERD_CUDA_TARGETS: sets CUDA_TARGETS and $cuda_summary, or empties NVCC if no card is left.
AC_DEFUN([RASTERD_CUDA_TARGETS], [
  # The kernels multiply matrices of bytes, which cards before 7.5 cannot.
  known=$($NVCC --list-gpu-code | sed -n 's/^sm_\([[0-9]]*\)$/\1/p' | sort -n | awk '$[]1 >= 75')
  native= nearest=
  for arch in ${CUDA_ARCHS:-default_archs}; do
    below=$(echo "$known" | awk -v arch="$arch" '$[]1 <= arch' | tail -n 1)
    AS_CASE([$below],
      [$arch], [native="$native $arch"],
      [''], [AC_MSG_WARN([compute capability $arch is too old for rasterd or for this toolkit])],
      [AC_MSG_NOTICE([this toolkit does not know compute capability $arch, which gets PTX])])
    nearest="$nearest $below"
  done
  # The driver compiles PTX for any later card. The oldest serves them all, and the newest is faster.
  ptx=$(printf '%s\n' $nearest | sort -nu | sed -n '1p;$p' | uniq | xargs)
  for arch in $native; do
    CUDA_TARGETS="$CUDA_TARGETS -gencode=arch=compute_$arch,code=sm_$arch"
  done
  for arch in $ptx; do
    CUDA_TARGETS="$CUDA_TARGETS -gencode=arch=compute_$arch,code=compute_$arch"
  done
  AS_IF([test -n "$ptx"], [cuda_summary="$NVCC, with code for${native:- no card} and PTX for $ptx"], [
    AS_IF([test "x$with_cuda" != xauto], [AC_MSG_ERROR([every card of CUDA_ARCHS is too old])])
    NVCC=
    cuda_summary="every card is too old; this build runs on the CPU only"
  ])
])

# RASTERD_CUDA_PEER(name, NAME, libraries): finds one of the benchmark's peers by name.h, and sets
# NAME_LIBS and the conditional HAVE_NAME.
AC_DEFUN([RASTERD_CUDA_PEER], [
  AC_ARG_WITH([$1],
    [AS_HELP_STRING([--with-$1=DIR], [$1, for the benchmark (default: the CUDA Toolkit's)])],
    [], [with_$1=$cuda_root])
  AS_IF([test -n "$NVCC" && test -f "$with_$1/include/$1.h"], [
    for library in $3; do
      # NVIDIA's wheels have no link without the version.
      for file in "$with_$1"/lib*/lib$library.so*; do
        found="$file -Wl,-rpath,${file%/*}"
      done
      $2_LIBS="$$2_LIBS $found"
    done
    CUDA_CFLAGS="$CUDA_CFLAGS -isystem $with_$1/include"
  ])
  AC_SUBST([$2_LIBS])
  AM_CONDITIONAL([HAVE_$2], [test -n "$$2_LIBS"])
])
