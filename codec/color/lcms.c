#include "codec/color/lcms.h"

#include <lcms2.h>
#include <math.h>
#include <stdio.h>

/* The light that HDR shows as diffuse white (ITU-R BT.2408), and HLG's nominal peak, in cd/m². */
#define WHITE_NITS    203.0
#define HLG_PEAK_NITS 1000.0

#define CALIBRATION_ONE 1e5

struct primaries {
    uint8_t code;
    const char *name;
    cmsCIExyY white;
    cmsCIExyYTRIPLE colors;
};

/* From table 2 of ITU-T H.273. The first stands in for any other. */
static const struct primaries known_primaries[] = {
    {1, "sRGB", {0.3127, 0.329, 1}, {{0.64, 0.33, 1}, {0.3, 0.6, 1}, {0.15, 0.06, 1}}},
    {4, "BT.470 M", {0.31, 0.316, 1}, {{0.67, 0.33, 1}, {0.21, 0.71, 1}, {0.14, 0.08, 1}}},
    {5, "BT.601 PAL", {0.3127, 0.329, 1}, {{0.64, 0.33, 1}, {0.29, 0.6, 1}, {0.15, 0.06, 1}}},
    {6, "BT.601 NTSC", {0.3127, 0.329, 1}, {{0.63, 0.34, 1}, {0.31, 0.595, 1}, {0.155, 0.07, 1}}},
    {7, "SMPTE 240M", {0.3127, 0.329, 1}, {{0.63, 0.34, 1}, {0.31, 0.595, 1}, {0.155, 0.07, 1}}},
    {9, "BT.2020", {0.3127, 0.329, 1}, {{0.708, 0.292, 1}, {0.17, 0.797, 1}, {0.131, 0.046, 1}}},
    {11, "DCI-P3", {0.314, 0.351, 1}, {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}}},
    {12, "Display P3", {0.3127, 0.329, 1}, {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}}},
};

/*
 * The power that takes a sample to light, or 0 for sRGB's curve. From table 3 of ITU-T H.273.
 * Browsers show the curves of SDR video as sRGB's, and so do we.
 */
static double transfer_power(const struct color_tags *tags)
{
    const int transfer = tags->cicp.transfer;
    if (tags->calibration.gamma > 0)
        return CALIBRATION_ONE / tags->calibration.gamma;
    return transfer == 4 ? 2.2 : transfer == 5 ? 2.8 : transfer == 8 ? 1 : 0;
}

static double transfer_to_linear(const struct color_tags *tags, double signal)
{
    const int depth = tags->cicp.narrow_depth;
    if (depth > 0) /* In 8 bits, black is 16 and white 235. */
        signal = fmin(fmax((signal * 256 * (1 - exp2(-depth)) - 16) / 219, 0), 1);
    switch (tags->cicp.transfer) {
    case TRANSFER_PQ: {
        const double power = pow(signal, 1 / 78.84375);
        const double ratio = fmax(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power);
        return pow(ratio, 1 / 0.1593017578125) * 10000 / WHITE_NITS;
    }
    case TRANSFER_HLG: {
        const double scene = signal <= 0.5
                                 ? signal * signal / 3
                                 : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
        return pow(scene, 1.2) * HLG_PEAK_NITS / WHITE_NITS;
    }
    default:
        return transfer_power(tags) > 0 ? pow(signal, transfer_power(tags))
                                        : srgb_to_linear(signal);
    }
}

/* Frees the curve, which may be NULL. */
static cmsHPROFILE rgb_profile(const struct primaries *primaries, cmsToneCurve *curve)
{
    cmsToneCurve *curves[] = {curve, curve, curve};
    cmsHPROFILE icc =
        curve ? cmsCreateRGBProfile(&primaries->white, &primaries->colors, curves) : NULL;
    cmsFreeToneCurve(curve);
    return icc;
}

static cmsHPROFILE linear_profile(const struct primaries *primaries)
{
    return rgb_profile(primaries, cmsBuildGamma(NULL, 1));
}

/* Closes both profiles, either of which may be NULL. */
static cmsHTRANSFORM link_profiles(cmsHPROFILE from, cmsUInt32Number from_type, cmsHPROFILE to,
                                   cmsUInt32Number to_type, cmsUInt32Number intent)
{
    cmsHTRANSFORM transform =
        from && to ? cmsCreateTransform(from, from_type, to, to_type, intent, cmsFLAGS_NOCACHE)
                   : NULL;
    if (from)
        cmsCloseProfile(from);
    if (to)
        cmsCloseProfile(to);
    return transform;
}

/* Each column is one of the profile's primaries in linear sRGB. */
static bool read_matrix(cmsHPROFILE icc, struct color_space *space)
{
    static const cmsTagSignature tags[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                           cmsSigBlueColorantTag};
    cmsHTRANSFORM transform =
        link_profiles(cmsCreateXYZProfile(), TYPE_XYZ_DBL, linear_profile(known_primaries),
                      TYPE_RGB_DBL, INTENT_RELATIVE_COLORIMETRIC);
    if (!transform)
        return false;
    int column = 0;
    for (const cmsCIEXYZ *primary; column < 3 && (primary = cmsReadTag(icc, tags[column]));
         column++) {
        double rgb[3];
        cmsDoTransform(transform, primary, rgb, 1);
        for (int row = 0; row < 3; row++)
            space->to_srgb[row][column] = (float)rgb[row];
    }
    cmsDeleteTransform(transform);
    return column == 3;
}

/* Light is measured from the curve's own black, which the perceptual intent takes to 0. */
static bool read_curve(cmsHPROFILE icc, cmsTagSignature tag, float to_linear[256])
{
    const cmsToneCurve *curve = cmsReadTag(icc, tag);
    if (!curve)
        return false;
    const float black = cmsEvalToneCurveFloat(curve, 0);
    if (!(black < 0.5f && cmsEvalToneCurveFloat(curve, 1) > black))
        return false;
    for (int i = 0; i < 256; i++) {
        const float light = (cmsEvalToneCurveFloat(curve, (float)i / 255) - black) / (1 - black);
        to_linear[i] = fminf(fmaxf(light, 0), 1);
    }
    return true;
}

static bool read_space(cmsHPROFILE icc, struct profile *profile)
{
    static const cmsTagSignature tags[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
    const bool gray = profile->colors == 1;
    for (int i = 0; i < 3; i++) {
        profile->space.to_srgb[i][i] = 1;
        if (!read_curve(icc, gray ? cmsSigGrayTRCTag : tags[i], profile->space.to_linear[i]))
            return false;
    }
    return gray || read_matrix(icc, &profile->space);
}

/* The many profiles that call themselves sRGB differ by rounding, and by less than this. */
static bool is_srgb(const struct color_space *space)
{
    for (int channel = 0; channel < 3; channel++) {
        for (int i = 0; i < 3; i++)
            if (fabsf(space->to_srgb[channel][i] - (float)(i == channel)) > 0.002f)
                return false;
        for (int i = 0; i < 256; i++)
            if (space->to_linear[channel][i] < srgb_to_linear((i - 0.5) / 255) ||
                space->to_linear[channel][i] > srgb_to_linear((i + 0.5) / 255))
                return false;
    }
    return true;
}

static enum profile_kind classify(cmsHPROFILE icc, struct profile *profile)
{
    if (profile->colors == 0)
        return PROFILE_BROKEN;
    if (cmsIsCLUT(icc, INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT) || cmsGetPCS(icc) != cmsSigXYZData)
        return PROFILE_TABLES;
    if (!cmsIsMatrixShaper(icc) || !read_space(icc, profile))
        return PROFILE_BROKEN;
    return is_srgb(&profile->space) ? PROFILE_SRGB : PROFILE_MATRIX;
}

void profile_from_icc(struct bytes icc, struct profile *profile)
{
    cmsHPROFILE parsed = cmsOpenProfileFromMem(icc.data, (cmsUInt32Number)icc.size);
    if (!parsed)
        return;
    const cmsColorSpaceSignature model = cmsGetColorSpace(parsed);
    profile->colors = model == cmsSigGrayData   ? 1
                      : model == cmsSigRgbData  ? 3
                      : model == cmsSigCmykData ? 4
                                                : 0;
    profile->kind = classify(parsed, profile);
    cmsGetProfileInfoASCII(parsed, cmsInfoDescription, "en", "US", profile->description,
                           sizeof profile->description);
    cmsCloseProfile(parsed);
}

static cmsCIExyY point_at(const uint32_t *xy)
{
    return (cmsCIExyY){xy[0] / CALIBRATION_ONE, xy[1] / CALIBRATION_ONE, 1};
}

static struct primaries primaries_of(const struct color_tags *tags)
{
    const struct calibration *calibration = &tags->calibration;
    const uint32_t *points = calibration->points;
    if (points[1] > 0) {
        const bool adobe = memcmp(calibration, &ADOBE_RGB, sizeof *calibration) == 0;
        return (struct primaries){
            0,
            adobe ? "Adobe RGB" : "Calibrated RGB",
            point_at(points),
            {point_at(points + 2), point_at(points + 4), point_at(points + 6)}};
    }
    struct primaries primaries = known_primaries[0];
    for (size_t i = 0; i < COUNT_OF(known_primaries); i++)
        if (known_primaries[i].code == tags->cicp.primaries)
            primaries = known_primaries[i];
    if (calibration->gamma > 0)
        primaries.name = "Calibrated RGB";
    return primaries;
}

static void save_as_icc(const struct primaries *primaries, double power, struct profile *profile)
{
    static const double srgb_curve[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    static const uint8_t date[12] = {2000 >> 8, 2000 & 255, 0, 1, 0, 1};
    cmsHPROFILE icc =
        rgb_profile(primaries, power > 0 ? cmsBuildGamma(NULL, power)
                                         : cmsBuildParametricToneCurve(NULL, 4, srgb_curve));
    cmsMLU *name = cmsMLUalloc(NULL, 1);
    cmsUInt32Number size = sizeof profile->icc;
    if (icc && name && cmsMLUsetASCII(name, "en", "US", profile->description) &&
        cmsWriteTag(icc, cmsSigProfileDescriptionTag, name) &&
        cmsSaveProfileToMem(icc, profile->icc, &size)) {
        profile->icc_size = size;
        /* In place of the present time, so that the same request gives the same file. */
        memcpy(profile->icc + offsetof(cmsICCHeader, date), date, sizeof date);
    }
    cmsMLUfree(name);
    if (icc)
        cmsCloseProfile(icc);
}

void profile_from_tags(const struct color_tags *tags, struct profile *profile)
{
    const struct cicp cicp = tags->cicp;
    const struct primaries primaries = primaries_of(tags);
    for (int channel = 0; channel < 3; channel++)
        for (int i = 0; i < 256; i++)
            profile->space.to_linear[channel][i] = (float)transfer_to_linear(tags, i / 255.0);
    profile->colors = 3;
    snprintf(profile->description, sizeof profile->description, "%s%s", primaries.name,
             cicp.transfer == TRANSFER_PQ    ? " PQ"
             : cicp.transfer == TRANSFER_HLG ? " HLG"
                                             : "");

    cmsHPROFILE icc = linear_profile(&primaries);
    if (!icc)
        return;
    if (read_matrix(icc, &profile->space))
        profile->kind = cicp_is_hdr(cicp)          ? PROFILE_HDR
                        : is_srgb(&profile->space) ? PROFILE_SRGB
                                                   : PROFILE_MATRIX;
    cmsCloseProfile(icc);
    if (profile->kind == PROFILE_MATRIX && cicp.narrow_depth == 0)
        save_as_icc(&primaries, transfer_power(tags), profile);
}

/* From 16-bit colours to 16-bit sRGB, or NULL. */
static cmsHTRANSFORM transform_from_icc(struct bytes icc)
{
    cmsHPROFILE parsed = cmsOpenProfileFromMem(icc.data, (cmsUInt32Number)icc.size);
    if (!parsed)
        return NULL;
    return link_profiles(parsed, cmsFormatterForColorspaceOfProfile(parsed, 2, FALSE),
                         cmsCreate_sRGBProfile(), TYPE_RGB_16, INTENT_PERCEPTUAL);
}

/* Fills one line of the grid: the nodes that differ only in their last colour. */
static void sample_line(struct color_table *table, cmsHTRANSFORM transform, size_t first)
{
    const uint32_t colors = table->colors, points = table->points;
    uint16_t from[MAX_TABLE_POINTS * 4] = {0}, to[MAX_TABLE_POINTS][3];
    for (size_t i = 0; i < points; i++)
        for (size_t c = colors, rest = first + i; c-- > 0; rest /= points)
            from[i * colors + c] = (uint16_t)((rest % points * 65535 + points / 2) / (points - 1));
    cmsDoTransform(transform, from, to, points);
    for (size_t i = 0; i < points; i++)
        table->nodes[first + i] = color_table_node(to[i]);
}

struct color_table *color_table_from_icc(struct bytes icc)
{
    cmsHTRANSFORM transform = transform_from_icc(icc);
    if (!transform)
        return NULL;
    struct color_table *table =
        color_table_new((int)T_CHANNELS(cmsGetTransformInputFormat(transform)));
    for (size_t first = 0; table && first < color_table_node_count(table); first += table->points)
        sample_line(table, transform, first);
    cmsDeleteTransform(transform);
    return table;
}
