#include "debuginfo/machine_order.h"

#include <elfutils/libdw.h>
#include <string.h>

#include "base/array.h"

static const char LINES_OF_PTX[] = ".nv_debug_line_sass", LINES[] = ".debug_line";

// The table of the PTX's lines is DWARF under a name of NVIDIA's own. libdw reads it once it has the usual
// name, and the table of the source's lines has lost that.
static void rename_tables(Elf *elf) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0) return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        char *name = elf_strptr(elf, names, elf64_getshdr(section)->sh_name);
        if (string_equal(name, LINES))
            name[1] = '_';
        else if (string_equal(name, LINES_OF_PTX))
            memcpy(name, LINES, sizeof LINES);
    }
}

// The rows come in the order of their addresses.
static void add_row(MachineOrder *order, Dwarf_Line *row) {
    Dwarf_Addr address;
    int line;
    bool is_end;
    if (dwarf_lineaddr(row, &address) || dwarf_lineno(row, &line) || dwarf_lineendsequence(row, &is_end) ||
        is_end || line < 1)
        return;
    size_t at = 2 * (size_t)(line - 1);
    while (!order->places || order->count < at + 2) *ARRAY_PUSH(order->places, order->count) = 0;
    unsigned *places = order->places + at;
    places[1] = (unsigned)address + 1;
    if (!places[0]) places[0] = places[1];
}

MachineOrder machine_order_read(Text *cubin) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(cubin->data, cubin->length);
    rename_tables(elf);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    MachineOrder order = {0};
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *rows;
    size_t count;
    for (Dwarf_Off at = 0; dwarf_next_lines(dwarf, at, &at, &unit, NULL, NULL, &rows, &count) == 0;)
        for (size_t i = 0; i < count; i++) add_row(&order, dwarf_onesrcline(rows, i));
    dwarf_end(dwarf);
    elf_end(elf);
    return order;
}
