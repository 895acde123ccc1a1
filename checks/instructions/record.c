// Records what a GPU makes of each form. It finds the driver at run time, so it builds without CUDA.
//   record ptx                     prints a kernel for each form
//   record run CUBIN [--values]    runs them and prints the recording; --values keeps every result
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "instructions/recording.h"

enum { INPUTS, OUTPUTS, TILES, BUFFER_COUNT };

// The driver's functions are declared only for their types.
int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuDeviceGetName(char *name, int size, int device);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuModuleLoad(void **module, const char *path);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuMemAlloc_v2(uint64_t *address, size_t size);
int cuMemsetD8_v2(uint64_t address, unsigned char value, size_t size);
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size);
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **arguments,
                   void **extra);

#define DRIVER(name, ...) require(#name, ((__typeof__(name) *)driver_function(#name))(__VA_ARGS__))

static void add_transfers(Text *ptx, const Form *form, bool inputs) {
    for (unsigned i = 0; i < (inputs ? form->input_count : form->output_count); i++) {
        unsigned bits = form_register_bits(inputs ? form->input_types[i] : form->output_types[i]);
        size_t offset = i * sizeof(FormColumn);
        if (inputs && bits == 1)
            text_format(ptx, "ld.global.b32 flag, [from+%zu]; setp.ne.b32 in%u, flag, 0;\n", offset, i);
        else if (inputs)
            text_format(ptx, "ld.global.b%u in%u, [from+%zu];\n", bits, i, offset);
        else if (bits == 1)
            text_format(ptx, "selp.b32 flag, 1, 0, out%u; st.global.b32 [to+%zu], flag;\n", i, offset);
        else
            text_format(ptx, "st.global.b%u [to+%zu], out%u;\n", bits, offset, i);
    }
}

// Each block is one warp.
static void print_kernel(const Form *form, size_t number) {
    AUTO_TEXT Text ptx = {0};
    text_format(&ptx,
                ".visible .entry form%zu(.param .u64 inputs, .param .u64 outputs, .param .u64 tiles) {\n",
                number);
    form_declare_registers(form, &ptx);
    text_format(&ptx,
                ".reg .b32 lane, warp, sample, flag; .reg .b64 from, to;\n"
                ".shared .align 16 .b8 cells[%d];\n"
                "mov.u32 lane, %%tid.x; mov.u32 warp, %%ctaid.x; mad.lo.u32 sample, warp, 32, lane;\n"
                "ld.param.u64 from, [inputs]; mad.wide.u32 from, sample, 8, from;\n"
                "ld.param.u64 to, [outputs]; mad.wide.u32 to, sample, 8, to;\n"
                "ld.param.u64 tile, [tiles]; mad.wide.u32 tile, warp, %d, tile;\n"
                "mad.wide.u32 global_cell, lane, %d, tile;\n"
                "mov.u64 shared_cell, cells; mad.wide.u32 shared_cell, lane, %d, shared_cell;\n",
                32 * FORM_CELL_BYTES, FORM_TILE_BYTES, FORM_CELL_BYTES, FORM_CELL_BYTES);
    add_transfers(&ptx, form, true);
    text_add(&ptx, form->body);
    add_transfers(&ptx, form, false);
    printf("%s}\n", text_view(&ptx));
}

static _Noreturn void fail(const char *what, const char *why) {
    fprintf(stderr, "record: %s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

static void *driver_function(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *function = driver ? dlsym(driver, name) : NULL;
    if (!function) fail("recording needs an NVIDIA GPU and its driver", dlerror());
    return function;
}

static void require(const char *name, int status) {
    if (status != 0) fail(name, alloc_format("error %d", status));
}

static void record_form(const Form *form, void *kernel, uint64_t buffers[BUFFER_COUNT], bool with_values) {
    static FormColumn inputs[FORM_MAX_INPUTS], outputs[FORM_MAX_OUTPUTS];
    static uint8_t tiles[FORM_WARPS * FORM_TILE_BYTES];
    inputs_fill(form, inputs);
    inputs_fill_tiles(tiles);
    DRIVER(cuMemcpyHtoD_v2, buffers[INPUTS], inputs, sizeof inputs);
    DRIVER(cuMemcpyHtoD_v2, buffers[TILES], tiles, sizeof tiles);
    DRIVER(cuMemsetD8_v2, buffers[OUTPUTS], 0, sizeof outputs);
    void *arguments[] = {&buffers[INPUTS], &buffers[OUTPUTS], &buffers[TILES]};
    DRIVER(cuLaunchKernel, kernel, FORM_WARPS, 1, 1, 32, 1, 1, 0, NULL, arguments, NULL);
    DRIVER(cuMemcpyDtoH_v2, outputs, buffers[OUTPUTS], sizeof outputs);
    recording_write(stdout, form, outputs, with_values || form->relative_error > 0);
}

static void record_all(const Forms *forms, const char *cubin, bool with_values) {
    char card[256];
    int version;
    void *context, *module, *kernel;
    DRIVER(cuInit, 0);
    DRIVER(cuDeviceGetName, card, sizeof card, 0);
    DRIVER(cuDriverGetVersion, &version);
    DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
    DRIVER(cuCtxSetCurrent, context);
    DRIVER(cuModuleLoad, &module, cubin);
    uint64_t buffers[BUFFER_COUNT];
    for (int i = 0; i < BUFFER_COUNT; i++)
        DRIVER(cuMemAlloc_v2, &buffers[i], FORM_MAX_INPUTS * sizeof(FormColumn));
    printf("# Written by `make record-instructions` on an %s, CUDA %d.%d.\n", card, version / 1000,
           version % 1000 / 10);
    for (size_t i = 0; i < forms->count; i++) {
        AUTO_FREE char *name = alloc_format("form%zu", i);
        DRIVER(cuModuleGetFunction, &kernel, module, name);
        record_form(&forms->items[i], kernel, buffers, with_values);
    }
}

int main(int count, char **arguments) {
    Forms forms = {0};
    Error error = {0};
    if (!forms_load(&forms, &error)) fail(FORMS_PATH, error.message);
    if (count == 2 && strcmp(arguments[1], "ptx") == 0) {
        puts(".version 8.7\n.target sm_90\n.address_size 64");
        for (size_t i = 0; i < forms.count; i++) print_kernel(&forms.items[i], i);
    } else if (count >= 3 && strcmp(arguments[1], "run") == 0) {
        record_all(&forms, arguments[2], count == 4 && strcmp(arguments[3], "--values") == 0);
    } else {
        fail("usage", "record ptx | record run CUBIN [--values]");
    }
    forms_free(&forms);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
