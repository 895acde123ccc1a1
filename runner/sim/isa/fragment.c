// A fragment is a sequence of tiles. A tile has 8 lines, each held by 4 neighbouring lanes, and each of those
// holds a short run of elements. The lines of A and C are rows, and those of B are columns.
// The shape m8n32k16 is m32n8k16 transposed, so there the lines of C are columns too.
#include "sim/isa/fragment.h"

enum { TILE_LINES = 8, LANES_PER_LINE = 4, WIDEST = 32, WMMA_HALF_ELEMENTS = 16 };

static const struct {
    const char *name;
    MatrixShape shape;
} shapes[] = {
    {"m16n16k16", {16, 16, 16}}, {"m32n8k16", {32, 8, 16}}, {"m8n32k16", {8, 32, 16}},
    {"m16n16k8", {16, 16, 8}},   {"m8n8k4", {8, 8, 4}},     {"m8n8k16", {8, 8, 16}},
    {"m16n8k4", {16, 8, 4}},     {"m16n8k8", {16, 8, 8}},   {"m16n8k16", {16, 8, 16}},
    {"m16n8k32", {16, 8, 32}},
};

bool fragment_shape(const PtxMnemonic *mnemonic, MatrixShape *shape) {
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        *shape = shapes[i].shape;
        if (ptx_has(mnemonic, shapes[i].name)) return true;
    }
    return false;
}

unsigned fragment_distinct_elements(const IsaFragment *fragment) {
    return fragment->rows * fragment->columns / ISA_LANES;
}

static unsigned run_length(const IsaFragment *fragment) {
    if (fragment->matrix == 'c') return 2;
    return fragment->element_bytes < 4 ? 4 / fragment->element_bytes : 1;
}

bool fragment_describe(char matrix, MatrixShape shape, PtxType type, bool wmma, IsaFragment *result) {
    unsigned bytes = ptx_type_bits(type) / 8;
    if (bytes == 0 || bytes > 8 || (matrix == 'c' && bytes == 1)) return false;
    *result = (IsaFragment){
        .matrix = matrix,
        .type = type,
        .rows = matrix == 'b' ? shape.k : shape.m,
        .columns = matrix == 'a' ? shape.k : shape.n,
        .element_bytes = bytes,
    };
    bool padded = wmma && type == PTX_F16 && matrix != 'c';
    result->element_count = padded ? WMMA_HALF_ELEMENTS : fragment_distinct_elements(result);
    result->register_count = result->element_count * bytes / (bytes == 8 ? 8 : 4);
    return matrix == 'c' || shape.k % (LANES_PER_LINE * run_length(result)) == 0;
}

MatrixCell fragment_cell(const IsaFragment *fragment, unsigned lane, unsigned element) {
    element %= fragment_distinct_elements(fragment);
    bool by_column = fragment->matrix == 'b' || (fragment->matrix == 'c' && fragment->columns == WIDEST);
    unsigned lines = by_column ? fragment->columns : fragment->rows;
    unsigned length = by_column ? fragment->rows : fragment->columns;
    unsigned run = run_length(fragment), tile = element / run, tile_length = LANES_PER_LINE * run;
    // Tiles come in groups that span the lines' whole length, and are one or two tiles thick.
    unsigned stacked = lines > (by_column ? 2 * TILE_LINES : TILE_LINES) ? 2 : 1,
             across = length / tile_length;
    unsigned line =
        (tile % stacked + tile / (stacked * across) * stacked) * TILE_LINES + lane / LANES_PER_LINE;
    unsigned place = tile / stacked % across * tile_length + lane % LANES_PER_LINE * run + element % run;
    return by_column ? (MatrixCell){place, line} : (MatrixCell){line, place};
}

bool isa_fragment_decode(const PtxMnemonic *mnemonic, IsaFragment *result) {
    MatrixShape shape;
    char matrix = ptx_has(mnemonic, "a") ? 'a' : ptx_has(mnemonic, "b") ? 'b' : 'c';
    if (!fragment_shape(mnemonic, &shape) ||
        !fragment_describe(matrix, shape, mnemonic->types[0], true, result))
        return false;
    result->column_major = ptx_has(mnemonic, "col");
    result->default_stride = result->column_major ? result->rows : result->columns;
    return true;
}

uint64_t isa_fragment_offset(const IsaFragment *fragment, unsigned lane, unsigned element, uint32_t stride) {
    MatrixCell cell = fragment_cell(fragment, lane, element);
    uint64_t major = fragment->column_major ? cell.column : cell.row;
    uint64_t minor = fragment->column_major ? cell.row : cell.column;
    return (major * stride + minor) * fragment->element_bytes;
}

IsaMatrixPlace isa_matrix_place(bool transposed, unsigned lane, unsigned matrix, unsigned half) {
    unsigned line = lane / LANES_PER_LINE, place = lane % LANES_PER_LINE * 2 + half;
    return (IsaMatrixPlace){matrix * TILE_LINES + (transposed ? place : line),
                            2 * (transposed ? line : place)};
}
