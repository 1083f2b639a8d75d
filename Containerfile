# One image for machines with and without a GPU. It holds no NVIDIA library: the CUDA runtime is
# linked in, and the container runtime lends the driver.
#
#   docker build --file Containerfile --tag rasterd:0.1.0 .
#   docker run --gpus all --publish 127.0.0.1:8417:8417 rasterd:0.1.0 --auth none

# CUDA 12.8 is the first to know Blackwell, and it runs on drivers from 525 on. CUDA 13 needs 580.
FROM docker.io/nvidia/cuda:12.8.1-devel-ubuntu22.04 AS toolkit

FROM docker.io/debian:12-slim AS build
COPY --from=toolkit /usr/local/cuda-12.8 /usr/local/cuda
COPY . /src
RUN /src/scripts/deb --with-cuda=/usr/local/cuda

FROM docker.io/debian:12-slim
RUN --mount=from=build,source=/src/build-deb,target=/debs \
    apt-get update && \
    apt-get install --yes --no-install-recommends /debs/rasterd_*.deb \
        fonts-noto-color-emoji fonts-noto-core fonts-urw-base35 opencv-data poppler-data && \
    rm -r /var/lib/apt/lists
# On this address the daemon starts only with token_file or auth=none.
ENV RASTERD_LISTEN=0.0.0.0:8417
# With "video" the container runtime also lends NVDEC's library, which decodes HEIC.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
# Where GKE mounts the driver, without telling the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 65534
EXPOSE 8417
ENTRYPOINT ["rasterd"]
