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

// Of lanes that use one texture.
struct fetch {
    struct warp *warp;
    const struct step *step;
    const struct texture *texture;

    uint32_t axes;
    double coordinates[TEXTURE_AXES][WARP_LANES];
    uint64_t slices[WARP_LANES]; // the layer or the face

    // Of the level that is being read.
    uint64_t address, pitch;
    int64_t extents[TEXTURE_AXES];
    int64_t positions[TEXTURE_AXES][WARP_LANES];
};

struct texels {
    union channel channels[CHANNELS][WARP_LANES];
};

// A texel for each lane, and its weight in a linear filter.
struct corner {
    int64_t at[TEXTURE_AXES][WARP_LANES]; // negative for the border
    float weights[WARP_LANES];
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

// The channels that a texture lacks are zero, as are all those of lanes that take no part.
INLINE void read_texels(const struct fetch *fetch, const struct corner *corner, uint32_t lanes,
                        struct texels *texels)
{
    const struct texture *texture = fetch->texture;
    const uint32_t bytes = texture->channel_bytes;
    uint64_t addresses[WARP_LANES];
    uint32_t on_border = 0;
    FOR_ALL_LANES (lane) {
        const uint64_t row =
            (fetch->slices[lane] + (uint64_t)corner->at[2][lane]) * (uint64_t)fetch->extents[1] +
            (uint64_t)corner->at[1][lane];
        addresses[lane] =
            fetch->address + row * fetch->pitch + (uint64_t)corner->at[0][lane] * (texture->channels * bytes);
        on_border |=
            (uint32_t)((uint64_t)(corner->at[0][lane] | corner->at[1][lane] | corner->at[2][lane]) >> 63)
            << lane;
    }
    for (uint32_t i = 0; i < CHANNELS; i++) {
        const uint32_t border = REINTERPRET(uint32_t, float, texture->border[i]);
        FOR_ALL_LANES (lane)
            texels->channels[i][lane].bits = border & -(on_border >> lane & 1);
    }
    struct access access;
    access_at(&access, fetch->warp, fetch->step, ACCESS_READ, lanes & ~on_border, addresses,
              texture->channels * bytes);
    while (access_next(&access)) {
        for (uint32_t i = 0; i < texture->channels; i++) {
            const uint8_t *memory = access.object->memory + i * bytes;
            if (bytes == sizeof(float) && texture->channel_class == PTX_FLOATING)
                FOR_LANES (lane, access.lanes)
                    texels->channels[i][lane].bits =
                        (uint32_t)read_element(memory + access.offsets[lane], sizeof(float));
            else
                FOR_LANES (lane, access.lanes)
                    texels->channels[i][lane] =
                        convert(texture, (uint32_t)read_element(memory + access.offsets[lane], bytes));
        }
        access_announce(&access);
    }
}

// In 256ths of a texel, which is all the precision that the hardware's weights have.
INLINE void find_positions(struct fetch *fetch, bool is_between_texels)
{
    const bool is_normalized = fetch->texture->normalized_coordinates || fetch->step->number & IS_CUBE;
    const double half = is_between_texels ? 0.5 : 0;
    for (uint32_t axis = 0; axis < fetch->axes; axis++) {
        const double scale = is_normalized ? (double)fetch->extents[axis] : 1;
        FOR_ALL_LANES (lane) {
            const double texels = fetch->coordinates[axis][lane] * scale, number = isnan(texels) ? 0 : texels;
            const double fine = (MAX(-0x1p40, MIN(number, 0x1p40)) - half) * 256 + half;
            fetch->positions[axis][lane] = (int64_t)fine - (fine < (double)(int64_t)fine);
        }
    }
}

// Each bit of `number` chooses the farther texel along one axis. Returns the lanes for which it has any
// weight.
INLINE uint32_t weigh_corner(const struct fetch *fetch, uint32_t number, struct corner *corner)
{
    uint32_t lanes = 0;
    FOR_ALL_LANES (lane)
        corner->weights[lane] = 1;
    for (uint32_t axis = 0; axis < fetch->axes; axis++)
        FOR_ALL_LANES (lane) {
            const int32_t fraction = fetch->positions[axis][lane] & 255;
            corner->weights[lane] *= (float)(number >> axis & 1 ? fraction : 256 - fraction) / 256;
        }
    FOR_ALL_LANES (lane)
        lanes |= (uint32_t)(corner->weights[lane] != 0) << lane;
    return lanes;
}

INLINE void read_corner(const struct fetch *fetch, uint32_t number, struct corner *corner, uint32_t lanes,
                        struct texels *texels)
{
    for (uint32_t axis = 0; axis < TEXTURE_AXES; axis++) {
        int64_t *at = corner->at[axis];
        uint32_t outside = 0;
        if (axis >= fetch->axes) {
            memset(at, 0, sizeof *corner->at);
            continue;
        }
        FOR_ALL_LANES (lane) {
            at[lane] = (fetch->positions[axis][lane] >> 8) + (number >> axis & 1);
            outside |= (uint32_t)((uint64_t)at[lane] >= (uint64_t)fetch->extents[axis]) << lane;
        }
        FOR_LANES (lane, lanes & outside)
            at[lane] = fold(fetch, axis, at[lane]);
    }
    read_texels(fetch, corner, lanes, texels);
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

// The other lanes get anything.
VECTOR_FUNCTION(bool, sample, (struct fetch * fetch, uint32_t level, uint32_t lanes, struct texels *results),
                (fetch, level, lanes, results))
{
    const bool filters = fetch->texture->filters;
    struct corner corner;
    struct texels texels;
    choose_level(fetch, level);
    find_positions(fetch, filters);
    *results = (struct texels){0};
    for (uint32_t number = 0; number < (filters ? 1U << fetch->axes : 1); number++) {
        const uint32_t weighty = filters ? lanes & weigh_corner(fetch, number, &corner) : lanes;
        if (weighty)
            read_corner(fetch, number, &corner, weighty, filters ? &texels : results);
        for (uint32_t i = 0; i < CHANNELS && filters && weighty; i++)
            FOR_ALL_LANES (lane) {
                const union channel term = {.value = texels.channels[i][lane].value * corner.weights[lane]};
                results->channels[i][lane].value += (union channel){term.bits & -(weighty >> lane & 1)}.value;
            }
    }
    return !has_faulted(fetch->warp->executor);
}

static const union channel *source(const struct fetch *fetch, uint32_t index)
{
    return (const union channel *)operand(fetch->warp, fetch->step, COORDINATES + index)->narrow;
}

// In 256ths of a level.
static uint32_t fine_level(const struct texture *texture, float detail)
{
    detail = fminf(fmaxf(detail + texture->level_bias, texture->level_range[0]), texture->level_range[1]);
    return (uint32_t)(fminf(fmaxf(detail, 0), (float)texture->last_level) * 256);
}

static void sample_levels(struct fetch *fetch, float detail, uint32_t lanes, struct texels *results)
{
    const struct texture *texture = fetch->texture;
    const uint32_t fine = texture->last_level ? fine_level(texture, detail) : 0;
    struct texels coarse;
    if (!sample(fetch, (texture->filters_levels ? fine : fine + 128) / 256, lanes, results) ||
        !texture->filters_levels || fine % 256 == 0 || !sample(fetch, fine / 256 + 1, lanes, &coarse))
        return;
    for (int i = 0; i < CHANNELS; i++)
        FOR_LANES (lane, lanes) {
            float *result = &results->channels[i][lane].value;
            *result += (coarse.channels[i][lane].value - *result) * ((float)(fine % 256) / 256);
        }
}

// One channel of the four texels that a filter would use, anticlockwise from the lower left.
static void gather(struct fetch *fetch, uint32_t lanes, struct texels *results)
{
    static const uint32_t numbers[CHANNELS] = {2, 3, 1, 0};
    struct corner corner;
    struct texels texels;
    choose_level(fetch, 0);
    find_positions(fetch, true);
    for (int i = 0; i < CHANNELS; i++) {
        read_corner(fetch, numbers[i], &corner, lanes, &texels);
        memcpy(results->channels[i], texels.channels[fetch->step->number / GATHERED_CHANNEL],
               sizeof *results->channels);
    }
}

// An index outside the texture gives zeros.
static void fetch_by_index(struct fetch *fetch, uint32_t lanes, struct texels *results)
{
    struct corner corner = {0};
    uint32_t within = 0;
    choose_level(fetch, 0);
    FOR_ALL_LANES (lane) {
        corner.at[0][lane] = source(fetch, 0)[lane].bits;
        within |= (uint32_t)(source(fetch, 0)[lane].bits < fetch->texture->extents[0]) << lane;
    }
    read_texels(fetch, &corner, lanes & within, results);
}

// From a direction to a face, which it returns, and a place on that.
static uint32_t project_on_cube(struct fetch *fetch, uint32_t lane)
{
    const double x = fetch->coordinates[0][lane], y = fetch->coordinates[1][lane],
                 z = fetch->coordinates[2][lane];
    const uint32_t axis = fabs(x) > fabs(y) && fabs(x) > fabs(z) ? 0 : fabs(y) > fabs(z) ? 1 : 2;
    const double major = fetch->coordinates[axis][lane];
    const uint32_t face = 2 * axis + (major < 0);
    const double places[CUBE_FACES][2] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    for (int i = 0; i < 2; i++)
        fetch->coordinates[i][lane] = (places[face][i] / fabs(major) + 1) / 2;
    return face;
}

// Fetches for those of the lanes that have the same texture and level of detail as the first, and returns
// them.
VECTOR_FUNCTION(uint32_t, fetch_alike, (struct fetch * fetch, uint32_t lanes), (fetch, lanes))
{
    const uint32_t form = fetch->step->number, first = (form & HAS_LAYER) != 0, count = form & DIMENSIONS;
    const uint64_t faces = form & IS_CUBE ? CUBE_FACES : 1, layers = MAX(fetch->texture->depth / faces, 1);
    const uint64_t *handles = operand(fetch->warp, fetch->step, HANDLE)->wide;
    const union channel detail =
        form & HAS_LEVEL ? source(fetch, first + count)[first_lane(lanes)] : (union channel){0};
    uint32_t alike = 0;
    FOR_ALL_LANES (lane)
        alike |= (uint32_t)(handles[lane] == handles[first_lane(lanes)]) << lane;
    lanes &= alike & (form & HAS_LEVEL
                          ? lanes_equal_to((const union lanes *)source(fetch, first + count), detail.bits)
                          : ALL_LANES);

    for (uint32_t axis = 0; axis < count && !(form & BY_INDEX); axis++) {
        const union channel *given = source(fetch, first + axis);
        FOR_ALL_LANES (lane)
            fetch->coordinates[axis][lane] = given[lane].value;
    }
    FOR_ALL_LANES (lane)
        fetch->slices[lane] = 0;
    FOR_LANES (lane, form & (HAS_LAYER | IS_CUBE) ? lanes : 0)
        fetch->slices[lane] = (first ? MIN(source(fetch, 0)[lane].bits, layers - 1) * faces : 0) +
                              (form & IS_CUBE ? project_on_cube(fetch, lane) : 0);
    fetch->axes = form & IS_CUBE ? 2 : count;

    struct texels results;
    if (form & GATHERS)
        gather(fetch, lanes, &results);
    else if (form & BY_INDEX)
        fetch_by_index(fetch, lanes, &results);
    else
        sample_levels(fetch, detail.value, lanes, &results);
    for (uint32_t i = 0; i < CHANNELS; i++) {
        union lanes channel;
        read_lanes(&channel, (const uint8_t *)results.channels[i], SHAPE_NARROW);
        merge_lanes(operand(fetch->warp, fetch->step, i), &channel, SHAPE_NARROW, lanes);
    }
    return lanes;
}

static const struct step *run_texture(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct executor *executor = warp->executor;
    struct fetch fetch;
    fetch.warp = warp;
    fetch.step = step;
    while (lanes && !has_faulted(executor)) {
        const uint64_t index = operand(warp, step, HANDLE)->wide[first_lane(lanes)] - 1;
        if (index >= executor->textures.count || !executor->textures.items[index].channels) {
            struct fault *fault = raise_fault(warp, step, first_lane(lanes), FAULT_FREED);
            TEXT_SET(fault->detail, "a fetch from a texture object that was destroyed, or never made");
            break;
        }
        fetch.texture = &executor->textures.items[index];
        lanes &= ~fetch_alike(&fetch, lanes);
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
