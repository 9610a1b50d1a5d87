// Texture fetches, by the rules in the CUDA programming guide's appendix on them. A coordinate outside the
// texture is no fault; a texel outside its memory is.
#include "base/text.h"
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"

#include <math.h>

enum { CHANNELS = 4, HANDLE = CHANNELS, COORDINATES, CUBE_FACES = 6 };

// A step's `number`. The coordinates follow a layer, and come before a level of detail.
enum {
    DIMENSIONS = 3, // a mask, for the count of coordinates
    HAS_LAYER = 1 << 2,
    IS_CUBE = 1 << 3,
    HAS_LEVEL = 1 << 4,
    BY_INDEX = 1 << 5, // the one coordinate is an integer, as for tex1Dfetch
    GATHERS = 1 << 6,
    GATHERED_CHANNEL = 1 << 7, // a factor
};

union channel {
    uint32_t bits;
    float value;
};

struct fetch {
    struct warp *warp;
    const struct step *step;
    uint32_t lane;
    const struct texture *texture;

    uint32_t axes;
    double coordinates[TEXTURE_AXES];
    uint64_t slice; // the layer or the face

    // Of the level that is being read.
    uint64_t address, pitch;
    int64_t extents[TEXTURE_AXES];
};

static float half_value(uint32_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 31
                           ? (fraction ? NAN : INFINITY)
                           : ldexpf((float)(fraction + (exponent ? 1024 : 0)), MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

static union channel convert(const struct texture *texture, uint32_t bits)
{
    const bool is_signed = texture->channel_class == PTX_SIGNED;
    if (texture->channel_class == PTX_FLOATING)
        return texture->channel_bytes == 2 ? (union channel){.value = half_value(bits)}
                                           : (union channel){bits};
    const int64_t number = (int64_t)extend(bits, 8 * texture->channel_bytes, is_signed);
    const int64_t largest = (INT64_C(1) << (8 * texture->channel_bytes - is_signed)) - 1;
    if (!texture->reads_normalized)
        return (union channel){(uint32_t)number};
    return (union channel){.value = fmaxf((float)number / (float)largest, -1)};
}

// Negative for the border. Only normalized coordinates wrap or mirror.
static int64_t fold(const struct fetch *fetch, uint32_t axis, int64_t index)
{
    const int64_t extent = fetch->extents[axis];
    const int64_t phase = (index % (2 * extent) + 2 * extent) % (2 * extent);
    const enum texture_edge edge = fetch->texture->edges[axis];
    if (edge == TEXTURE_BORDER)
        return index < extent ? index : -1;
    if (edge == TEXTURE_CLAMP || !fetch->texture->normalized_coordinates)
        return MAX(0, MIN(index, extent - 1));
    return edge == TEXTURE_WRAP ? phase % extent : MIN(phase, 2 * extent - 1 - phase);
}

static void read_texel(const struct fetch *fetch, const int64_t at[TEXTURE_AXES],
                       union channel texel[CHANNELS])
{
    const struct texture *texture = fetch->texture;
    const uint32_t bytes = texture->channels * texture->channel_bytes;
    uint8_t stored[WIDEST_ROW] = {0};
    memcpy(texel, texture->border, sizeof texture->border);
    if (at[0] < 0 || at[1] < 0 || at[2] < 0)
        return;
    const uint64_t row = (fetch->slice + (uint64_t)at[2]) * (uint64_t)fetch->extents[1] + (uint64_t)at[1];
    access_one(fetch->warp, fetch->step, fetch->lane, ACCESS_READ,
               fetch->address + row * fetch->pitch + (uint64_t)at[0] * bytes, stored, bytes);
    for (uint32_t i = 0; i < CHANNELS; i++)
        texel[i] = convert(
            texture, (uint32_t)read_element(stored + i * texture->channel_bytes, texture->channel_bytes));
}

// In 256ths of a texel, which is all the precision that the hardware's weights have.
static int64_t position(const struct fetch *fetch, uint32_t axis, bool is_between_texels)
{
    const bool is_normalized = fetch->texture->normalized_coordinates || fetch->step->number & IS_CUBE;
    const double texels = fetch->coordinates[axis] * (is_normalized ? (double)fetch->extents[axis] : 1);
    const double bounded = isnan(texels) ? 0 : fmax(-0x1p40, fmin(texels, 0x1p40));
    return (int64_t)floor(is_between_texels ? (bounded - 0.5) * 256 + 0.5 : bounded * 256);
}

// Each bit of `corner` chooses the farther texel along one axis. Returns its weight in a linear filter.
static float find_corner(const struct fetch *fetch, uint32_t corner, bool is_between_texels,
                         int64_t at[TEXTURE_AXES])
{
    float weight = 1;
    for (uint32_t axis = 0; axis < fetch->axes; axis++) {
        const int64_t fine = position(fetch, axis, is_between_texels), is_far = corner >> axis & 1;
        at[axis] = fold(fetch, axis, (fine >> 8) + is_far);
        weight *= (float)(is_far ? fine & 255 : 256 - (fine & 255)) / 256;
    }
    return weight;
}

static void choose_level(struct fetch *fetch, uint32_t level)
{
    const struct texture *texture = fetch->texture;
    fetch->extents[0] = (int64_t)MAX(texture->extents[0] >> level, 1);
    fetch->extents[1] = (int64_t)MAX(texture->extents[1] >> level, 1);
    fetch->extents[2] = texture->has_layers ? 1 : (int64_t)MAX(texture->depth >> level, 1);
    fetch->address = level ? texture->level_addresses[level] : texture->address;
    fetch->pitch =
        level ? (uint64_t)fetch->extents[0] * texture->channels * texture->channel_bytes : texture->pitch;
}

static void sample(const struct fetch *fetch, union channel result[CHANNELS])
{
    int64_t at[TEXTURE_AXES] = {0};
    if (!fetch->texture->filters) {
        find_corner(fetch, 0, false, at);
        read_texel(fetch, at, result);
        return;
    }
    for (uint32_t corner = 0; corner < 1U << fetch->axes; corner++) {
        const float weight = find_corner(fetch, corner, true, at);
        union channel texel[CHANNELS];
        if (weight == 0)
            continue;
        read_texel(fetch, at, texel);
        for (int i = 0; i < CHANNELS; i++)
            result[i].value += texel[i].value * weight;
    }
}

static void sample_levels(struct fetch *fetch, float detail, union channel result[CHANNELS])
{
    const struct texture *texture = fetch->texture;
    detail = fminf(fmaxf(detail + texture->level_bias, texture->level_range[0]), texture->level_range[1]);
    const uint32_t fine = (uint32_t)(fminf(fmaxf(detail, 0), (float)texture->last_level) * 256);
    choose_level(fetch, (texture->filters_levels ? fine : fine + 128) / 256);
    sample(fetch, result);
    if (!texture->filters_levels || fine % 256 == 0)
        return;
    union channel coarse[CHANNELS] = {0};
    choose_level(fetch, fine / 256 + 1);
    sample(fetch, coarse);
    for (int i = 0; i < CHANNELS; i++)
        result[i].value += (coarse[i].value - result[i].value) * ((float)(fine % 256) / 256);
}

// One channel of the four texels that a filter would use, anticlockwise from the lower left.
static void gather(const struct fetch *fetch, union channel result[CHANNELS])
{
    static const uint32_t corners[CHANNELS] = {2, 3, 1, 0};
    for (int i = 0; i < CHANNELS; i++) {
        int64_t at[TEXTURE_AXES] = {0};
        union channel texel[CHANNELS];
        find_corner(fetch, corners[i], true, at);
        read_texel(fetch, at, texel);
        result[i] = texel[fetch->step->number / GATHERED_CHANNEL];
    }
}

// From a direction to a face, which it returns, and a place on that.
static uint32_t project_on_cube(struct fetch *fetch)
{
    const double x = fetch->coordinates[0], y = fetch->coordinates[1], z = fetch->coordinates[2];
    const uint32_t axis = fabs(x) > fabs(y) && fabs(x) > fabs(z) ? 0 : fabs(y) > fabs(z) ? 1 : 2;
    const double major = fetch->coordinates[axis];
    const uint32_t face = 2 * axis + (major < 0);
    const double places[CUBE_FACES][2] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    fetch->axes = 2;
    for (int i = 0; i < 2; i++)
        fetch->coordinates[i] = (places[face][i] / fabs(major) + 1) / 2;
    return face;
}

static union channel source(const struct fetch *fetch, uint32_t index)
{
    return (union channel){operand(fetch->warp, fetch->step, COORDINATES + index)->narrow[fetch->lane]};
}

static void fetch_texel(struct fetch *fetch, union channel result[CHANNELS])
{
    const uint32_t form = fetch->step->number, first = (form & HAS_LAYER) != 0, count = form & DIMENSIONS;
    const uint64_t faces = form & IS_CUBE ? CUBE_FACES : 1, layers = MAX(fetch->texture->depth / faces, 1);
    fetch->axes = count;
    for (uint32_t axis = 0; axis < count; axis++)
        fetch->coordinates[axis] = source(fetch, first + axis).value;
    fetch->slice = (first ? MIN(source(fetch, 0).bits, layers - 1) * faces : 0) +
                   (form & IS_CUBE ? project_on_cube(fetch) : 0);
    choose_level(fetch, 0);
    if (form & GATHERS)
        gather(fetch, result);
    else if (!(form & BY_INDEX))
        sample_levels(fetch, form & HAS_LEVEL ? source(fetch, first + count).value : 0, result);
    else if (source(fetch, 0).bits < fetch->texture->extents[0])
        read_texel(fetch, (int64_t[TEXTURE_AXES]){source(fetch, 0).bits}, result);
}

static const struct step *run_texture(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct executor *executor = warp->executor;
    FOR_LANES (lane, lanes) {
        const uint64_t index = operand(warp, step, HANDLE)->wide[lane] - 1;
        if (has_faulted(executor))
            break;
        if (index >= executor->textures.count || !executor->textures.items[index].channels) {
            struct fault *fault = raise_fault(warp, step, lane, FAULT_FREED);
            TEXT_SET(fault->detail, "a fetch from a texture object that was destroyed, or never made");
            break;
        }
        union channel result[CHANNELS] = {0};
        fetch_texel(&(struct fetch){warp, step, lane, .texture = &executor->textures.items[index]}, result);
        for (uint32_t i = 0; i < CHANNELS; i++)
            operand(warp, step, i)->narrow[lane] = result[i].bits;
    }
    return next_step(warp, step);
}

static uint32_t form_of(struct decoder *decoder)
{
    static const struct {
        const char *modifier;
        uint32_t form;
    } parts[] = {
        {"1d", 1},
        {"2d", 2},
        {"3d", 3},
        {"a1d", 1 | HAS_LAYER},
        {"a2d", 2 | HAS_LAYER},
        {"cube", 3 | IS_CUBE},
        {"acube", 3 | IS_CUBE | HAS_LAYER},
        {"level", HAS_LEVEL},
        {"r", GATHERS},
        {"g", GATHERS | GATHERED_CHANNEL},
        {"b", GATHERS | 2 * GATHERED_CHANNEL},
        {"a", GATHERS | 3 * GATHERED_CHANNEL},
    };
    uint32_t form = decoder->instruction->types[1] == PTX_S32 ? BY_INDEX : 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        form |= has_modifier(decoder, parts[i].modifier) ? parts[i].form : 0;
    return form;
}

// tex.level.a2d.v4.f32.f32 {results}, [handle, {layer, coordinates}], level
// tld4.r.2d.v4.f32.f32 {results}, [handle, {coordinates}]
void decode_texture(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    const struct ptx_operand *results = operand_at(decoder, 0), *address = operand_at(decoder, 1);
    const uint32_t form = form_of(decoder), first = (form & HAS_LAYER) != 0;
    if (!(form & DIMENSIONS) || (form & BY_INDEX && form != (BY_INDEX | 1)) ||
        instruction->operand_count != (form & HAS_LEVEL ? 3 : 2) || address->item_count != 2 ||
        results->kind != PTX_OPERAND_VECTOR ||
        ptx_type_bytes(instruction->types[0]) != sizeof(union channel) || instruction->vector != CHANNELS) {
        refuse_form(decoder);
        return;
    }
    for (size_t i = 0; i < CHANNELS; i++)
        add_destination(decoder, element_at(results, i), PTX_B32);
    add_source(decoder, &address->items[0], PTX_B64);
    for (size_t i = 0; i < first + (form & DIMENSIONS); i++)
        add_source(decoder, element_at(&address->items[1], i), i < first ? PTX_U32 : instruction->types[1]);
    if (form & HAS_LEVEL)
        add_source(decoder, operand_at(decoder, 2), PTX_F32);
    emit_step(decoder, (struct step){.run = run_texture, .number = form});
}
