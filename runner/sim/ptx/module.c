// The top level of the grammar, and the life of a parser.
#include <stdlib.h>
#include <string.h>

#include "sim/ptx/parser.h"

enum { MAX_TEXT_MEGABYTES = 1024, SPARSE_BYTES_ALLOWED = 1 << 20 };

// version = ".version" major "." minor
static void parse_version(Parser *parser) {
    parser->version_line = parser->token.line;
    if (!lexer_accept_text(parser, ".version")) parser_expected(parser, "`.version`");
    const PtxToken *token = &parser->token;
    if (token->kind != TOKEN_NUMBER) parser_expected(parser, "a version");
    char *minor, *text = arena_string(parser->scratch, token->start, token->length);
    unsigned major = strtoul(text, &minor, 10);
    parser->module->version = 10 * major + (*minor == '.' ? strtoul(minor + 1, NULL, 10) : 0);
    lexer_advance(parser);
}

// target = ".target" name {"," name}
static void parse_target(Parser *parser) {
    do {
        const char *name = lexer_expect_word(parser)->name;
        if (string_starts_with(name, "sm_")) parser->module->target = strtoul(name + strlen("sm_"), NULL, 10);
        parser->module->is_debug |= strcmp(name, "debug") == 0;
    } while (lexer_accept(parser, ','));
}

static PtxFunction *expect_function(Parser *parser) {
    Symbol *symbol = lexer_expect_word(parser);
    const Binding *binding = symbol_lookup(parser, symbol);
    if (!binding || binding->meaning.kind != PTX_FUNCTION)
        parser_fail(parser, "`%s` is not a function", symbol->name);
    return (PtxFunction *)binding->meaning.function;
}

// alias = ".alias" name "," name ";"
static void parse_alias(Parser *parser) {
    PtxFunction *alias = expect_function(parser);
    lexer_expect(parser, ',');
    PtxFunction copy = *expect_function(parser);
    lexer_expect(parser, ';');
    copy.name = alias->name;
    copy.index = alias->index;
    *alias = copy;
}

// definition = [".extern" | ".visible" | ".weak" | ".common"] (function | variables)
static void parse_definition(Parser *parser) {
    parser->linkage = lexer_at(parser, ".extern")                                ? LINKAGE_EXTERNAL
                      : lexer_at(parser, ".visible")                             ? LINKAGE_STRONG
                      : lexer_at(parser, ".weak") || lexer_at(parser, ".common") ? LINKAGE_WEAK
                                                                                 : LINKAGE_NONE;
    if (parser->linkage) lexer_advance(parser);
    if (lexer_at(parser, ".entry") || lexer_at(parser, ".func"))
        parse_function(parser);
    else if (parser_at_variable(parser))
        parse_variables(parser, parser->linkage == LINKAGE_EXTERNAL);
    else
        parser_expected(parser, "a function or a variable");
}

// address-size = ".address_size" "64"
static void parse_address_size(Parser *parser) {
    if (!lexer_accept_text(parser, "64")) parser_expected(parser, "64-bit addresses");
}

// module = version {target | address-size | file | alias | section | pragma | definition}
static void parse_module(Parser *parser, PtxText text) {
    parser->next = text.text;
    parser->end = text.text + strnlen(text.text, text.length);
    parser->line = 1;
    for (size_t i = 0; i < parser->file_count; i++)
        if (parser->files[i].number > parser->file_base) parser->file_base = parser->files[i].number;
    for (size_t i = 0; i < PTX_SECTION_COUNT; i++) parser->section_starts[i] = parser->sections[i].length;
    scope_open(parser);
    lexer_advance(parser);
    parse_version(parser);
    while (parser->token.kind != TOKEN_END) {
        if (lexer_accept_text(parser, ".target"))
            parse_target(parser);
        else if (lexer_accept_text(parser, ".address_size"))
            parse_address_size(parser);
        else if (lexer_accept_text(parser, ".file"))
            parse_file(parser);
        else if (lexer_accept_text(parser, ".alias"))
            parse_alias(parser);
        else if (lexer_accept_text(parser, ".section"))
            parse_section(parser);
        else if (lexer_at(parser, ".pragma"))
            lexer_skip_past(parser, ';');
        else if (!lexer_accept(parser, ';'))
            parse_definition(parser);
    }
    scope_close(parser);
}

static void keep_module(Parser *parser) {
    PtxModule *module = parser->module;
    module->variables = PARSER_KEEP(parser, parser->globals, parser->global_count);
    module->variable_count = parser->global_count;
    module->functions = PARSER_KEEP(parser, parser->functions, parser->function_count);
    module->function_count = parser->function_count;
    module->files = PARSER_KEEP(parser, parser->files, parser->file_count);
    module->file_count = parser->file_count;
    for (size_t i = 0; i < PTX_SECTION_COUNT; i++) {
        const Text *section = &parser->sections[i];
        module->sections[i] =
            (PtxSection){PARSER_KEEP(parser, section->data, section->length), section->length};
    }
}

static bool parse_or_fail(Parser *parser, const PtxText *texts, size_t count) {
    if (setjmp(parser->failure)) return false;
    for (size_t i = 0; i < count; i++) parse_module(parser, texts[i]);
    keep_module(parser);
    return true;
}

static void parser_free(Parser *parser) {
    void *arrays[] = {parser->symbols, parser->globals,   parser->locals,       parser->functions,
                      parser->files,   parser->registers, parser->instructions, parser->relocations,
                      parser->targets, parser->references};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
    text_free(&parser->bytes);
    for (size_t i = 0; i < PTX_SECTION_COUNT; i++) text_free(&parser->sections[i]);
    arena_free(parser->scratch);
}

PtxModule *ptx_parse(const char *text, size_t length, Error *error) {
    return ptx_link(&(PtxText){text, length}, 1, error);
}

PtxModule *ptx_link(const PtxText *texts, size_t count, Error *error) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) length += strnlen(texts[i].text, texts[i].length);
    if (length > (size_t)MAX_TEXT_MEGABYTES << 20) {
        error_set(error, "the PTX is over %d MB long", MAX_TEXT_MEGABYTES);
        return NULL;
    }
    PtxArena *arena = arena_new();
    PtxModule *module = arena_take(arena, sizeof *module);
    module->arena = arena;
    Parser parser = {.initializer_budget = SPARSE_BYTES_ALLOWED + length,
                     .error = error,
                     .module = module,
                     .scratch = arena_new()};
    bool parsed = parse_or_fail(&parser, texts, count);
    parser_free(&parser);
    if (parsed) return module;
    ptx_free(module);
    return NULL;
}

void ptx_free(PtxModule *module) {
    if (module) arena_free(module->arena);
}
