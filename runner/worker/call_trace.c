#include "worker/call_trace.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/fields.h"
#include "base/text.h"
#include "worker/activity.h"
#include "worker/libraries.h"

enum { MOST_FUNCTIONS = 128, MOST_CALLS = 1 << 16 };

// A relay cannot know its function's parameters, so it passes on every argument register, and more of the
// stack than any CUDA function uses.
#define EIGHT(X, prefix)                                                                                     \
    X(prefix##0), X(prefix##1), X(prefix##2), X(prefix##3), X(prefix##4), X(prefix##5), X(prefix##6),        \
        X(prefix##7)
#define WORD(name) uintptr_t name
#define REAL(name) double name
#define NAME(name) name
#define PARAMETERS EIGHT(REAL, f), EIGHT(WORD, a), EIGHT(WORD, b), EIGHT(WORD, c), EIGHT(WORD, d)
#define ARGUMENTS EIGHT(NAME, f), EIGHT(NAME, a), EIGHT(NAME, b), EIGHT(NAME, c), EIGHT(NAME, d)

typedef uintptr_t (*AnyFunction)(PARAMETERS);

// Relays take no context, so the trace is global.
static struct {
    bool installed;
    const char *names[MOST_FUNCTIONS];
    AnyFunction targets[MOST_FUNCTIONS];
    size_t function_count;
    uint8_t calls[MOST_CALLS];
    atomic_size_t call_count;
} trace;

static AnyFunction note_call(int function) {
    size_t position = trace.call_count++;
    if (position < MOST_CALLS) trace.calls[position] = function;
    return trace.targets[function];
}

// Numbered in octal, so that pasting digits counts from 0 to 127.
#define EACH_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_32(X, n, a, b, c, d) EACH_8(X, n##a) EACH_8(X, n##b) EACH_8(X, n##c) EACH_8(X, n##d)
#define EACH_RELAY(X)                                                                                        \
    EACH_32(X, 00, 0, 1, 2, 3)                                                                               \
    EACH_32(X, 00, 4, 5, 6, 7) EACH_32(X, 01, 0, 1, 2, 3) EACH_32(X, 01, 4, 5, 6, 7)
#define DEFINE_RELAY(n)                                                                                      \
    static uintptr_t relay_##n(PARAMETERS) {                                                                 \
        return note_call(n)(ARGUMENTS);                                                                      \
    }
#define LIST_RELAY(n) relay_##n,

EACH_RELAY(DEFINE_RELAY)
static const AnyFunction RELAYS[MOST_FUNCTIONS] = {EACH_RELAY(LIST_RELAY)};

// NULL for what is not traced: nvcc's own bookkeeping, and the one function that returns a struct.
static const char *traced_name(const char *symbol) {
    if (strcmp(symbol, "__cudaLaunchKernel") == 0) return "cudaLaunchKernel"; // CUDA 13's <<< >>>
    return *symbol != '_' && libraries_owner(symbol) && strcmp(symbol, "cudaCreateChannelDesc") != 0 ? symbol
                                                                                                     : NULL;
}

static void divert(AnyFunction *slot, const char *name) {
    size_t page_bytes = sysconf(_SC_PAGESIZE);
    char *page = (char *)slot - (uintptr_t)slot % page_bytes;
    if (trace.function_count == MOST_FUNCTIONS || mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    trace.names[trace.function_count] = name;
    trace.targets[trace.function_count] = *slot;
    *slot = RELAYS[trace.function_count++];
}

static char *dynamic_entry(const struct link_map *map, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return (char *)entry->d_un.d_ptr;
    return NULL;
}

static void divert_table(const struct link_map *map, Elf64_Sxword table_tag, Elf64_Sxword size_tag) {
    const Elf64_Rela *relocations = (const void *)dynamic_entry(map, table_tag);
    const Elf64_Sym *symbols = (const void *)dynamic_entry(map, DT_SYMTAB);
    const char *strings = dynamic_entry(map, DT_STRTAB);
    size_t count =
        relocations && symbols && strings ? (size_t)dynamic_entry(map, size_tag) / sizeof *relocations : 0;
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = symbol->st_shndx == SHN_UNDEF ? traced_name(strings + symbol->st_name) : NULL;
        if (name) divert((AnyFunction *)(map->l_addr + relocations[i].r_offset), name);
    }
}

void call_trace_install(void *object) {
    struct link_map *map = NULL;
    if (dlinfo(object, RTLD_DI_LINKMAP, &map) != 0) return;
    divert_table(map, DT_JMPREL, DT_PLTRELSZ);
    divert_table(map, DT_RELA, DT_RELASZ);
    trace.installed = true;
}

void call_trace_begin(const json_t *request) {
    trace.call_count = 0;
    if (field_string(request, "cupti")) activity_begin(field_string(request, "cupti"));
}

void call_trace_mark(void) {
    activity_mark();
}

json_t *call_trace_end(void) {
    json_t *activity = activity_end();
    if (activity) return json_pack("{so}", "activity", activity);
    if (!trace.installed) return NULL;
    json_t *calls = json_array();
    for (size_t i = 0; i < trace.call_count && i < MOST_CALLS; i++)
        json_array_append_new(calls, json_pack("{ssss}", "op", "call", "call", trace.names[trace.calls[i]]));
    return json_pack("{so}", "trace", calls);
}
