// What the parts of the parser share. Each grammar rule consumes its tokens and leaves the next one in
// `token`. A rule that fails does not return: parser_fail jumps back to ptx_parse, which frees everything.
#pragma once

#include <setjmp.h>

#include "base/text.h"
#include "sim/ptx/arena.h"
#include "sim/ptx/ptx.h"

enum { PARSER_MAX_DEPTH = 64, PARSER_MAX_ITEMS = 256 };

// A token of one punctuation character has that character as its kind.
enum { TOKEN_END = 256, TOKEN_WORD, TOKEN_DIRECTIVE, TOKEN_STRING, TOKEN_NUMBER, TOKEN_OPERATOR };

typedef struct {
    PtxOperandKind kind; // PTX_INTEGER, PTX_FLOAT32 or PTX_FLOAT64
    uint64_t bits;
    bool is_unsigned;
} PtxNumber;

typedef struct {
    int kind;
    const char *start;
    size_t length;
    uint32_t line;
    PtxNumber number;
} PtxToken;

typedef struct Scope {
    struct Scope *outer;
    unsigned depth;
    bool closed;
    size_t first_reference; // the references to labels made inside it start here
} Scope;

typedef struct Binding {
    struct Binding *shadowed;
    const Scope *scope;
    PtxOperand meaning; // a register's `reg` is chosen on first use
    PtxType type;       // of a register
    unsigned vector;    // elements of a register
    uint64_t range;     // the N of %r<N>
    bool used;
} Binding;

// Each distinct word is stored once.
typedef struct Symbol {
    const char *name;
    size_t length;
    uint64_t hash;
    Binding *binding, *ranges;
    struct Symbol *stem;          // "%r" for "%r12"
    uint64_t suffix;              // 12
    PtxFunction *linked_function; // what it names in every text that gives it linkage
    PtxVariable *linked_variable;
    const PtxMnemonic *mnemonic;
    uint64_t debug_address;      // of the latest label or variable of this name, even if its scope has closed
    const PtxLocation *location; // for a key made from a .loc: the latest one at that place
} Symbol;

typedef struct {
    PtxOperand *operand;
    Symbol *symbol;
    uint32_t line;
} LabelReference;

typedef enum { LINKAGE_NONE, LINKAGE_EXTERNAL, LINKAGE_STRONG, LINKAGE_WEAK } Linkage;

typedef struct {
    const char *next, *end;
    uint32_t line;
    PtxToken token;
    uint32_t version_line;
    unsigned depth;
    size_t initializer_budget;
    jmp_buf failure;
    Error *error;

    PtxModule *module;
    PtxArena *scratch;
    Symbol **symbols;
    size_t symbol_count, symbol_capacity;
    Scope *scope;

    // Heap arrays that grow while their owner is being read, and are then copied into the module.
    const PtxVariable **globals, **locals;
    PtxFunction **functions;
    PtxFile *files;
    PtxRegister *registers;
    PtxInstruction *instructions;
    PtxRelocation *relocations;
    PtxOperand *targets;
    LabelReference *references;
    size_t global_count, local_count, function_count, file_count, register_count, instruction_count;
    size_t relocation_count, target_count, reference_count;
    Text bytes;
    Text sections[PTX_SECTION_COUNT];
    size_t section_starts[PTX_SECTION_COUNT]; // of this text's parts

    Linkage linkage;       // of the definition being read
    uint32_t file_base;    // added to this text's file numbers, so that they differ from earlier texts'
    PtxFunction *function; // the one being read
    const PtxLocation *location;
} Parser;

#define PARSER_KEEP(parser, items, count)                                                                    \
    arena_copy((parser)->module->arena, (items), (count) * sizeof *(items))

// lexer.c
_Noreturn void parser_fail(Parser *parser, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void parser_expected(Parser *parser, const char *what);
void parser_descend(Parser *parser); // guards recursion; undo it with depth--
void lexer_advance(Parser *parser);
void lexer_skip_past(Parser *parser, char stop);
bool lexer_at(const Parser *parser, const char *text);
bool lexer_accept(Parser *parser, int kind);
bool lexer_accept_text(Parser *parser, const char *text);
void lexer_expect(Parser *parser, char punctuation);
uint64_t lexer_expect_integer(Parser *parser);
Symbol *lexer_expect_word(Parser *parser);

// symbols.c
Symbol *symbol_intern(Parser *parser, const void *start, size_t length);
Binding *symbol_bind(Parser *parser, Symbol *symbol, PtxOperand meaning);
Binding *symbol_bind_range(Parser *parser, Symbol *symbol, uint64_t range);
Binding *symbol_lookup(Parser *parser, Symbol *symbol); // NULL if it is not declared
void symbol_refer_to_label(Parser *parser, PtxOperand *operand);
void scope_open(Parser *parser);
void scope_close(Parser *parser);

// expression.c
PtxNumber parse_expression(Parser *parser);
int64_t parse_integer_expression(Parser *parser);
int64_t parse_offset(Parser *parser);

// variable.c
bool parser_at_variable(const Parser *parser);
void parse_registers(Parser *parser);
void parse_variables(Parser *parser, bool external);
void parse_parameter(Parser *parser);

// instruction.c
void parse_instruction(Parser *parser, const PtxOperand *guard, Symbol *opcode, uint32_t line);
const PtxOperand *parse_guard(Parser *parser);

// function.c
void parse_function(Parser *parser);
void parse_file(Parser *parser);

// section.c
void parse_section(Parser *parser);
uint64_t section_address_of(const Parser *parser, const PtxOperand *meaning);
