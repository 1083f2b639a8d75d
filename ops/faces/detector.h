/* Finds upright faces that are seen from the front, with two of OpenCV's trained cascades. */
#pragma once

#include "image/error.h"
#include "image/image.h"

#define DEFAULT_FACE_DATA "/usr/share/opencv4"

enum {
    /* What faces_find() takes. Its time follows the pixels, and it sees faces from 24 pixels on. */
    FACE_SEARCH_PIXELS = 80000,
    FACE_SEARCH_SIDE = 512,
    MAX_FACES = 8
};

/* A square from the forehead to the chin. */
struct face {
    double x, y; /* Its centre. */
    double side;
    double weight; /* It grows with the side, and with the detector's confidence. */
};

struct faces {
    struct face at[MAX_FACES]; /* By falling weight. */
    int count;
};

/* `folder` holds OpenCV's data. All workers share the result. */
struct face_detector *face_detector_open(const char *folder, struct error *error);
void face_detector_close(struct face_detector *detector);

/* `image` is gray, of 8 bits. */
bool faces_find(const struct face_detector *detector, struct image image, struct faces *faces,
                struct error *error);
